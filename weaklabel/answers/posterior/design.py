"""The columns on which the quick model's location and spread depend."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
lazy from scipy.sparse.linalg import svds

from weaklabel.base.types import Floats, Ints, Matrix

#: One step of the fit costs rows × columns², which is held to about this.
_WORK = 4e9
_LEAST_COLUMNS, _MOST_COLUMNS, _MOST_CURVED = 30, 300, 12


@dataclass(frozen=True)
class Design:
    """Dense arrays (rows, columns), each led by a column of ones.

    Attributes
    ----------
    blocks : for each column of `location`, 1 for a feature, 2 for a curve, and else 0.
    """

    location: Floats
    blocks: Ints
    spread: Floats

    @classmethod
    def of(cls, X: Matrix, scores: Floats | None = None) -> Design:
        """The features, or their leading components; with curves and a spread for a few.

        `scores` are the out-of-fold scores of a search, if there was one.
        """
        linear = _narrowed(X)
        linear = (linear - linear.mean(axis=0))[:, np.ptp(linear, axis=0) > 0]
        probe = linear[:: len(linear) // 500 + 1]
        numeric = linear[:, [len(np.unique(column)) > 4 for column in probe.T]]
        numeric = numeric[:, : _MOST_CURVED * (numeric.shape[1] <= _MOST_CURVED)]
        # Bounded curves, so that no outlying row decides them.
        bent = np.tanh(numeric / numeric.std(axis=0) / 1.5)
        curves = np.hstack([bent, 2 * (bent**2 - (bent**2).mean(axis=0))])
        ones = np.ones((len(linear), 1))
        fixed = ones if scores is None else np.column_stack([ones, scores - scores.mean()])
        blocks = np.repeat([0, 1, 2], [fixed.shape[1], linear.shape[1], curves.shape[1]])
        few = linear.shape[1] <= 2 * _MOST_CURVED
        spread = np.hstack([ones, np.tanh(linear / 2) * 2]) if few else ones
        return cls(np.hstack([fixed, linear, curves]), blocks, spread)


def _narrowed(X: Matrix) -> Floats:
    most = int(np.clip((_WORK / X.shape[0]) ** 0.5, _LEAST_COLUMNS, _MOST_COLUMNS))
    if X.shape[1] <= most:
        return np.asarray(X.toarray() if sparse.issparse(X) else X, float)
    rank = min(most // 3, X.shape[0] - 1)
    left, sizes, _ = svds(X.astype(float), rank, tol=1e-2, rng=0)
    return np.asarray(left * sizes)
