"""Learns a kernel's length scales by climbing the marginal likelihood."""

import numpy as np

from weaklabel import Context, Floats, Ints
from weaklabel_plugins.models.adam import Adam
from weaklabel_plugins.models.smooth.evidence import Prior
from weaklabel_plugins.models.smooth.kernels import gaussian_between, times_upper, whitening
from weaklabel_plugins.models.smooth.propagation import Sites

_STEPS, _RATE = 20, 0.25
#: First guesses at the variance and the penalty of the kernel's coefficients.
KERNEL_VARIANCE, _STRENGTH = 0.1, 5.0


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
) -> tuple[Floats, Floats, float]:
    """Adam on the log inverse length scales, in step with EP and the penalties' updates.

    Parameters
    ----------
    points, groups : the rows' coordinates, and which scale each coordinate takes.
    centre, spread : each log scale has a normal prior of this s.d. Those with the same centre
        may move away from it together.
    landmarks : the rows that span the kernel.
    smooth, prior, penalty : the other columns of the basis, which come first.

    Returns
    -------
    The log scales, those columns' penalties, and the kernel's.
    """
    logs, strength = centre, _STRENGTH
    family = np.unique(centre, return_inverse=True)[1]
    sizes = np.bincount(family)[family]
    adam = Adam(logs, 0.4, 0.2)
    for step in range(1, _STEPS + 1):
        exact = points[landmarks] * np.exp(logs)[groups]
        scaled = points * np.exp(logs)[groups].astype(np.float32)
        inner, outer = gaussian_between(exact, exact), gaussian_between(scaled, scaled[landmarks])
        white = whitening(inner)
        basis = np.hstack([smooth, times_upper(outer, white)])
        posterior = sites.fit(basis, np.append(penalty, np.full(len(landmarks), strength)))
        by_outer, by_inner = sites.evidence_slopes(posterior, white)
        by_outer *= outer
        by_inner *= inner
        stretch = _stretch(by_outer, scaled, scaled[landmarks]) + _stretch(by_inner, exact, exact)
        common = np.bincount(family, logs - centre)[family] / sizes
        gradient = (
            np.bincount(groups, stretch) - (logs - centre - common) / spread**2 - common / sizes
        )
        rate = _RATE * min(1, 1.6 * (1 - step / (_STEPS + 1)))
        logs = logs + rate * adam.step(gradient, 0.3)
        both = sites.refresh(posterior, prior + Prior.single(len(landmarks), KERNEL_VARIANCE))
        penalty, strength = both[: len(penalty)], both[-1]
        if context.expired:
            break
    return logs, penalty, strength


def _stretch(weights: Floats, A: Floats, B: Floats) -> Floats:
    """For each coordinate j, −2·Σ weights[a, b]·(A[a, j] − B[b, j])²."""
    by_row, by_column = weights @ np.ones_like(weights[0]), np.ones_like(weights[:, 0]) @ weights
    crossed = np.einsum("ij,ij->j", weights.T @ A, B)
    return np.asarray(4 * crossed - 2 * (by_row @ A**2 + by_column @ B**2))
