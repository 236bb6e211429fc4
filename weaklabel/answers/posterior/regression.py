"""The quick model: T(y) = location + spread·ε, with a learnt T and effects for each group.

All is fitted at once by Fisher scoring, under normal priors whose widths are learnt too. It asks
of a label type only each label's loss, so any labels on single rows will do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from weaklabel.answers.posterior.design import Design
from weaklabel.answers.posterior.sample import Sample
from weaklabel.answers.posterior.shapes import Shapes
from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Ints
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.losses.terms import Term

#: The prior s.d.s of the blocks whose widths are learnt: features, their curves, their effects on
#: the spread, the transform's cosines, and the groups' locations and spreads.
_WIDTHS = np.array([0.4, 0.15, 0.05, 0.12, 0.3, 0.1])
_LEVEL_SD, _LOG_SIGMA_SD = 3.0, 1.5
_STEP, _MOST_STEPS = 1e-5, 60


@dataclass(frozen=True)
class Point:
    """Parameters: those that all rows `share`, and each group's `own` location and log spread."""

    shared: Floats
    own: Floats

    def moved(self, step: Point, length: float = 1.0) -> Point:
        return Point(self.shared + length * step.shared, self.own + length * step.own)

    def dot(self, other: Point) -> float:
        return float(self.shared @ other.shared + np.sum(self.own * other.own))


class _Information:
    """The information matrix. Groups meet only in the shared parameters, so they are solved apart.

    It is given as its blocks: (shared, shared), (groups, 2, shared) and (groups, 2, 2).
    """

    def __init__(self, shared: Floats, cross: Floats, own: Floats) -> None:
        self.own = np.linalg.inv(own)
        self.gain = self.own @ cross
        flat = (len(own) * 2, len(shared))
        reduced = shared - cross.reshape(flat).T @ self.gain.reshape(flat)
        self.shared = np.linalg.inv(reduced)
        self.log_det = float(np.linalg.slogdet(reduced)[1] + np.linalg.slogdet(own)[1].sum())

    def solve(self, b: Point) -> Point:
        shared = self.shared @ (b.shared - np.tensordot(b.own, self.gain))
        return Point(shared, np.einsum("gij,gj->gi", self.own, b.own) - self.gain @ shared)

    def variances(self) -> Point:
        through = np.sum(self.gain @ self.shared * self.gain, axis=2)
        return Point(np.diag(self.shared), np.einsum("gii->gi", self.own) + through)


