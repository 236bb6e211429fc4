"""Lets models that need a dense matrix take a table with a few very wide columns.

One category with many levels, or one text, makes the whole matrix sparse. Such models then see its
fullest columns: the numbers, and the commonest levels or words. The other models see them all.
"""

import numpy as np
from scipy import sparse

from weaklabel import Floats, Ints, Matrix, Shape
from weaklabel_plugins.models.smooth.kernels import dense

_MAX_COLUMNS, _SPARSE_COLUMNS, _LEAST_ROWS, _SMALL_ROWS = 500, 250, 3, 10_000


def suits_dense_models(shape: Shape) -> bool:
    """Whether such a model would see the features that matter, and not far too many."""
    if shape.sparse:
        return 0 < shape.full <= _SPARSE_COLUMNS
    return shape.columns <= min(_MAX_COLUMNS, max(2 * shape.rows, 100))


def is_small_and_dense(shape: Shape) -> bool:
    """Whether `gp` sees all of a table. A plain kernel or a plain network then adds nothing."""
    return not shape.sparse and shape.rows <= _SMALL_ROWS and suits_dense_models(shape)


def choose_columns(X: Matrix) -> Ints | None:
    """The columns to use; None for all of them."""
    if not sparse.issparse(X):
        return None
    counts = np.asarray((X != 0).sum(axis=0)).ravel()
    most = np.clip(np.count_nonzero(counts >= _LEAST_ROWS), 1, _SPARSE_COLUMNS)
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def chosen(X: Matrix, columns: Ints | None) -> Floats:
    """Those columns, dense."""
    return dense(X if columns is None else X[:, columns])
