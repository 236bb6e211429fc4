"""The model that is fitted to held-out labels: T(y) = m(score) + σ(score, row)·ε.

The location m and the transform T are rising polylines, and log σ is linear in a few terms, up to
a ceiling.
"""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit

from weaklabel.base.types import Floats, Ints
from weaklabel.calibration.curves import Segments, Warped
from weaklabel.calibration.evidence import PRIOR_SD
from weaklabel.calibration.spread import SHARPNESS, Conditions, Spread, levelled
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.distributions.transforms import Transform
from weaklabel.losses.newton import Solution
from weaklabel.losses.terms import STEP, Term

_SCORE_KNOTS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 1)
_VALUE_KNOTS = (0, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 1)
#: A term that has no losses for single labels gives them for this many runs of labels.
_RUNS = 64
#: The horizon's coefficient lies between 0, for a stable series, and a half, for a random walk.
_HORIZON = 0.25
#: The prior's mean and s.d. for the log of the ceiling on σ, over the target's whole spread.
_CEILING = 0.7, 0.7


class Parameters(NamedTuple):
    """The parts of a vector of parameters."""

    line: Floats  # the location's level and log slope
    bends: Floats
    pull: Floats
    sigma: Floats  # log σ's level, trend and curvature in the score
    spread: Floats
    ceiling: Floats
    warp: Floats