class Regression:
    """The model under one family of noise, fitted on construction.

    Parameters
    ----------
    terms : gives the unweighted terms under a link.
    start : the best fit under another family. This one starts there, and stops if it falls behind.

    Attributes
    ----------
    evidence : the logarithm of the marginal likelihood, by Laplace's approximation.
    """

    def __init__(
        self,
        terms: Callable[[Link], Sequence[Term]],
        shapes: Shapes,
        design: Design,
        sample: Sample,
        start: Regression | None = None,
    ) -> None:
        self.terms, self.shapes, self.design, self.sample = terms, shapes, design, sample
        self.family, size = NOISES[shapes.plain.noise], len(sample)
        # Scaled so that a weighted sample claims no more than its effective size.
        self.weights = sample.weights * (sample.weights.sum() / sample.squares.sum())
        self.members = sparse.csr_array((np.ones(size), (sample.groups, np.arange(size))))
        self.entries = [term.entries() for term in terms(shapes.plain)]
        self.cuts = np.cumsum([design.location.shape[1], design.spread.shape[1]])
        self.widths: Floats = start.widths if start else _WIDTHS
        groups = self.members.shape[0]
        self.blocks, self.units = self._layout(groups)
        zero = Point(np.zeros(len(self.blocks)), np.zeros((groups, 2)))
        self.at: Point = start.at if start else zero
        with np.errstate(all="ignore"):  # a step that overflows is shortened
            self._fit(start.evidence if start else -np.inf)

    def forecast(self, at: Point | None = None) -> Forecast:
        """Each row's distribution, given its features and its group."""
        at = at or self.at
        beta, gamma, theta = np.split(at.shared, self.cuts)
        own = at.own[self.sample.groups]
        log_sd = np.clip(self.design.spread @ gamma + own[:, 1], -12, 4)
        scale = np.exp(log_sd) / self.family.sd
        location = self.design.location @ beta + own[:, 0] - scale * self.family.mean
        return Forecast(location, scale, self.shapes.link(theta))

    def draw(self, multipliers: Floats, rng: np.random.Generator) -> Forecast:
        """The forecast at one draw of the parameters.

        That is one step of a refit, with the rows' weights times these multipliers and the priors'
        means drawn from the priors. Its variance is the sandwich, which follows the design.
        """
        pull, precision = self._summed(self.slopes, multipliers - 1), self._precision()
        noise = (rng.normal(0, each**0.5) for each in (precision.shared, precision.own))
        return self.forecast(self.at.moved(self.information.solve(pull.moved(Point(*noise))), -1))

    def _layout(self, groups: int) -> tuple[Ints, Point]:
        """Each shared parameter's block (-1 if its width is fixed), and its factor on the width."""
        design, shape = self.design, self.shapes.sd
        spread = [-1] + [2] * (design.spread.shape[1] - 1)
        blocks = np.array([*design.blocks - 1, *spread, *np.where(np.arange(len(shape)), 3, -1)])
        units = np.concatenate([np.ones(self.cuts[1]), shape])
        units[[0, self.cuts[0]]] = _LEVEL_SD, _LOG_SIGMA_SD
        return blocks, Point(units, np.full((groups, 2), 1.0 if groups > 1 else 1e-6))

    def _precision(self) -> Point:
        shared = self.units.shared * np.append(self.widths, 1.0)[self.blocks]
        return Point(shared**-2, (self.units.own * self.widths[4:]) ** -2)

    def _losses(self, terms: Sequence[Term], location: Floats, scale: Floats) -> Floats:
        """Each row's loss."""
        total = np.zeros(len(location))
        for term, (label, row) in zip(terms, self.entries, strict=True):
            total += np.bincount(row, term.losses(location, scale)[label], len(total))
        return np.where(self.weights > 0, total, 0.0)

    def _cost(self, at: Point, precision: Point) -> tuple[float, Floats]:
        forecast = self.forecast(at)
        losses = self._losses(self.terms(forecast.link), forecast.location, forecast.scale)
        penalty = Point(at.shared**2, at.own**2).dot(precision) / 2
        return float(self.weights @ losses) + penalty, losses

    def _slopes(self, losses: Floats) -> tuple[Floats, Floats]:
        """Each row's slopes in its location, its log spread and the transform's parameters; and
        its curvatures in the first two."""
        now, theta = self.forecast(), self.at.shared[self.cuts[1] :]
        terms, location, scale = self.terms(now.link), now.location, now.scale
        mean, h = location + scale * self.family.mean, 1e-3
        sides = np.array(
            [
                [self._losses(terms, location + k * scale, scale) for k in (h, -h)],
                [
                    self._losses(terms, mean - wider * self.family.mean, wider)
                    for wider in (scale * np.exp(h), scale * np.exp(-h))
                ],
            ]
        )
        steps = np.array([h * scale, np.full(len(scale), h)])
        bent = (self.shapes.link(theta + _STEP * each) for each in np.eye(len(theta)))
        shape = [
            (self._losses(self.terms(link), location, scale) - losses) / _STEP for link in bent
        ]
        slopes = np.column_stack([*(sides[:, 0] - sides[:, 1]) / (2 * steps), *shape])
        bends = (sides.sum(axis=1) - 2 * losses) / steps**2
        return np.nan_to_num(slopes, posinf=0, neginf=0), np.nan_to_num(bends.T, posinf=0, neginf=0)

    def _summed(self, slopes: Floats, factors: Floats | float = 1.0) -> Point:
        """The gradient of the weighted loss."""
        own = slopes * (self.weights * factors)[:, None]
        parts = own[:, 0] @ self.design.location, own[:, 1] @ self.design.spread
        return Point(np.concatenate([*parts, own[:, 2:].sum(axis=0)]), self.members @ own[:, :2])

    def _inform(self, slopes: Floats, bends: Floats, precision: Point) -> _Information:
        """The outer products of the slopes. A few rows may by chance have none, so no direction
        is given less than its true curvature."""
        design, own = self.design, slopes * np.sqrt(self.weights)[:, None]
        rows = np.hstack([own[:, :1] * design.location, own[:, 1:2] * design.spread, own[:, 2:]])
        cross = np.stack([self.members.multiply(own[:, k]) @ rows for k in (0, 1)], axis=1)
        local = (self.members @ (own[:, [0, 0, 1, 1]] * own[:, [0, 1, 0, 1]])).reshape(-1, 2, 2)
        shared, bends = rows.T @ rows, bends * self.weights[:, None]
        true = [bends[:, 0] @ design.location**2, bends[:, 1] @ design.spread**2]
        least = np.concatenate([*true, np.zeros(len(self.shapes.sd))])
        np.fill_diagonal(shared, np.maximum(np.diag(shared), least) + precision.shared)
        diagonal = np.einsum("gii->gi", local)
        diagonal[:] = np.maximum(diagonal, self.members @ bends) + precision.own
        return _Information(shared, cross, local)

    def _fit(self, rival: float) -> None:
        tolerance = 0.01 + 1e-7 * self.weights.sum()
        cost, losses = self._cost(self.at, precision := self._precision())
        if not np.isfinite(cost):
            raise InputError("a label lies where the target cannot be. Check it, and --bounds")
        for count in range(_MOST_STEPS):
            self.slopes, bends = self._slopes(losses)
            self.information = self._inform(self.slopes, bends, precision)
            prior = Point(precision.shared * self.at.shared, precision.own * self.at.own)
            gradient = self._summed(self.slopes).moved(prior)
            step = self.information.solve(gradient)
            logs = np.log(precision.shared).sum() + np.log(precision.own).sum()
            self.evidence = float((logs - self.information.log_det) / 2 - cost)
            promise = gradient.dot(step)
            if count and (promise < tolerance or self.evidence + 5 * promise + 10 < rival):
                break
            for length in 0.5 ** np.arange(12):
                tried, moved = self._cost(self.at.moved(step, -length), precision)
                if tried <= cost - 0.2 * length * promise:
                    break
            else:
                break
            self.at, losses = self.at.moved(step, -length), moved
            if count < _MOST_STEPS // 4 and count:
                self.widths = self._learnt_widths(precision)
                precision = self._precision()
            penalty = Point(self.at.shared**2, self.at.own**2).dot(precision) / 2
            cost = float(self.weights @ losses) + penalty
        self.evidence -= (np.log(self.widths / _WIDTHS) ** 2).sum() / 2

    def _learnt_widths(self, precision: Point) -> Floats:
        """MacKay's update, with one parameter's worth of belief in the first widths."""
        variances, free = self.information.variances(), self.blocks >= 0
        sizes = np.bincount(self.blocks[free], (self.at.shared / self.units.shared)[free] ** 2, 4)
        used = np.bincount(self.blocks[free], (1 - precision.shared * variances.shared)[free], 4)
        sizes = np.append(sizes, np.sum(self.at.own**2, axis=0))
        used = np.append(used, np.sum(1 - precision.own * variances.own, axis=0))
        return np.asarray(np.sqrt((sizes + _WIDTHS**2) / (np.maximum(used, 0) + 1)))
