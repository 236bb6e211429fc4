"""Made-up rows that stand for the training table, against which predictions are explained."""

from itertools import batched

import numpy as np
from scipy import sparse

from weaklabel.base.types import Floats, Matrix
from weaklabel.features.feature_map import FeatureMap
from weaklabel.features.parts.plugged import Plugged

_SAMPLE, _AT_ONCE = 2000, 500


def background(features: FeatureMap, X: Matrix, weights: Floats | None = None) -> Matrix:
    """A few encoded rows in which each input is spread as it is in `X`, apart from the others.

    None is a row of `X`. A number takes the means of equal slices of its values, a category or a
    date takes evenly spaced values, and what an encoder reads, such as text, takes its mean.
    """
    size = int(np.clip(2 ** np.floor(np.log2(400 / max(len(features.inputs), 1))), 2, 16))
    ends = np.cumsum(np.ones(X.shape[0]) if weights is None else weights)
    count = size * (int(np.clip(2e7 // max(X.shape[1], 1), size, _SAMPLE)) // size)
    rng = np.random.default_rng(0)
    X = X[np.searchsorted(ends, (np.arange(count) + rng.random(count)) / count * ends[-1])]
    rows = X.tocsc() if sparse.issparse(X) else X
    encoded = {o.source for p in features.parts if isinstance(p, Plugged) for o in p.outputs()}
    found, columns = np.empty((size, X.shape[1]), X.dtype), dict[str, list[int]]()
    for at, name in enumerate(features.sources):
        columns.setdefault(name, []).append(at)
    lone = [own[0] for name, own in columns.items() if len(own) == 1 and name not in encoded]
    for own in map(list, batched(lone, _AT_ONCE, strict=False)):
        typical = _typical(np.sort(_dense(rows[:, own]), axis=0), size, averaged=True)
        found[:, own] = rng.permuted(typical, axis=0)
    for name, own in columns.items():
        if name in encoded:
            found[:, own] = rows[:, own].mean(axis=0)
        elif len(own) > 1:
            block = _dense(rows[:, own])
            typical = _typical(block[np.lexsort(block.T)], size, len(own) <= 2 * features.steps)
            found[:, own] = rng.permutation(typical)
    return sparse.csr_array(found) if sparse.issparse(X) else found


def _typical(ordered: Floats, size: int, averaged: bool) -> Floats:
    """A row for each equal slice: its middle one, or if `averaged`, the means of its numbers."""
    slices = ordered.reshape(size, -1, ordered.shape[1])
    numeric = (ordered * (ordered - 1)).any(axis=0) & averaged
    return np.where(numeric, slices.mean(axis=1), slices[:, slices.shape[1] // 2])


def _dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)
