"""The families of the noise ε in y = T⁻¹(f + σ·ε)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from weaklabel.base.types import Floats

type _Function = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Noise:
    """A standard distribution. `sf` and `isf` keep their precision in the upper tail."""

    name: str
    mean: float
    sd: float
    cdf: _Function
    sf: _Function
    ppf: _Function
    isf: _Function

    def from_normal(self, scores: Floats) -> Floats:
        """The values at the same levels as these standard normal scores."""
        return np.where(scores < 0, self.ppf(ndtr(scores)), self.isf(ndtr(-scores)))


def _symmetric(name: str, sd: float, cdf: _Function, ppf: _Function) -> Noise:
    return Noise(name, 0.0, sd, cdf, lambda z: cdf(-z), ppf, lambda p: -ppf(p))


NOISES = {
    "normal": _symmetric("normal", 1.0, ndtr, ndtri),
    "logistic": _symmetric("logistic", np.pi / 3**0.5, expit, logit),
    # The smallest extreme value, so that under a log transform the target is Weibull.
    "extreme": Noise(
        "extreme",
        -np.euler_gamma,
        np.pi / 6**0.5,
        cdf=lambda z: -np.expm1(-np.exp(np.minimum(z, 700))),
        sf=lambda z: np.exp(-np.exp(np.minimum(z, 700))),
        ppf=lambda p: np.log(-np.log1p(-p)),
        isf=lambda p: np.log(-np.log(p)),
    ),
}
