"""Learns a kernel's length scales by climbing the marginal likelihood."""

import numpy as np

from weaklabel import Context, Floats, Ints
from weaklabel_plugins.models.adam import Adam
from weaklabel_plugins.models.smooth.evidence import Prior
from weaklabel_plugins.models.smooth.kernels import gaussian, squared_distances, whitening
from weaklabel_plugins.models.smooth.propagation import Sites

_STEPS, _RATE = 20, 0.25


def learn_scales(
    points: Floats,
    groups: Ints,
    centre: Floats,
    spread: float,
    landmarks: Ints,
    smooth: Floats,
    sites: Sites,
    prior: Prior,
    penalty: Floats,
    context: Context,
) -> tuple[Floats, Floats]:
    """Adam on the log inverse length scales, in step with EP and the penalties' updates.

    Parameters
    ----------
    points, groups : the rows' coordinates, and which scale each coordinate takes.
    centre, spread : each log scale has a normal prior of this s.d. Those with the same centre
        may move away from it together.
    landmarks : the rows that span the kernel.
    smooth : the other columns of the basis, which come first.

    Returns
    -------
    The log scales, and the basis's penalties.
    """
    logs, first = centre, smooth.shape[1]
    family = np.unique(centre, return_inverse=True)[1]
    sizes = np.bincount(family)[family]
    adam = Adam(logs, 0.4, 0.2)
    for step in range(1, _STEPS + 1):
        exact = points[landmarks] * np.exp(logs)[groups]
        scaled = points * np.exp(logs)[groups].astype(np.float32)
        inner = gaussian(squared_distances(exact, exact))
        outer = gaussian(squared_distances(scaled, scaled[landmarks]))
        root = whitening(inner).astype(np.float32)
        basis = np.hstack([smooth, outer @ root])
        posterior = sites.fit(basis, penalty)
        # The features are outer·root with root·rootᵀ = inner⁻¹, so both kernels pass the slope on.
        slope = sites.evidence_slope(posterior, first)
        by_outer = (slope @ root.T) * outer
        by_inner = -0.5 * (root @ (basis[:, first:].T @ slope) @ root.T) * inner
        stretch = _stretch(by_outer, scaled, scaled[landmarks]) + _stretch(by_inner, exact, exact)
        common = np.bincount(family, logs - centre)[family] / sizes
        gradient = (
            np.bincount(groups, stretch) - (logs - centre - common) / spread**2 - common / sizes
        )
        rate = _RATE * min(1, 1.6 * (1 - step / (_STEPS + 1)))
        logs = logs + rate * adam.step(gradient, 0.3)
        penalty = sites.refresh(posterior, prior)
        if context.expired:
            break
    return logs, penalty


def _stretch(weights: Floats, A: Floats, B: Floats) -> Floats:
    """For each coordinate j, −2·Σ weights[a, b]·(A[a, j] − B[b, j])²."""
    squares = weights.sum(axis=1) @ A**2 + weights.sum(axis=0) @ B**2
    return np.asarray(4 * np.sum(A * (weights @ B), axis=0) - 2 * squares)
