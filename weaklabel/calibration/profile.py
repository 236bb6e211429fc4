"""What a fit can see of one of the target's tails: the inputs of the tail prior.

Everything is set against normal scores w of the target's rank, and mirrored for the lower tail, so
that "beyond the edge" is always upwards. A positive target's lower tail is taken in logarithms.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.calibration.beyond import damped_log, least_squares
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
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


def raw_line(X: Matrix, values: Floats) -> tuple[Floats, float]:
    """The sorted fit of a line in the features as they stand, skew and all; and its R²."""
    columns, coef = least_squares(X, values)
    fit = X[:, columns] @ coef[1:]
    return np.sort(fit), float(fit.var() / (values.var() or 1))


@dataclass(frozen=True)
class Profile:
    """One side of the transform.

    Attributes
    ----------
    sign : 1 for the upper tail, and -1 for the lower.
    edge, other : this side's edge in the target's units, and the other side's.
    origin : where a positive target starts, or None.
    raw, explained : `raw_line` of the rows' medians inside the edges.
    detail : from 0 if the labels mention two values, and so show no curvature, to 1 if very many.
    truncated : whether rows on this side were kept out of the table.
    """

    sign: int
    edge: float
    other: float
    origin: float | None
    transform: Transform
    marginal: Marginal
    raw: Floats
    explained: float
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

    def _boxed(self, y: Floats, power: float) -> Floats:
        return self._power(power).forward(y)

    def _power(self, power: float) -> Power:
        if self.origin is None:
            return Power(1 + (power - 0.5) * 0.75, self.edge, abs(self.edge - self.other))
        return Power(power, self.origin, self.edge - self.origin, signed=False)

    def _powered(self, axis: Callable[[Floats], Floats], u: Floats, powers: Floats) -> Floats:
        """The excess, if the target is straight against `axis` under the best of these powers."""
        inside = np.linspace(min(self._score(self.other) - self.start, -0.1), 0, 12).clip(-3)
        x, y = axis(inside), self.transform.inverse(self.latent(inside))
        fits = [self._boxed(y, power) for power in powers]
        with np.errstate(all="ignore"):
            best = int(np.argmax(np.nan_to_num([abs(np.corrcoef(x, each)[0, 1]) for each in fits])))
        slope = (fits[best][-1] - fits[best][6]) / (x[-1] - x[6])
        beyond = self._power(powers[best]).inverse(fits[best][-1] + slope * (axis(u) - x[-1]))
        return self.height(beyond) - self.height(y[-1:])

    def terms(self, u: Floats) -> Floats:
        """(distances, terms): how far other guesses at the excess lie above `straight`, in logs."""

        def above(excess: Floats, straight: Floats | None = None) -> Floats:
            straight = self.straight(u) if straight is None else straight
            return damped_log(excess / straight)

        def along(x: Floats) -> Floats:
            return above(np.abs(x[2:] - x[1]), u * abs(x[1] - x[0]) / -self.inside[1])

        powers = _POWERS if self.detail else np.array([0.5])
        by_latent, by_rank = (
            above(self._powered(axis, u, powers)) for axis in (self.latent, np.positive)
        )
        at = np.append(self.inside[1:], u)
        levels = (np.arange(len(self.raw)) + 0.5) / len(self.raw)
        raw = np.interp(ndtr(self.sign * (self.start + at)), levels, self.raw)
        raw += self.sign * at * (0.1 * self.raw.std() + 1e-9)  # a few levels make flat runs
        size, far = np.log1p(u), min(self.start, 3.0) / 3
        guesses = [
            by_latent,
            by_rank,
            above(self._powered(np.positive, u, np.array([0.5]))),
            along(self.latent(at)),
        ]
        return np.column_stack(
            [
                np.ones(len(u)),
                size,
                size * far,
                size * self.explained,
                size * self.detail,
                *guesses,
                *(each * self.detail for each in guesses),
                along(raw) * self.explained,
                by_rank * self.explained,
                by_latent * self.explained,
            ]
        )


def profiles(problem: Problem, forecast: Forecast) -> list[Profile]:
    """The sides on which the labels leave a tail unseen, given every training row's forecast."""
    scale, rows, (low, high) = (
        problem.scale,
        sample_rows(problem, forecast.location),
        edges(problem),
    )
    if not -np.inf < low < high:
        return []
    own, transform = forecast.take(rows), forecast.link.transform
    marginal = Marginal.of(own, None if scale.weights is None else scale.weights[rows])
    raw = raw_line(problem.X[rows], own.link.value(own.location).clip(low, high))
    detail = max(1 - 2 / len(np.unique(scale.values)), 0.0)
    cut = np.isfinite([each.extent().observed for each in problem.labels.values()]).any(axis=0)
    found = [
        Profile(sign, edge, other, scale.origin, transform, marginal, *raw, detail, cut[at])
        for at, (sign, edge, other) in enumerate(((-1, low, high), (1, high, low)))
        if edge != scale.bounds[at]
    ]
    with np.errstate(all="ignore"):
        return [
            side
            for side in found
            if np.isfinite(side.rises).all() and side.rises.min() > 1e-9 * side.rises.max()
        ]
