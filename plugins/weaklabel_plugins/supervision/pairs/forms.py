"""Logs of comparisons, read into row positions."""

from os import PathLike
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from weaklabel import Bools, Column, Floats, InputError, Ints, Table, as_table
from weaklabel_plugins.supervision.pairs.layouts import find_layout, first_of
from weaklabel_plugins.supervision.pairs.outcomes import RIGHT, TIE, read_outcomes

_JUDGES = tuple(
    f"{name}{ending}"
    for name in ("judge", "annotator", "rater", "worker")
    for ending in ("", " id")
)
#: Where one side has a smaller share of the wins, the log was sorted by outcome.
_SORTED = 0.01
#: For the id column of each table that was made from logs: those, by keyword, until they are used.
OPENED: WeakKeyDictionary[Column, dict[str, list[Table]]] = WeakKeyDictionary()


class Pairs(NamedTuple):
    """Comparisons between rows. The winner has the larger target, unless they tie.

    Attributes
    ----------
    winner, loser : row positions, (pairs,).
    tie : whether they were judged equal.
    weight : positive weights, 1 by default.
    judge : a code from 0 for each judge (-1 if blank), or None without such a column.
    side : 1 where `winner` stood on the left, -1 on the right, and 0 if the log does not say.
    times : how often the log counts it.
    names : the judges, by code.
    notes : what was skipped or assumed.
    """

    winner: Ints
    loser: Ints
    tie: Bools
    weight: Floats
    judge: Ints | None
    side: Ints
    times: Floats
    names: list[str]
    notes: list[str]


def read_pairs(table: Table, pairs: Any) -> Pairs:
    """Read comparisons between the rows of `table`.

    Parameters
    ----------
    pairs : a file or a frame in one of the layouts that `find_layout` knows, perhaps with `weight`
        and `judge`; or an (n, 2) array of (winner, loser). Rows are named by id if the table has
        ids, and otherwise by 0-based position. A list of such tables is read as one.
    """
    panel, notes = Panel(), list[str]()
    parts = [_read_one(table, log, panel, notes) for log in logs_for(table, pairs, "pairs")]
    winner, loser, tie, weight, judge, side, times = map(np.concatenate, zip(*parts, strict=True))
    judges = judge if panel.names else None
    return Pairs(winner, loser, tie, weight, judges, side, times, panel.names, notes)


def logs(given: Any, name: str, encoding: str | None) -> list[Table]:
    """The table, or each of a list of them."""
    several = isinstance(given, list | tuple) and len(given) and all(map(_is_table, given))
    return [
        as_table(each, f"the {name}", encoding=encoding) for each in (given if several else [given])
    ]


def logs_for(table: Table, given: Any, name: str) -> list[Table]:
    """The `logs` about this table's rows. Those that it was made from are not read again."""
    opened = OPENED.get(table.column("item"), {}) if table.columns == ["item"] else {}
    return opened.pop(name, None) or logs(given, name, table.encoding)


def _is_table(item: Any) -> bool:
    """Whether an item of a list is a whole table, rather than one (winner, loser)."""
    named = isinstance(item, str | PathLike)
    return named or hasattr(item, "columns") or getattr(item, "ndim", 0) == 2


class Panel:
    """Gathers the judges of several logs. `names` has each one as first written."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._codes: dict[str, int] = {}

    def codes(self, given: Table) -> Ints:
        """Each row's judge; -1 if it names none."""
        if not (name := first_of(given, _JUDGES)):
            return np.full(len(given), -1)
        column = given.column(name)
        codes, (texts, index) = column.codes(self._codes), column.distinct
        found, first = np.unique(codes, return_index=True)
        self.names += [texts[at] for at in index[first[found >= len(self.names)]]]
        return codes


def _read_one(table: Table, given: Table, panel: Panel, notes: list[str]) -> tuple[Any, ...]:
    layout = find_layout(given)
    counts, assumed = read_outcomes(given, layout)
    notes += [*given.notes, *assumed]
    if not (answered := counts.any(axis=1)).all():
        notes.append(_skipped(given, ~answered, "with no result"))
        given, counts = given.take(np.flatnonzero(answered)), counts[answered]
    left, right = (table.locate(given, name) for name in layout.sides)
    weight = read_weights(given)
    if not layout.wins and (name := first_of(given, ("count", "wins"))):
        counts *= read_weights(given, name)[:, None]
    if (same := left == right).any():
        notes.append(_skipped(given, same, "of a row with itself"))
    row, result = np.nonzero(counts * (~same & (weight > 0))[:, None])
    if not len(row):
        raise InputError(
            f"{given.name} has no comparison to use: each needs two different rows, a result "
            "(left, right or tie) and a weight above 0."
        )
    swap, wins = result == RIGHT, counts[:, :TIE].sum(axis=0)
    tallied = layout.wins and counts.sum(axis=1).max() > 1  # a tally keeps no sides
    sided = not tallied and wins.min() > _SORTED * wins.sum()
    ends = np.where(swap, right[row], left[row]), np.where(swap, left[row], right[row])
    side, judge = (1 - 2 * swap) * sided, panel.codes(given)[row]
    return *ends, result == TIE, weight[row], judge, side, counts[row, result]


def read_weights(given: Table, name: str = "weight") -> Floats:
    """Each row's number in this column; 1 where there is none."""
    if not given.find(name):
        return np.ones(len(given))
    column = given.column(name)
    weight = column.numbers()
    column.refuse_any(
        (weight < 0) | np.isinf(weight),
        "is not a weight. Use a finite number, 0 or more; to reverse a pair, swap its rows.",
    )
    return np.where(np.isnan(weight), 1.0, weight)


def relative(weights: Floats) -> Floats:
    """Whole numbers are counts, and other weights are relative."""
    return weights / weights.mean() if (weights % 1).any() else weights


def _skipped(given: Table, rows: Bools, why: str) -> str:
    count, first = np.count_nonzero(rows), given.where(int(rows.argmax()))
    if count == 1:
        return f"Skipped 1 pair {why}, at {first}."
    return f"Skipped {count:,} pairs {why}, the first at {first}."
