"""The compiled loops that score many rows on piecewise linear curves.

A curve's part in a matrix product is a mix of two rows of a table, however many waves it has. So
the loops here multiply a sparse matrix, with as many entries in every row, by a dense one.
"""

from typing import Any

import numba
import numpy as np
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic

from weaklabel import Floats, compiled

#: A table is cut into tiles of this many columns. A tile stays in the cache, and a row's sums in
#: the processor's registers.
TILE = 128
_RUN = 256


@compiled(cache=True, nogil=True)
def locate(values: Floats, knots: Floats, cells: Any, within: Floats) -> None:
    """For each value, write the number of its cell between the knots, and how far along it lies."""
    for first in range(0, len(values), _RUN):
        x, cell, share = values[first:][:_RUN], cells[first:], within[first:]
        cell[: len(x)] = 0
        for knot in knots[1:-1]:  # with vector instructions, counting beats a search
            for i in range(len(x)):
                cell[i] += x[i] >= knot
        for i in range(len(x)):
            at = np.uint64(cell[i])
            low, high = knots[at], knots[at + np.uint64(1)]
            share[i] = min(max((x[i] - low) / (high - low), 0.0), 1.0)


@intrinsic  # type: ignore[untyped-decorator]
def _registers(_: Any) -> Any:
    """Room for a tile's row on the stack, where the compiler knows that nothing overlaps it."""

    def build(context: Any, builder: Any, *_: Any) -> Any:
        return alloca_once(builder, context.get_value_type(numba.float32), size=TILE)

    return numba.types.CPointer(numba.float32)(), build


@compiled(inline="always")
def _mix(picks: Any, shares: Floats, tiles: Floats, tile: int, row: int, sums: Floats) -> None:
    for k in range(TILE):
        sums[k] = 0
    for entry in range(picks.shape[1]):
        pick, share = picks[row, entry], shares[row, entry]
        for k in range(TILE):
            sums[k] += share * tiles[tile, pick, k]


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
def product(picks: Any, shares: Floats, tiles: Floats) -> Floats:
    """For each row, the sum of its `shares` times the table's rows that it `picks`."""
    out = np.empty((len(picks), len(tiles), TILE), np.float32)
    sums = numba.carray(_registers(), TILE)
    for tile in range(len(tiles)):
        for row in range(len(picks)):
            _mix(picks, shares, tiles, tile, row, sums)
            for k in range(TILE):
                out[row, tile, k] = sums[k]
    return out.reshape(len(picks), len(tiles) * TILE)


@compiled(cache=True, nogil=True, fastmath=True)
def powers_times(picks: Any, shares: Floats, tiles: Floats, weights: Floats) -> Floats:
    """`2 ** product(...) @ weights`, with the weights in tiles too."""
    out = np.zeros(len(picks))
    sums = numba.carray(_registers(), TILE)
    for tile in range(len(tiles)):
        for row in range(len(picks)):
            _mix(picks, shares, tiles, tile, row, sums)
            total = np.float32(0)
            for k in range(TILE):
                total += _exp2(sums[k]) * weights[tile, k]
            out[row] += total
    return out
