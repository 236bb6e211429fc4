"""What a fit can see of one of the target's tails: the inputs of the tail prior.

Everything is set against normal scores w of the target's rank, and mirrored for the lower tail, so
that "beyond the edge" is always upwards. A positive target's lower tail is taken in logarithms.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from weaklabel.base.types import Floats, Ints
from weaklabel.calibration.beyond import KNOTS, damped_log
from weaklabel.calibration.line import Line
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.distributions.transforms import Power, Transform, polyline

#: The width in w of the two stretches inside the edge that give the slope and the curvature.
_INSIDE = 0.6
_ROWS = 2000
_LEAST_SHARE = 0.01
_POWERS = np.linspace(0, 1.25, 11)


@dataclass(frozen=True)
class Marginal:
    """The training rows taken together: each `latent` value, with its normal score."""

    latent: Floats
    normal: Floats

    @classmethod
    def of(cls, forecast: Forecast, weights: Floats | None) -> Marginal:
        reach = 8 * forecast.scale
        ends = (forecast.location - reach).min(), (forecast.location + reach).max()
        # Half of the points follow the rows, in case a few of them reach very far.
        cloud = forecast.location + forecast.scale * np.linspace(-3, 3, 7)[:, None]
        latent = np.union1d(np.linspace(*ends, 120), np.quantile(cloud, np.linspace(0, 1, 120)))
        normal = ndtri(forecast.marginal(latent, weights).clip(1e-12, 1 - 1e-12))
        return cls(latent, normal + 1e-9 * np.arange(len(latent)))


def sample_rows(problem: Problem, location: Floats) -> Ints:
    """Held-out rows, spread evenly over the ranks of their locations."""
    used = (
        np.ones(len(location), bool) if problem.folds.clock is not None else problem.folds.part >= 0
    )
    if problem.scale.weights is not None:
        used = used & (problem.scale.weights > 0)
    rows, step = np.flatnonzero(used), used.sum() // _ROWS + 1
    return rows[np.argsort(location[rows])[step // 2 :: step]]


def edges(problem: Problem) -> tuple[float, float]:
    """The values beyond which the labels do not show the transform."""
    low, high = problem.scale.reach
    if problem.row_bounds and np.isfinite(low):
        lower, upper = problem.row_bounds
        closed = (lower > problem.scale.edges[0]) & (upper < problem.scale.edges[1])
        return float(lower[closed].min(initial=low)), float(upper[closed].max(initial=high))
    return low, high


class Sample(NamedTuple):
    """Some training rows: their `forecast`, and their `scores` by the `line`."""

    forecast: Forecast
    line: Line
    scores: Floats


@dataclass(frozen=True)
class Profile:
    """One side of the transform.

    Attributes
    ----------
    sign : 1 for the upper tail, and -1 for the lower.
    edge, other : this side's edge in the target's units, and the other side's.
    origin : where a positive target starts, or None.
    compared : whether some labels compare rows, and so show their order past the edge.
    detail : from 0 if the labels mention two values, and so show no curvature, to 1 if very many.
    truncated : whether rows on this side were kept out of the table.
    """

    sign: int
    edge: float
    other: float
    origin: float | None
    transform: Transform
    marginal: Marginal
    sample: Sample
    compared: bool
    detail: float
    truncated: bool

    def height(self, y: Floats) -> Floats:
        """The scale on which this tail is continued."""
        if self.sign < 0 and self.origin is not None:
            return np.asarray(-np.log(np.maximum(y - self.origin, 1e-300)))
        return self.sign * y

    def value(self, height: Floats) -> Floats:
        """The inverse of `height`."""
        if self.sign < 0 and self.origin is not None:
            return self.origin + np.exp(-height)
        return self.sign * height

    def latent(self, u: Floats) -> Floats:
        """The latent values that lie these normal scores beyond the edge."""
        return polyline(self.sign * (self.start + u), self.marginal.normal, self.marginal.latent)

    def _score(self, y: float) -> float:
        z = self.transform.forward(np.array([y]))
        return self.sign * float(np.interp(z, self.marginal.latent, self.marginal.normal)[0])

    @cached_property
    def start(self) -> float:
        """The edge's normal score."""
        return self._score(self.edge)

    @property
    def unseen(self) -> bool:
        """Whether a share of the table's own rows lies out there, which is what the prior is of.

        If not, only a trend or a truncated side goes there, and the transform is the best guide.
        """
        return self.start < ndtri(1 - _LEAST_SHARE) and not self.truncated

    @cached_property
    def ruler(self) -> tuple[float, float]:
        """The edge's latent value, and the signed length of a normal score past it."""
        edge, further = self.latent(np.array([0.0, 2.0]))
        return float(edge), float(further - edge) / 2

    @cached_property
    def inside(self) -> Floats:
        """Three distances from the edge, the last of them 0."""
        return min(_INSIDE, max(self.start - self._score(self.other), 0.1) / 2) * np.arange(-2.0, 1)

    @cached_property
    def rises(self) -> Floats:
        """How much the height rises over each of the two stretches inside."""
        return np.diff(self.height(self.transform.inverse(self.latent(self.inside))))

    def straight(self, u: Floats) -> Floats:
        """The excess over the edge, if the target went on in a straight line against w."""
        return np.asarray(u * self.rises[1] / -self.inside[1])

    def _power(self, power: float) -> Power:
        if self.origin is None:
            return Power(1 + (power - 0.5) * 0.75, self.edge, abs(self.edge - self.other))
        return Power(power, self.origin, self.edge - self.origin, signed=False)

    def _powered(self, u: Floats, powers: Floats) -> Floats:
        """The excess, if the best of these powers makes the target straight in the latent value."""
        inside = np.linspace(min(self._score(self.other) - self.start, -0.1), 0, 12).clip(-3)
        y = self.transform.inverse(x := self.latent(inside))
        fits = [self._power(power).forward(y) for power in powers]
        with np.errstate(all="ignore"):
            best = int(np.argmax(np.nan_to_num([abs(np.corrcoef(x, each)[0, 1]) for each in fits])))
        slope = (fits[best][-1] - fits[best][6]) / (x[-1] - x[6])
        beyond = self._power(powers[best]).inverse(
            fits[best][-1] + slope * (self.latent(u) - x[-1])
        )
        return self.height(beyond) - self.height(y[-1:])

    def terms(self, u: Floats) -> Floats:
        """(terms, distances): a constant, the distance's size, and other guesses at the excess.

        Each guess is the logarithm of its ratio to `straight`.
        """

        def along(x: Floats) -> Floats:
            return np.asarray(np.abs(x[2:] - x[1]) / (u * abs(x[1] - x[0]) / -self.inside[1]))

        half, at = np.array([0.5]), np.append(self.inside[1:], u)
        line = np.quantile(self.sample.scores, ndtr(self.sign * (self.start + at)))
        line += self.sign * at * (0.1 * self.sample.scores.std() + 1e-9)  # levels make flat runs
        powers = _POWERS if self.detail else half, half
        powered = [self._powered(u, each) / self.straight(u) for each in powers]
        guesses = damped_log(np.array([*powered, along(self.latent(at)), along(line)]))
        return np.vstack([np.ones(len(u)), np.log1p(u), guesses])

    def context(self) -> Floats:
        """What sets this side apart from others. A number that does not apply is NaN."""
        forecast, slope = self.sample.forecast, self.straight(np.ones(1))[0]
        location, noise = forecast.location, forecast.scale * NOISES[forecast.link.noise].sd
        explained = location.var() / (location.var() + np.mean(noise**2))
        straightness = _regression(self.sample.scores, location, np.ones(len(location)))[2]
        spread = np.nan
        if self.origin is not None:
            spread = np.log(slope / (self.edge - self.origin) if self.sign > 0 else slope)
        unexplained = np.log(1.02 - np.array([straightness, explained, self._proportion[2]]))
        bend = damped_log(self.rises[1] / self.rises[0])
        return np.array(
            [*unexplained, self.compared, min(self.start, 3), self.detail, spread, bend]
        )

    @cached_property
    def _proportion(self) -> tuple[float, float, float]:
        """The `_regression` of the predictions inside the edges on the line's scores."""
        forecast, (low, high) = self.sample.forecast, sorted((self.edge, self.other))
        values = forecast.link.value(forecast.location)
        weights = 1e-6 + ((low < values) & (values < high))
        return _regression(self.sample.scores, values.clip(low, high), weights)

    def opinions(self) -> Floats:
        """`Beyond.opinions`: the line's score as a normal score, and as linear in the target."""
        level, slope, _ = self._proportion
        excess = self.height(level + slope * KNOTS) - self.height(np.array(self.edge))
        found = np.array([self.sign * KNOTS - self.start, excess / self.straight(np.ones(1))])
        return found.clip(0, 1e3)


