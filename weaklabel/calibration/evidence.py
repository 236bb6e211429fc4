"""A posterior mode whose normal priors get their variances from the marginal likelihood."""

from typing import Protocol

import numpy as np

from weaklabel.base.types import Floats, Ints
from weaklabel.losses.linalg import solve

#: Where the labels say nothing, a change in log slope or in log σ has this prior s.d.
PRIOR_SD = 0.03
#: The prior's degrees of freedom: of a pool's variance about that, and of a member's about that.
_POOL_FREEDOM, _MEMBER_FREEDOM = 1.0, 4.0
_STEPS, _TOLERANCE = 60, 0.05


class Likelihood(Protocol):
    def loss(self, x: Floats) -> float:
        """The negative log-likelihood."""

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        """Its gradient, and the Fisher information."""


def posterior(model: Likelihood, mean: Floats, sds: Floats, pools: Ints) -> tuple[Floats, Floats]:
    """The mode and the covariance, by Fisher scoring with MacKay's updates between the steps.

    Parameters
    ----------
    mean, sds : the prior of each parameter.
    pools : parameters of one pool learn their variance together. Those in pool -1 keep their own.
    """
    x, precision, pooled = mean, sds**-2.0, pools >= 0
    loss = model.loss(x)
    for step in range(_STEPS):
        gradient, information = model.slopes(x)
        target = information @ (x - mean) - gradient
        for _ in range(4 if step < _STEPS // 2 else 1):
            covariance = solve(information + np.diag(precision), np.eye(len(x)))
            freedom = (1 - precision * np.diag(covariance))[pooled].clip(0)
            if step < _STEPS // 2:
                precision[pooled] = 1 / _variances(
                    (covariance @ target)[pooled], freedom, pools[pooled]
                )
        move = mean + solve(information + np.diag(precision), target) - x
        move /= max(np.abs(move).max(), 1.0)  # they are logarithms, or latent s.d.s
        before = loss + precision @ (x - mean) ** 2 / 2
        for length in 0.5 ** np.arange(8):
            tried = model.loss(x + length * move)
            if (after := tried + precision @ (x + length * move - mean) ** 2 / 2) < before:
                x, loss = x + length * move, tried
                break
        if not before - after > _TOLERANCE:
            break
    return x, covariance


def _variances(coef: Floats, freedom: Floats, pools: Ints) -> Floats:
    squares = np.bincount(pools, coef**2) + _POOL_FREEDOM * PRIOR_SD**2
    common = squares / (np.bincount(pools, freedom) + _POOL_FREEDOM)
    return np.asarray((coef**2 + _MEMBER_FREEDOM * common[pools]) / (freedom + _MEMBER_FREEDOM))
