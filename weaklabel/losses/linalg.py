"""Factorisations of curvature matrices."""

import numpy as np
from scipy import linalg

from weaklabel.base.types import Floats


def cholesky(matrix: Floats, jitter: float = 1e-11) -> Floats:
    """The upper factor of a matrix that may be singular by a hair, as with duplicate features."""
    size = np.abs(np.diag(matrix))
    size = size + 1e-3 * np.median(size)
    while jitter < 1e3:
        lifted = matrix + np.diag(jitter * size + 1e-13)
        factor, failed = linalg.lapack.dpotrf(lifted.T, overwrite_a=True)
        if not failed:
            return np.asarray(factor)
        jitter *= 30
    raise linalg.LinAlgError("the curvature is not positive; does the loss return NaN?")


def solve(matrix: Floats, vector: Floats) -> Floats:
    """Solve a symmetric, positive system."""
    return np.asarray(linalg.lapack.dpotrs(cholesky(matrix), vector)[0])