def _regression(x: Floats, y: Floats, weights: Floats) -> tuple[float, float, float]:
    """The intercept, the slope and the R² of y on x."""
    (own, shared), (_, other) = np.cov(x, y, aweights=weights, bias=True)
    slope = shared / (own + 1e-9)
    level = np.average(y - slope * x, weights=weights)
    return float(level), float(slope), float(min(slope * shared / (other or 1), 1))


def profiles(problem: Problem, forecast: Forecast, transform: Transform) -> list[Profile]:
    """The sides on which the labels leave a tail unseen.

    `forecast` is of every training row, and `transform` is its own as label types amended it.
    """
    scale, rows, (low, high) = (
        problem.scale,
        sample_rows(problem, forecast.location),
        edges(problem),
    )
    if not -np.inf < low < high:
        return []
    line = Line.fit(problem, forecast)
    own = replace(forecast.take(rows), link=replace(forecast.link, transform=transform))
    marginal = Marginal.of(own, None if scale.weights is None else scale.weights[rows])
    sample = Sample(own, line, line.scores(problem.X[rows]))
    compared = any(not problem.labels[name].extent().rows for name in problem.terms(Link()))
    detail = max(1 - 2 / len(np.unique(scale.values)), 0.0)
    cut = np.isfinite([each.extent().observed for each in problem.labels.values()]).any(axis=0)
    found = [
        Profile(
            sign, edge, other, scale.origin, transform, marginal, sample, compared, detail, cut[at]
        )
        for at, (sign, edge, other) in enumerate(((-1, low, high), (1, high, low)))
        if edge != scale.bounds[at]
    ]
    with np.errstate(all="ignore"):
        return [
            side
            for side in found
            if np.isfinite(side.rises).all() and side.rises.min() > 1e-9 * side.rises.max()
        ]