class Model:
    """The likelihood of some rows' labels, times their `worth` as a share of independent ones."""

    def __init__(
        self,
        problem: Problem,
        rows: Ints,
        scores: Floats,
        conditions: Conditions,
        link: Link,
        worth: float,
    ) -> None:
        self.problem, self.rows, self.link, self.worth = problem, rows, link, worth
        self.bends, self.sd = Segments.over(scores, _SCORE_KNOTS), float(scores.std()) or 1.0
        self.runs, self.spread = self.bends.runs(scores), Spread.over(conditions, scores)
        self.new = np.zeros(len(rows)) if conditions.newcomer is None else 1.0 * conditions.newcomer
        self.basis = np.hstack([self.trends(scores), self.spread.terms(conditions)])
        self.ahead = conditions.horizon is not None
        self.fixed = problem.terms(link, rows)
        scale = problem.scale
        # A transform that the user or a label type fixed is left as it is.
        free = scale.power is None and scale.scaled
        self.warp = Segments.over(
            link.transform.forward(scale.anchors) if free else np.zeros(1), _VALUE_KNOTS
        )
        self.valued = [name for name in self.fixed if len(problem.labels[name].extent().floors)]
        self.sizes = [
            2,
            self.bends.steps.shape[1],
            2,
            3,
            len(self.spread.coef),
            1,
            self.warp.steps.shape[1],
        ]

    def split(self, x: Floats) -> Parameters:
        return Parameters(*np.split(x, np.cumsum(self.sizes)[:-1]))

    def prior(self, line: Solution) -> tuple[Floats, Floats, Ints]:
        """Each parameter's prior mean, s.d. and pool, about the best straight line."""
        total = sum(self.sizes)
        whole = np.zeros(total), np.full(total, PRIOR_SD), np.full(total, -1)
        mean, sds, pools = (self.split(cast(Floats, each)) for each in whole)
        (level, slope), linear = line.coef, len(self.spread.columns)
        mean.line[:] = level + slope * self.bends.middle, np.log(max(slope, 1e-9))
        mean.sigma[0], mean.spread[-1] = np.log(line.sigma), _HORIZON * self.ahead
        whole_spread = np.hypot(line.sigma, line.scores.std() / NOISES[self.link.noise].sd)
        mean.ceiling[0] = np.log(whole_spread) + _CEILING[0]
        sds.ceiling[0] = _CEILING[1]
        sds.line[:] = sds.pull[:] = sds.sigma[0] = sds.spread[-2] = 1.0
        sds.spread[-1] = _HORIZON
        # What the labels cannot determine stays as it is.
        sds.line[0] = 1.0 if self.problem.scale.levelled else 1e-6
        sds.sigma[0] = 1.0 if self.problem.scale.scaled else 1e-6
        pools.bends[:], pools.sigma[1:], pools.warp[:] = 0, 1, 2
        pools.spread[:linear], pools.spread[linear:-2] = 3, 4
        return whole

    def trends(self, scores: Floats) -> Floats:
        """The terms of log σ in the score."""
        standard = np.clip((scores - self.bends.middle) / self.sd, -2.2, 2.2)
        return np.column_stack([np.ones(len(scores)), standard, (standard**2 - 1) / 2])

    def location(self, p: Parameters, runs: Floats) -> tuple[Floats, Floats]:
        """The location at some scores, and its slopes in `line` and `bends`."""
        rises = runs * np.exp(p.line[1] + self.bends.steps @ p.bends)
        total = rises.sum(axis=1)
        return p.line[0] + total, np.column_stack(
            [np.ones(len(runs)), total, rises @ self.bends.steps]
        )

    def _unlevelled(self, p: Parameters) -> Floats:
        return np.asarray(self.basis[:, :-2] @ np.append(p.sigma, p.spread[:-2]))

    def log_sigma(self, p: Parameters) -> Floats:
        """Each row's. A newcomer's term and the horizon's come on top of the ceiling."""
        return levelled(self._unlevelled(p), p.ceiling[0]) + self.basis[:, -2:] @ p.spread[-2:]

    def sigma_slopes(self, p: Parameters) -> Floats:
        """The slopes of `log_sigma` in `sigma`, `spread` and `ceiling`."""
        free = expit(SHARPNESS * (p.ceiling - self._unlevelled(p)))[:, None]
        return np.hstack([free * self.basis[:, :-2], self.basis[:, -2:], 1 - free])

    def transform(self, changes: Floats) -> Transform:
        base = self.link.transform
        return Warped.of(base, self.warp, changes) if len(changes) else base

    def _terms(self, changes: Floats) -> dict[str, Term]:
        if not len(changes):
            return self.fixed
        link = replace(self.link, transform=self.transform(changes))
        return self.fixed | {
            name: cast(Term, self.problem.term(name, link, self.rows)) for name in self.valued
        }

    def _rows(self, p: Parameters) -> tuple[Floats, Floats, Floats]:
        """Each row's location and σ, and the location's slopes in its parameters."""
        location, slopes = self.location(p, self.runs)
        factor = 1 + self.new * p.pull[1]
        slopes = np.column_stack([slopes * factor[:, None], self.new, self.new * location])
        return location * factor + self.new * p.pull[0], np.exp(self.log_sigma(p)), slopes

    def loss(self, x: Floats) -> float:
        location, sigma, _ = self._rows(p := self.split(x))
        return self.worth * sum(
            t.evaluate(location, sigma).loss for t in self._terms(p.warp).values()
        )

    def slopes(self, x: Floats) -> tuple[Floats, Floats]:
        location, sigma, slopes = self._rows(p := self.split(x))
        nudged = [self._terms(p.warp + STEP * unit) for unit in np.eye(len(p.warp))]
        by_sigma = self.sigma_slopes(p)
        gradient, information = np.zeros(len(x)), np.zeros((len(x), len(x)))
        for name, term in self._terms(p.warp).items():
            if not term.weight:
                continue
            own = term.jacobian(location, sigma, slopes, by_sigma, _RUNS)
            by_warp = np.zeros((len(own), len(nudged)))
            if nudged and name in self.valued:
                moved = np.array([each[name].losses(location, sigma, _RUNS) for each in nudged])
                by_warp = (moved - term.losses(location, sigma, _RUNS)).T / STEP
            own = np.hstack([own, by_warp])
            gradient += own.sum(axis=0)
            # The information is the variance of the gradient, with each weight counted once.
            weights = term.label_weights()
            weights = weights if len(weights) == len(own) else np.full(len(own), weights.mean())
            own /= np.sqrt(np.maximum(weights, 1e-300))[:, None]
            information += own.T @ own
        return self.worth * gradient, self.worth * information
