"""Factorisations of curvature matrices."""

import numpy as np
from scipy import linalg

from weaklabel.base.types import Floats


def cholesky(matrix: Floats, jitter: float = 1e-11) -> Floats:
    """The upper factor of a matrix that may be singular by a hair, as with duplicate features."""
    size = np.abs(matrix.diagonal())
    size = size + 1e-3 * np.sort(size)[len(size) // 2]
    single = matrix.dtype == np.float32
    factorise = linalg.lapack.spotrf if single else linalg.lapack.dpotrf
    while jitter < 1e3:
        lifted = matrix.astype(np.float32 if single else float, "C")
        lifted.flat[:: len(size) + 1] += jitter * size + 1e-13
        factor, failed = factorise(lifted.T, overwrite_a=True)
        if not failed:
            return np.asarray(factor)
        jitter *= 30
    raise linalg.LinAlgError("the curvature is not positive; does the loss return NaN?")


def solve(matrix: Floats, vector: Floats) -> Floats:
    """Solve a symmetric, positive system."""
    return np.asarray(linalg.lapack.dpotrs(cholesky(matrix), vector)[0])
