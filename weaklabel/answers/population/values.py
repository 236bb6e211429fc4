"""From beliefs to values, each inside its row's own labels."""

from dataclasses import dataclass

import numpy as np

from weaklabel.answers.posterior.beliefs import Posterior, latent_quantiles
from weaklabel.answers.posterior.sample import Sample
from weaklabel.base.types import Floats, Ints
from weaklabel.contracts.scale import Scale
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import UNBOUNDED

#: The s.d. of the logarithm of how much further the values below, and above, every label may reach.
#: Fitted tails missed by about this much on 25 public tables of wages, prices and spending.
_TAIL_SD = (0.4, 0.25)
#: The s.d. of the tilt of the density across one range, as when values heap at round numbers.
_HEAPING_SD = 0.17


@dataclass(frozen=True)
class Unseen:
    """One draw of what no label can show: how far the tails reach, and the shape inside a range.

    Attributes
    ----------
    ends : the least and the greatest value that a label mentions.
    stretches : the factor on the distance beyond each of them, on the latent scale.
    """

    ends: Floats
    stretches: Floats
    rng: np.random.Generator

    @classmethod
    def draw(cls, scale: Scale, rng: np.random.Generator) -> Unseen:
        ends = scale.values[[0, -1]] if scale.units else np.array(UNBOUNDED)
        return cls(ends, np.exp(rng.normal(0, _TAIL_SD, 2)), rng)

    def values(self, forecast: Forecast, levels: Floats, ranges: Ints) -> Floats:
        """The rows' values at these levels. `ranges` codes each row's range; -1 if it is open."""
        if ranges.max(initial=-1) >= 0:
            shifts = np.append(self.rng.normal(0, _HEAPING_SD, ranges.max() + 1), 0.0)
            levels = levels * (1 + shifts.clip(-1, 1)[ranges, None] * (1 - levels))
        latent = latent_quantiles(forecast, levels)
        low, high = forecast.link.transform.forward(self.ends)
        if np.isfinite(low):
            latent += np.minimum(latent - low, 0) * (self.stretches[0] - 1)
        if np.isfinite(high):
            latent += np.maximum(latent - high, 0) * (self.stretches[1] - 1)
        return confined(forecast, latent)


def closed_ranges(forecast: Forecast) -> Ints:
    """A code for each distinct range that bounds rows on both sides; -1 for the other rows."""
    if forecast.within is None:
        return np.full(len(forecast), -1)
    lower, upper = forecast.within
    closed = np.isfinite(lower) & np.isfinite(upper) & (lower < upper)
    codes = np.full(len(forecast), -1)
    codes[closed] = np.unique(lower[closed] + 1j * upper[closed], return_inverse=True)[1]
    return codes


def confined(forecast: Forecast, latent: Floats) -> Floats:
    """Latent values (rows, k) in the target's units, inside their rows' bounds."""
    values = forecast.link.value(latent)
    if forecast.within is None:
        return values
    return np.clip(values, forecast.within[0][:, None], forecast.within[1][:, None])


def imputations(
    posterior: Posterior, sample: Sample, count: int, rng: np.random.Generator
) -> Floats:
    """An array (count, rows) of values, each set from its own draw of the parameters."""
    ranges, found = closed_ranges(posterior.best()[0][1].own), np.empty((count, len(sample)))
    for values, (_, belief) in zip(found, posterior.draws(count, sample, rng), strict=True):
        levels = rng.uniform(1e-9, 1 - 1e-9, (len(sample), 1))
        values[:] = Unseen.draw(posterior.scale, rng).values(belief.own, levels, ranges)[:, 0]
    return found
