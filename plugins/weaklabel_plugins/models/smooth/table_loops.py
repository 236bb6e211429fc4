"""The compiled loops that score many rows on piecewise linear curves.

A curve's part in a matrix product is a mix of two rows of a table, however many waves it has.
"""

from typing import Any

import numba
import numpy as np
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic

from weaklabel import Floats, Ints, compiled

#: A table is cut into tiles of this many columns. A tile stays in the cache, and a row's sums in
#: the processor's registers.
TILE = 128
_RUN = 256


@compiled(cache=True, nogil=True)
def locate(X: Floats, columns: Ints, knots: Floats, starts: Ints) -> tuple[Any, Floats]:
    """Arrays (rows, curves) of the knot below each value, and of the share of the way to the next.

    Curve c is over `columns[c]`, and has the knots from `starts[c]` to `starts[c + 1]`.
    """
    cells = np.empty((len(X), len(columns)), np.uint32)
    within = np.empty(cells.shape, np.float32)
    x, passed = np.zeros(_RUN), np.zeros(_RUN, np.int64)
    for first in range(0, len(X), _RUN):
        rows, below, shares = X[first:][:_RUN], cells[first:], within[first:]
        for c, column in enumerate(columns):
            x[: len(rows)], passed[:] = rows[:, column], starts[c]
            for knot in knots[starts[c] + 1 : starts[c + 1] - 1]:
                for i in range(_RUN):  # with vector instructions, counting beats a search
                    passed[i] += x[i] >= knot
            for i in range(len(rows)):
                at = np.uint32(passed[i])
                low, high = knots[at], knots[at + np.uint32(1)]
                below[i, c], shares[i, c] = at, min(max((x[i] - low) / (high - low), 0.0), 1.0)
    return cells, within


@compiled(cache=True, nogil=True, fastmath=True)
def add_parabolas(cells: Any, within: Floats, terms: Floats) -> Floats:
    """For each row, the sum over curves of its cell's parabola. `terms` is (knots, 3)."""
    out = np.empty(len(cells))
    for row in range(len(cells)):
        total = 0.0
        for c in range(cells.shape[1]):
            at, share = cells[row, c], within[row, c]
            total += terms[at, 0] + share * (terms[at, 1] + share * terms[at, 2])
        out[row] = total
    return out


@intrinsic  # type: ignore[untyped-decorator]
def _registers(_: Any) -> Any:
    """Room for a tile's row on the stack, where the compiler knows that nothing overlaps it."""

    def build(context: Any, builder: Any, *_: Any) -> Any:
        return alloca_once(builder, context.get_value_type(numba.float32), size=TILE)

    return numba.types.CPointer(numba.float32)(), build


@compiled(inline="always")
def _mix(plain: Floats, cells: Any, within: Floats, table: Floats, row: int, sums: Floats) -> None:
    for k in range(TILE):
        sums[k] = 0
    for c in range(cells.shape[1]):
        below, share = np.uint64(cells[row, c]), within[row, c]
        above, rest = below + np.uint64(1), np.float32(1) - share
        for k in range(TILE):
            sums[k] += rest * table[below, k] + share * table[above, k]
    for j in range(plain.shape[1]):
        own, value = np.uint64(len(table) - plain.shape[1] + j), plain[row, j]
        for k in range(TILE):
            sums[k] += value * table[own, k]


@compiled(inline="always")
def _exp2(x: Any) -> Any:
    """2ˣ in single precision for x ≤ 0. Unlike a call of the library's, it is vectorised."""
    x = min(max(x, np.float32(-60)), np.float32(0))
    whole = np.floor(x + np.float32(0.5))
    rest, series = (x - whole) * np.float32(np.log(2)), np.float32(1 / 720)
    series = (series * rest + np.float32(1 / 120)) * rest + np.float32(1 / 24)
    series = (series * rest + np.float32(1 / 6)) * rest + np.float32(1 / 2)
    series = (series * rest + np.float32(1)) * rest + np.float32(1)
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@compiled(cache=True, nogil=True, fastmath=True)
def product(plain: Floats, cells: Any, within: Floats, tiles: Floats) -> Floats:
    """Rows times a table, which has a row for each knot and then one for each plain column."""
    out = np.empty((len(plain), len(tiles), TILE), np.float32)
    sums = numba.carray(_registers(), TILE)
    for tile in range(len(tiles)):
        table = tiles[tile]
        for row in range(len(plain)):
            _mix(plain, cells, within, table, row, sums)
            for k in range(TILE):
                out[row, tile, k] = sums[k]
    return out.reshape(len(plain), len(tiles) * TILE)


@compiled(cache=True, nogil=True, fastmath=True)
def powers_times(
    plain: Floats, cells: Any, within: Floats, tiles: Floats, weights: Floats
) -> Floats:
    """`2 ** product(...) @ weights`, with the weights in tiles too."""
    out = np.zeros(len(plain))
    sums = numba.carray(_registers(), TILE)
    for tile in range(len(tiles)):
        table = tiles[tile]
        for row in range(len(plain)):
            _mix(plain, cells, within, table, row, sums)
            total = np.float32(0)
            for k in range(TILE):
                total += _exp2(sums[k]) * weights[tile, k]
            out[row] += total
    return out
