"""Learns a length scale for each feature from a Gaussian process's marginal likelihood."""

from __future__ import annotations

import time

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from weaklabel.arrays import Floats
from weaklabel_plugins.models.kernels import squared_distances

_PRIOR_SD = 1.0


def learn_length_scales(
    X: Floats,
    targets: Floats,
    noise: Floats,
    fixed: Floats,
    start: Floats | None,
    steps: int,
    deadline: float,
) -> Floats:
    """Fit targets ~ N(0, a·Matérn(X·w) + b·fixed + c·diag(noise)).

    Returns log (a, b, c, w₁, w₂, …). Each log w has a normal prior about their common mean, so
    that a small table keeps a nearly round kernel.
    """
    columns = X.shape[1]
    centre = np.append([np.log(0.2), -0.5, 0.0], np.full(columns, -0.5 * np.log(columns)))

    def loss(logs: Floats) -> tuple[float, Floats]:
        a, b, c = np.exp(logs[:3])
        scaled = X * np.exp(logs[3:])
        distance = np.sqrt(squared_distances(scaled, scaled))
        fading = np.exp(-distance)
        kernel = fading * (1 + distance)
        covariance = a * kernel + b * fixed + 1.0
        covariance[np.diag_indices(len(X))] += c * noise + 1e-6
        factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            return 1e12, np.zeros_like(logs)
        solved = lapack.dpotrs(factor, targets, lower=True)[0]
        value = targets @ solved / 2 + np.log(np.diag(factor)).sum()
        half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        weights = half + half.T - np.outer(solved, solved)  # twice d(value)/d(covariance)
        weights[np.diag_indices(len(X))] -= np.diag(half)
        outer = [
            a * np.vdot(weights, kernel),
            b * np.vdot(weights, fixed),
            c * np.diag(weights) @ noise,
        ]
        weights *= fading
        inner = -a * (weights.sum(axis=1) @ scaled**2 - np.sum(scaled * (weights @ scaled), axis=0))
        offset = logs - centre
        common = offset[3:].mean()
        pull = np.append(offset[:3] * [0.25, 0.5, 2.0], (offset[3:] - common) / _PRIOR_SD**2)
        pull[3:] += common / columns
        return value + pull @ offset / 2, np.append(np.divide(outer, 2), inner) + pull

    def watch(_: Floats) -> None:
        if time.time() > deadline:
            raise StopIteration

    found = minimize(
        loss,
        centre if start is None else start,
        jac=True,
        method="L-BFGS-B",
        bounds=[(middle - 6, middle + 6) for middle in centre],
        callback=watch,
        options={"maxfun": steps, "ftol": 0.05 / len(X)},
    )
    return np.asarray(found.x)
