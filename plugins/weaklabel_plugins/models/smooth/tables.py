"""Scores many rows at once, from tables of what each curve adds at each of its knots."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weaklabel import Floats
lazy from weaklabel_plugins.models.smooth.table_loops import (
    TILE,
    add_parabolas,
    locate,
    powers_times,
    product,
)

#: For each curve: its column, its knots, and its heights at them.
type Curves = Sequence[tuple[int, Floats, Floats]]
#: Fewer rows do not repay the tables, or the loading of compiled code.
MANY_ROWS = 8192
_RUN, _CACHE_LINE = 4096, 64


def in_runs(score: Callable[[Floats], Floats], X: Floats) -> Floats:
    """Score a few thousand rows at a time, so that the arrays stay in the cache."""
    return np.concatenate([score(X[i : i + _RUN]) for i in range(0, len(X), _RUN)])


class Places:
    """Where some rows lie among the knots of some curves, numbered through all the curves."""

    def __init__(self, X: Floats, curves: Curves) -> None:
        # The compiled loops check no index, and these may come from a damaged file.
        if not all(0 <= j < X.shape[1] and 2 <= len(k) == len(h) for j, k, h in curves):
            raise ValueError("the curves do not fit these features")
        columns = np.array([j for j, _, _ in curves], np.int64)
        starts = np.cumsum([0, *(len(knots) for _, knots, _ in curves)])
        self.knots = np.concatenate([[], *(knots for _, knots, _ in curves)])
        self.cells, self.within = locate(np.array(X, float, order="C"), columns, self.knots, starts)

    def total(self, terms: Floats) -> Floats:
        """The sum of curves on these knots, given as `lines` or `squares`."""
        if terms.shape != (len(self.knots), 3):
            raise ValueError("the curves do not fit these knots")
        return add_parabolas(self.cells, self.within, terms)


def lines(curves: Curves) -> Floats:
    """Curves with one height at each knot, as a parabola from each knot to the next."""
    heights = np.concatenate([[], *(own for _, _, own in curves), [0]])
    return np.column_stack([heights[:-1], np.diff(heights), np.zeros(len(heights) - 1)])


def squares(curves: Curves) -> Floats:
    """The squared length of each curve's waves, likewise."""
    parts = [np.empty((0, 3))]
    for _, _, own in curves:
        step = np.diff(own, axis=0, append=0)
        terms = np.vecdot(own, own), 2 * np.vecdot(own, step), np.vecdot(step, step)
        parts.append(np.column_stack(terms))
    return np.vstack(parts)


class Table:
    """A matrix, ready to be multiplied by some plain columns followed by the curves' waves."""

    def __init__(self, matrix: Floats, curves: Curves) -> None:
        sizes = [heights.shape[1] for _, _, heights in curves]
        self.plain, self.width = len(matrix) - sum(sizes), matrix.shape[1]
        first, *blocks, _ = np.split(matrix, self.plain + np.cumsum([0, *sizes]))
        pairs = zip(curves, blocks, strict=True)
        self.tiles = _tiled(np.vstack([*(heights @ own for (_, _, heights), own in pairs), first]))

    def times(self, plain: Floats, places: Places) -> Floats:
        """The product, in single precision."""
        return product(*self._factors(plain, places))[:, : self.width]

    def powers_times(self, plain: Floats, places: Places, weights: Floats) -> Floats:
        """`2 ** product @ weights`, for a product that is never positive."""
        tiled = np.zeros((len(self.tiles), TILE), np.float32)
        tiled.flat[: self.width] = weights.reshape(self.width)
        return powers_times(*self._factors(plain, places), tiled)

    def _factors(self, plain: Floats, places: Places) -> tuple[Floats, Any, Floats, Floats]:
        if not plain.shape[1] == self.plain == self.tiles.shape[1] - len(places.knots):
            raise ValueError("the weights do not fit these features")
        return np.ascontiguousarray(plain, np.float32), places.cells, places.within, self.tiles


def _tiled(matrix: Floats) -> Floats:
    """An array (tiles, rows, `TILE`), filled out with zeros. Its rows start on cache lines."""
    matrix = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % TILE)))
    room = np.empty(4 * matrix.size + _CACHE_LINE, np.uint8)
    tiles = room[-room.ctypes.data % _CACHE_LINE :][: 4 * matrix.size].view(np.float32)
    tiles = tiles.reshape(-1, len(matrix), TILE)
    tiles[:] = matrix.reshape(len(matrix), -1, TILE).swapaxes(0, 1)
    return tiles
