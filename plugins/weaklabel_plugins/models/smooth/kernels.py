"""Kernels between rows and a few landmarks, in blocks: never an n × n matrix on large data."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from weaklabel import Floats, Matrix, cholesky

type Kernel = Callable[[Floats], Floats]
_BLOCK_CELLS = 250_000


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def squared_distances(A: Matrix, B: Matrix) -> Floats:
    squares = dense(A @ B.T)
    squares *= -2
    squares += (A * A).sum(axis=1)[:, None]
    squares += (B * B).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def gaussian(squares: Floats) -> Floats:
    return np.exp(-squares, out=squares)


def kernel_times(kernel: Kernel, X: Matrix, landmarks: Matrix, right: Floats) -> Floats:
    """K(X, landmarks) @ right."""
    step = max(_BLOCK_CELLS // landmarks.shape[0], 1)
    blocks = [
        kernel(squared_distances(X[start : start + step], landmarks)) @ right
        for start in range(0, X.shape[0], step)
    ]
    return np.concatenate(blocks)


def nystroem(kernel: Kernel, X: Matrix, landmarks: Matrix) -> tuple[Floats, Floats]:
    """Features whose inner products approximate the kernel, and are it if every row is a landmark.

    Also returns the matrix that turns their coefficients into weights on the landmarks.
    """
    landmarks = landmarks.astype(float)
    root = whitening(kernel(squared_distances(landmarks, landmarks)))
    return kernel_times(kernel, X, landmarks, root).astype(np.float32), root


def gaussian_between(A: Floats, B: Floats) -> Floats:
    """The Gaussian kernel between dense rows of moderate size, in their own precision."""
    left = np.column_stack([A, np.vecdot(A, A), np.ones(len(A), A.dtype)])
    right = np.column_stack([2 * B, -np.ones(len(B), B.dtype), -np.vecdot(B, B)])
    exponents: Floats = left @ right.T
    return np.exp(exponents, out=exponents)


def whitening(inner: Floats, jitter: float = 1e-5) -> Floats:
    """An upper triangular matrix R with R·Rᵀ = inner⁻¹."""
    factor = cholesky(inner, jitter)
    return np.asarray(get_lapack_funcs("trtri", [factor])(factor, overwrite_c=True)[0])


def times_upper(A: Floats, upper: Floats, transposed: bool = False) -> Floats:
    """A @ upper, or A @ upper.T, in A's precision. A triangle takes half a full matrix's time."""
    multiply = get_blas_funcs("trmm", [A])
    return np.asarray(multiply(1.0, upper, A.T, trans_a=not transposed).T)
