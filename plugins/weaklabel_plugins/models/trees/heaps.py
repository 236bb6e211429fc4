"""XGBoost's trees as full binary heaps, which score many dense rows faster than it does."""

import json
from typing import Any, NamedTuple

import numpy as np

from weaklabel import Floats, compiled

#: A heap doubles with each level, however few nodes the tree has.
_DEEPEST, _RUN = 10, 256


class Heaps(NamedTuple):
    """Arrays (trees, nodes). Node k's children are 2k and 2k + 1, and the root is node 1.

    A leaf above the last level is repeated down to it, and there `cuts` holds the leaves' values.
    """

    columns: Any
    cuts: Floats
    width: int

    @classmethod
    def of(cls, booster: Any) -> Heaps | None:
        """None if the trees are too deep."""
        learner = json.loads(booster.save_raw("json"))["learner"]
        trees = learner["gradient_booster"]["model"]["trees"]
        left, right, columns, cuts = (
            np.concatenate([tree[key] for tree in trees])
            for key in ("left_children", "right_children", "split_indices", "split_conditions")
        )
        roots = np.cumsum([0, *(len(tree["left_children"]) for tree in trees[:-1])])[:, None]
        levels = [roots, roots]
        while (left[nodes := levels[-1]] >= 0).any():
            if len(levels) == _DEEPEST + 2:
                return None
            pair = [np.where(left[nodes] < 0, nodes, roots + side[nodes]) for side in (left, right)]
            levels.append(np.stack(pair, axis=2).reshape(len(trees), -1))
        nodes = np.hstack(levels)
        used = np.where(left < 0, 0, columns).astype(np.uint32)[nodes]
        return cls(used, cuts.astype(np.float32)[nodes], booster.num_features())

    def scores(self, X: Floats) -> Floats:
        """The trees' sum for each row."""
        # The compiled loop checks no index, and these may come from a damaged file.
        if not self.columns.max() < self.width == X.shape[1]:
            raise ValueError("the trees do not fit these features")
        depth = self.cuts.shape[1].bit_length() - 2
        return _descend(np.ascontiguousarray(X, np.float32), self.columns, self.cuts, depth)


@compiled(cache=True, nogil=True)
def _descend(X: Floats, columns: Any, cuts: Floats, depth: int) -> Floats:
    total, node = np.zeros(len(X)), np.empty(_RUN, np.uint32)
    for first in range(0, len(X), _RUN):
        rows, out = X[first:][:_RUN], total[first:]
        for tree in range(len(cuts)):
            node[:] = 1
            for _ in range(depth):  # a level at a time, so that no row waits for another's load
                for i in range(len(rows)):
                    at = node[i]
                    node[i] = 2 * at + (rows[i, columns[tree, at]] >= cuts[tree, at])
            for i in range(len(rows)):
                out[i] += cuts[tree, node[i]]
    return total
