"""What the pattern of the comparisons says: who meets whom, and whether other labels agree."""

import numpy as np
from scipy import sparse
from scipy.special import stdtr
lazy from scipy.sparse.csgraph import connected_components

from weaklabel import Floats, Ints, Table

_GLIMPSE, _MOST_COLUMNS = 200, 500
#: How unlikely a pattern must be before it is taken to be no accident.
_CHANCE = 1e-3


def islands(winner: Ints, loser: Ints, size: int) -> Ints:
    """The sizes of the groups of rows that chains of comparisons link."""
    graph = sparse.coo_array((np.ones(len(winner), bool), (winner, loser)), shape=(size, size))
    sizes = np.bincount(connected_components(graph, directed=False)[1])
    return sizes[sizes > 1]


def separation(table: Table, winner: Ints, loser: Ints) -> tuple[float, str | None]:
    """The chance that two rows lie in groups which by design are never compared; and its column.

    A sparse graph falls apart by accident too, which does no harm. It is by design if no
    comparison ever crosses a column's values, or if the same pairs, dealt anew, hang together.
    """
    size, rng = len(table), np.random.default_rng(0)
    if (found := _together(islands(winner, loser, size))) > 0.9:
        return 0.0, None
    ends = np.divmod(np.unique(np.minimum(winner, loser) * size + np.maximum(winner, loser)), size)
    some = rng.permutation(len(ends[0]))[:_GLIMPSE]
    rows, apart = np.concatenate([side[some] for side in ends]), {}
    glimpse = table.take(rows)
    flat = table.array is None or table.array.ndim == 2
    for name in table.columns[: _MOST_COLUMNS * flat]:
        codes = glimpse.column(name).distinct[1]
        if np.array_equal(codes[: len(some)], codes[len(some) :]):
            same = _together(np.bincount(codes))
            whole = table.column(name).distinct[1] if same ** len(some) < _CHANCE else None
            if whole is not None and np.array_equal(whole[winner], whole[loser]):
                apart[name] = 1 - same
    if apart:
        name = max(apart, key=apart.__getitem__)
        return apart[name], name
    one, other = rng.permutation(np.concatenate(ends)).reshape(2, -1)
    dealt = _together(islands(one, other, size))
    return (1 - found / dealt if dealt > 0.9 and found < 0.75 else 0.0), None


def _together(sizes: Ints) -> float:
    """The chance that two rows are in the same group."""
    return float(np.sum((sizes / max(int(sizes.sum()), 1)) ** 2))


def opposition(wins: Floats, lower: Floats, upper: Floats) -> float | None:
    """The correlation of rows' net wins with their bounds, if it is negative beyond chance."""
    known = np.sort(np.concatenate([side[np.isfinite(side)] for side in (lower, upper)]))
    ends = np.array([lower, upper])
    place = (np.searchsorted(known, ends) + np.searchsorted(known, ends, "right")).sum(axis=0)
    if len(wins) < 4 or not np.ptp(wins) or not np.ptp(place):
        return None
    r, freedom = float(np.corrcoef(wins, place)[0, 1]), len(wins) - 2
    return r if stdtr(freedom, r * np.sqrt(freedom / max(1 - r**2, 1e-12))) < _CHANCE else None
