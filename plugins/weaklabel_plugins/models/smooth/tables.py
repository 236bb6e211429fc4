"""Scores many rows at once, from tables of what each curve adds at each of its knots."""

from collections.abc import Callable, Sequence

import numpy as np

from weaklabel import Floats
lazy from weaklabel_plugins.models.smooth.table_loops import TILE, locate, powers_times, product

#: For each curve: its column, its knots, and its heights at them.
type Curves = Sequence[tuple[int, Floats, Floats]]
#: Fewer rows do not repay the tables, or the loading of compiled code.
MANY_ROWS = 16_384
_RUN, _CACHE_LINE = 4096, 64


def in_runs(score: Callable[[Floats], Floats], X: Floats) -> Floats:
    """Score a few thousand rows at a time, so that the arrays stay in the cache."""
    return np.concatenate([score(X[i : i + _RUN]) for i in range(0, len(X), _RUN)])


class Places:
    """Where some rows lie among the knots of some curves.

    Attributes
    ----------
    cells, within : arrays (curves, rows) of the knot below, numbered through all the curves, and
        of the share of the way to the next.
    """

    def __init__(self, X: Floats, curves: Curves) -> None:
        self.cells = np.empty((len(curves), len(X)), np.int64)
        self.within, first = np.empty(self.cells.shape), 0
        for cells, within, (j, knots, heights) in zip(self.cells, self.within, curves, strict=True):
            # The compiled loops check no index, and these may come from a damaged file.
            if not 2 <= len(knots) == len(heights):
                raise ValueError("a curve's heights do not fit its knots")
            locate(np.array(X[:, j], float), np.array(knots, float), cells, within)
            cells += first
            first += len(knots)

    def total(self, curves: Curves) -> Floats:
        """The sum of curves that have these knots, and one height at each."""
        heights = np.concatenate([[], *(own for _, _, own in curves), [0]])
        rises = np.einsum("ij,ij->j", np.diff(heights).take(self.cells), self.within)
        return np.asarray(heights.take(self.cells).sum(axis=0) + rises)

    def squares(self, curves: Curves) -> Floats:
        """The squared length of all the waves of curves that have these knots."""
        norms = [(j, knots, np.vecdot(own, own)) for j, knots, own in curves]
        steps = [np.diff(own, axis=0, append=0) for _, _, own in curves]
        sags = np.concatenate([[], *(np.vecdot(each, each) for each in steps)]).take(self.cells)
        sag: Floats = np.einsum("ij,ij->j", sags, self.within * (1 - self.within))
        return self.total(norms) - sag

    def entries(self, plain: Floats) -> tuple[np.ndarray, Floats]:
        """Each row's picks from a `Table`, and their shares. `plain` holds its other columns."""
        size, count = plain.shape[1], len(self.cells)
        picks = np.empty((len(plain), size + 2 * count), np.uint32)
        shares = np.empty(picks.shape, np.float32)
        picks[:, :size], shares[:, :size] = np.arange(size), plain
        below, above = slice(size, size + count), slice(size + count, None)
        picks[:, below], picks[:, above] = self.cells.T + size, self.cells.T + (size + 1)
        shares[:, below], shares[:, above] = 1 - self.within.T, self.within.T
        return picks, shares


class Table:
    """A matrix, ready to be multiplied by some plain columns followed by the curves' waves."""

    def __init__(self, matrix: Floats, curves: Curves) -> None:
        sizes = [heights.shape[1] for _, _, heights in curves]
        self.plain, self.width = len(matrix) - sum(sizes), matrix.shape[1]
        first, *blocks, _ = np.split(matrix, self.plain + np.cumsum([0, *sizes]))
        pairs = zip(curves, blocks, strict=True)
        self.tiles = _tiled(np.vstack([first, *(heights @ own for (_, _, heights), own in pairs)]))

    def times(self, plain: Floats, places: Places) -> Floats:
        """The product, in single precision."""
        return product(*self._entries(plain, places), self.tiles)[:, : self.width]

    def powers_times(self, plain: Floats, places: Places, weights: Floats) -> Floats:
        """`2 ** product @ weights`, for a product that is never positive."""
        weights = _tiled(weights.reshape(1, self.width))[:, 0]
        return powers_times(*self._entries(plain, places), self.tiles, weights)

    def _entries(self, plain: Floats, places: Places) -> tuple[np.ndarray, Floats]:
        if plain.shape[1] != self.plain:
            raise ValueError("the weights do not fit these features")
        return places.entries(plain)


def _tiled(matrix: Floats) -> Floats:
    """An array (tiles, rows, `TILE`), filled out with zeros. Its rows start on cache lines."""
    matrix = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % TILE)))
    room = np.empty(4 * matrix.size + _CACHE_LINE, np.uint8)
    tiles = room[-room.ctypes.data % _CACHE_LINE :][: 4 * matrix.size].view(np.float32)
    tiles = tiles.reshape(-1, len(matrix), TILE)
    tiles[:] = matrix.reshape(len(matrix), -1, TILE).swapaxes(0, 1)
    return tiles
