"""The compiled inner loops of symmetric trees."""

from typing import Any

import numpy as np

from weaklabel import Floats, Ints, compiled


@compiled(cache=True, nogil=True, fastmath=True)
def choose_splits(
    codes: Any, sizes: Ints, usual: Any, starts: Ints, rows: Any,
    gradient: Floats, curvature: Floats, offered: Ints, penalty: float, jitter: float, seed: int,
) -> tuple[Ints, Ints, Any]:  # fmt: skip
    """One tree: each level's column and last bin on the left, and each row's leaf.

    Parameters
    ----------
    codes, sizes, usual : each row's bin (columns, rows); each column's bins and its commonest.
    starts, rows : column j's rows outside that bin are `rows[starts[j] : starts[j + 1]]`.
    offered : the columns (levels, k) that each level may choose from.
    """
    depth, count = len(offered), len(gradient)
    columns, bins = np.zeros(depth, np.int64), np.zeros(depth, np.int64)
    leaf = np.zeros(count, np.uint16)
    sums = np.zeros((sizes.max() << depth, 2), np.float32)
    whole = np.zeros((2, 1 << depth), np.float32)
    left = np.zeros((2, 1 << depth), np.float32)
    ridge = np.float32(penalty + 1e-6)
    reach = jitter * 12**0.5 / 0x7FFFFFFF  # for uniform noise of that s.d.
    for level in range(depth):
        nodes, best = 1 << level, np.float32(-1e30)
        whole[:] = 0
        for i in range(count):
            whole[0, leaf[i]] += gradient[i]
            whole[1, leaf[i]] += curvature[i]
        columns[level], bins[level] = 0, sizes[0] - 1  # sends every row left
        for j in offered[level]:
            own = codes[j]
            sums[: sizes[j] * nodes] = 0
            for i in rows[starts[j] : starts[j + 1]]:
                cell = np.uint32((own[i] << level) + leaf[i])
                sums[cell, 0] += gradient[i]
                sums[cell, 1] += curvature[i]
            # Cuts below the commonest bin are summed from the left, and the rest from the right.
            for side in range(2):
                left[:, :nodes] = 0
                for step in range(usual[j] if side == 0 else sizes[j] - 1 - usual[j]):
                    at = step if side == 0 else sizes[j] - 1 - step
                    part, gain = sums[at * nodes :], np.float32(0)
                    for node in range(nodes):
                        g, h = left[0, node] + part[node, 0], left[1, node] + part[node, 1]
                        left[0, node], left[1, node] = g, h
                        gain += g * g / (h + ridge)
                        g, h = whole[0, node] - g, abs(whole[1, node] - h)
                        gain += g * g / (h + ridge)
                    seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
                    score = gain + np.float32(reach * seed)
                    if score > best:
                        best, columns[level], bins[level] = score, j, at - side
        own, last = codes[columns[level]], bins[level]
        for i in range(count):
            leaf[i] += np.uint16(own[i] > last) << level
    return columns, bins, leaf


@compiled(cache=True, nogil=True)
def add_up(X: Floats, columns: Ints, cuts: Floats, values: Floats) -> Floats:
    """The trees' sum for each row. `columns` and `cuts` are (trees, levels)."""
    total = np.zeros(len(X))
    block, leaf = np.zeros((X.shape[1], 256), np.float32), np.zeros(256, np.uint32)
    for first in range(0, len(X), 256):
        size, out = min(256, len(X) - first), total[first:]
        for i in range(size):
            for j in range(X.shape[1]):
                block[j, i] = X[first + i, j]
        for tree in range(len(values)):
            leaf[:size] = 0
            for level in range(columns.shape[1]):
                own, cut = block[columns[tree, level]], cuts[tree, level]
                bit = np.uint32(1 << level)
                for i in range(size):
                    leaf[i] += bit if own[i] > cut else np.uint32(0)
            for i in range(size):
                out[i] += values[tree, leaf[i]]
    return total
