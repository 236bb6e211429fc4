"""Predictive distributions for a set of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import ndtr

from weaklabel.base.types import Bools, Floats, Ints
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES

_BLOCK = 8192


@cache
def _grid(points: int) -> tuple[Floats, Floats]:
    """Normal scores and weights. The trapezoid rule copes with the kinks of learnt curves."""
    nodes = np.linspace(-5, 5, points)
    return nodes, np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()


@dataclass(frozen=True)
class Forecast:
    """For each row, the distribution of y = link.value(location + scale·ε).

    Attributes
    ----------
    location, scale : arrays (rows,) on the latent scale.
    within : lower and upper bounds that each row's value is known to respect, if any.
    point : point predictions to report in place of the means, if any.
    """

    location: Floats
    scale: Floats
    link: Link
    within: tuple[Floats, Floats] | None = None
    point: Floats | None = None

    def __len__(self) -> int:
        return len(self.location)

    def take(self, rows: Ints | Bools | slice) -> Forecast:
        """The forecast for some of the rows."""
        within = self.within and (self.within[0][rows], self.within[1][rows])
        point = None if self.point is None else self.point[rows]
        return Forecast(self.location[rows], self.scale[rows], self.link, within, point)

    def widened(self, variance: Floats) -> Forecast:
        """The forecast with this much more latent variance, about the same latent mean."""
        family = NOISES[self.link.noise]
        scale = np.sqrt(self.scale**2 + variance / family.sd**2)
        return replace(
            self, location=self.location + (self.scale - scale) * family.mean, scale=scale
        )

    def prediction(self) -> Floats:
        """Each row's point prediction."""
        return self.mean() if self.point is None else self.point

    def mean(self) -> Floats:
        """Each row's expected value, in the target's units."""
        order = self._alike() if len(self) > _BLOCK else np.arange(len(self))
        parts = [np.einsum("ij,j", values, weights) for values, weights in self.take(order).nodes()]
        means = np.empty(len(self))
        means[order] = np.concatenate([np.empty(0), *parts])
        return self._clip(means[:, None])[:, 0]

    def variance(self) -> Floats:
        """Each row's variance: the squared error to expect of its mean."""
        parts = [(v - (v @ weights)[:, None]) ** 2 @ weights for v, weights in self.nodes()]
        return np.concatenate([np.empty(0), *parts])

    def quantiles(self, levels: Sequence[float] | Floats) -> Floats:
        """An array (rows, levels), in the target's units."""
        if len(self) > _BLOCK:
            return np.vstack([block.quantiles(levels) for block in self._blocks()])
        p, noise = np.asarray(levels, float), NOISES[self.link.noise]
        location, scale = self.location[:, None], self.scale[:, None]
        if self.within is None:
            return self.link.value(location + scale * noise.ppf(p))
        a, b = ((side[:, None] - location) / scale for side in self.link.interval(*self.within))
        high = (a > -b)[:, 0]  # these rows are worked from the upper tail
        errors = np.empty((len(self), len(p)))
        with np.errstate(divide="ignore"):
            for rows, cdf, ppf in ((high, noise.sf, noise.isf), (~high, noise.cdf, noise.ppf)):
                errors[rows] = ppf(cdf(a[rows]) * (1 - p) + cdf(b[rows]) * p)
        # So far out that the probability underflows, the value sits at the nearer bound.
        errors = np.where(np.isfinite(errors), errors, np.clip(0, a, b))
        return self._clip(self.link.value(location + scale * errors))

    def cdf(self, values: Floats) -> Floats:
        """The probability that each row's target is at most its value, ignoring `within`."""
        latent = self.link.interval(values, values)[1]
        return NOISES[self.link.noise].cdf((latent - self.location) / self.scale)

    def marginal(self, latent: Floats, weights: Floats | None = None) -> Floats:
        """The expected share of the rows whose latent value is below each of these points."""
        errors = (latent[:, None] - self.location) / self.scale
        shares: Floats = np.average(NOISES[self.link.noise].cdf(errors), axis=1, weights=weights)
        return shares

    def moments(self) -> tuple[Floats, Floats, Floats]:
        """Each row's latent mean and variance inside its bounds, and its variance without them."""
        family = NOISES[self.link.noise]
        mean, noise = self.location + self.scale * family.mean, (self.scale * family.sd) ** 2
        if self.within is None:
            return mean, noise, noise
        lower, upper = self.link.interval(*self.within)
        rows = np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))
        latent = replace(self, link=Link(noise=self.link.noise), within=(lower, upper)).take(rows)
        variance = noise.copy()
        mean[rows], variance[rows] = latent.mean(), latent.variance()
        return mean, np.maximum(variance, 1e-8 * noise), noise

    def summary(self, coverage: float = 0.9) -> dict[str, Floats]:
        """The columns `prediction`, `median`, `lower` and `upper`."""
        median, lower, upper = self.quantiles([0.5, (1 - coverage) / 2, (1 + coverage) / 2]).T
        return {"prediction": self.prediction(), "median": median, "lower": lower, "upper": upper}

    def _blocks(self) -> Iterator[Forecast]:
        return (self.take(slice(start, start + _BLOCK)) for start in range(0, len(self), _BLOCK))

    def _alike(self) -> Ints:
        """An order in which neighbours have nearly the same nodes.

        A curve looks for each value beside the last one's knot, and only then searches for it.
        """
        ratio = max(np.sqrt(len(self)) / 4, 1)
        return np.argsort(100 * np.round(ratio * self.scale) + self.location)

    def _clip(self, values: Floats) -> Floats:
        values = np.clip(values, *self.link.bounds)
        if self.within is None:
            return values
        return np.clip(values, self.within[0][:, None], self.within[1][:, None])

    def nodes(self) -> Iterator[tuple[Floats, Floats]]:
        """Quadrature values (rows, nodes) and weights, a block of rows at a time."""
        # A staircase needs many nodes, and a range that is cut off needs few.
        nodes, weights = _grid(251 if self.link.step else 41 if self.within is None else 15)
        errors = NOISES[self.link.noise].from_normal(nodes)
        for block in self._blocks():
            if self.within is None:
                latent = block.location + block.scale * errors[:, None]
                yield self.link.value(latent).T, weights
            else:
                yield block.quantiles(ndtr(nodes)), weights
