"""A family of smooth transforms around a power transform, with a normal prior on its parameters."""

from dataclasses import dataclass, replace

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.contracts.scale import Scale
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import Power, polyline

WAVES = 6
#: The prior on the Box–Cox power of a positive target, and on the skew of any other.
_POWER, _POWER_SD, _SKEW_SD = 0.2, 0.5, 0.2
#: A tail tapers once it is this far above the labels, in logarithms.
_FAR = 1.5
_KNOTS = np.sinh(np.linspace(-3, 3, 121))


@dataclass(frozen=True)
class Bent:
    """A power transform, then straight segments from its `knots` to the `latent` scale."""

    base: Power
    knots: Floats
    latent: Floats

    def forward(self, y: Floats) -> Floats:
        return polyline(self.base.forward(y), self.knots, self.latent)

    def inverse(self, z: Floats) -> Floats:
        return self.base.inverse(polyline(z, self.latent, self.knots))

    def log_slope(self, y: Floats) -> Floats:
        middles = (self.knots[1:] + self.knots[:-1]) / 2
        slopes = np.log(np.diff(self.latent) / np.diff(self.knots))
        return self.base.log_slope(y) + np.interp(self.base.forward(y), middles, slopes)


class Shapes:
    """Transforms whose log slope is a line plus cosines, over the range that the labels cover.

    On the logarithm of the target, the line alone gives Box–Cox. Beyond the labels the slope stays
    level, so that normal, logistic and extreme noise give log-normal, Pareto and Weibull tails.
    Far out these taper, so that the mean and the s.d. are always finite.

    Attributes
    ----------
    sd : the prior s.d. of each parameter; for the cosines, up to a factor that is learnt.
    """

    def __init__(self, scale: Scale, noise: str) -> None:
        self.plain = scale.link(_base_power(scale), noise)
        base = self.plain.transform
        assert isinstance(base, Power)
        self.base, self.logged = base, base.power == 0 and not base.signed
        self.sd = np.empty(0)
        if scale.power is not None:
            return
        seen = base.forward(scale.values)
        seen = seen[np.isfinite(seen)]
        low, high = np.quantile(seen, [0.01, 0.99])
        middles = (_KNOTS[1:] + _KNOTS[:-1]) / 2
        self.inside = np.clip(middles, low, high)
        self.taper = np.maximum((middles - high) * base.spread - _FAR, 0) * self.logged
        waves = np.arange(1, WAVES + 1)
        phase = np.pi * (self.inside - low) / (high - low or 1.0)
        self.waves = np.cos(np.outer(phase, waves))
        self.sd = np.append(_POWER_SD * base.spread if self.logged else _SKEW_SD, 1 / waves)

    def link(self, theta: Floats) -> Link:
        """The link at these parameters, whose prior mean is 0."""
        if not len(theta):
            return self.plain
        tilt = theta[0] + (_POWER * self.base.spread if self.logged else 0.0)
        slopes = tilt * self.inside + self.waves @ theta[1:] + self.taper / 2
        latent = np.append(0, np.cumsum(np.exp(np.clip(slopes, -8, 8)) * np.diff(_KNOTS)))
        latent -= latent[len(latent) // 2]
        return replace(self.plain, transform=Bent(self.base, _KNOTS, latent))


def _base_power(scale: Scale) -> float:
    if scale.power is not None:
        return scale.power
    return 1.0 if scale.origin is None else 0.0
