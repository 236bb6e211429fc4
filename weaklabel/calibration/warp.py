"""A free, rising change of the latent scale, for targets that no power transform suits.

A target with two humps, or with a wall at one end, is such a case. The warp is learnt from the
labels that bound single rows, whose bounds it moves.
"""

from dataclasses import dataclass, replace

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.transforms import Curve, Transform, polyline
from weaklabel.losses.label_term import LabelTerm
from weaklabel.losses.objective import Objective

_LEVELS = (0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1)
#: Beyond the labels, this share of the outer segments' log slopes carries on.
_CARRIED = 0.5
_STEP = 1e-6


@dataclass(frozen=True)
class Segments:
    """A rising polyline that is 0 at `middle`, as a linear function of its slopes."""

    knots: Floats
    middle: float

    @property
    def count(self) -> int:
        return len(self.knots) - 1

    def runs(self, at: Floats) -> Floats:
        """How far along each segment these points lie, counted from the middle."""
        offsets = np.append(at, self.middle)[:, None] - self.knots[:-1]
        along = np.clip(offsets, 0, np.diff(self.knots))
        return np.asarray(along[:-1] - along[-1])


class Warp:
    """Moves the bounds of one of an objective's terms. Its parameters are its slopes' logs."""

    def __init__(self, objective: Objective, term: LabelTerm) -> None:
        self.objective, self.term = objective, term
        self.ends = lower, upper = term.data["lower"], term.data["upper"]
        seen = np.concatenate([end[np.isfinite(end)] for end in self.ends])
        knots = np.unique(np.quantile(seen, _LEVELS, method="nearest"))
        self.segments = Segments(knots, float(np.median(seen)))
        self.runs = [self.segments.runs(end) for end in self.ends]
        self.weights = np.ones(term.count) if term.weights is None else term.weights
        self.exact = lower == upper
        cells = np.searchsorted(knots[1:-1], lower[self.exact])
        self.exact_weights = np.bincount(cells, self.weights[self.exact], self.segments.count)

    @classmethod
    def of(cls, problem: Problem, objective: Objective) -> Warp | None:
        """None if the user fixed the transform, or the labels cannot show a bend."""
        if problem.scale.power is not None or not problem.scale.scaled:
            return None
        terms = zip(problem.terms(objective.link), objective.terms, strict=True)
        valued = [term for name, term in terms if len(problem.labels[name].floors)]
        if len(valued) != 1 or not isinstance(term := valued[0], LabelTerm):
            return None
        if term.design is not None or term.data.keys() != {"lower", "upper"}:
            return None
        if not any(np.isfinite(end).any() for end in term.data.values()):
            return None
        warp = cls(objective, term)
        return warp if warp.segments.count > 1 else None

    def moved(self, logs: Floats) -> Objective:
        """The objective on the warped scale, less the Jacobian."""
        term = self.term.adjusted(1.0, self.term.inflation)
        term.data = dict(zip(("lower", "upper"), self._ends(logs), strict=True))
        terms = tuple(term if each is self.term else each for each in self.objective.terms)
        return replace(self.objective, terms=terms)

    def jacobian(self, logs: Floats) -> float:
        """What the warp's slopes add to the loss of the exact values."""
        return -float(self.exact_weights @ logs)

    def gradient(self, logs: Floats, location: Floats, sigma: Floats) -> Floats:
        """The loss's gradient in the logs, Jacobian included."""
        term, (lower, upper) = self.term, self._ends(logs)
        u, scale = term.project(location), term.noise(sigma)
        loss, slope, _ = term.loss(u, scale, lower=lower, upper=upper)
        wider = term.loss(u, scale, lower=lower - _STEP * ~self.exact, upper=upper)[0]
        by_lower = (loss - wider) / _STEP * self.weights
        by_upper = -slope * self.weights - by_lower  # moving both ends is moving the score back
        by_slope = by_lower @ self.runs[0] + by_upper @ self.runs[1]
        return np.asarray(by_slope * np.exp(logs) - self.exact_weights)

    def _ends(self, logs: Floats) -> list[Floats]:
        return [end + runs @ np.expm1(logs) for end, runs in zip(self.ends, self.runs, strict=True)]

    def after(self, transform: Transform, logs: Floats) -> Curve:
        """The transform, followed by the warp."""
        knots = self.segments.knots
        heights = knots + self.segments.runs(knots) @ np.expm1(logs)
        below, above = np.exp(_CARRIED * logs[[0, -1]])
        line = (
            np.r_[knots[0] - 1, knots, knots[-1] + 1],
            np.r_[heights[0] - below, heights, heights[-1] + above],
        )
        if not isinstance(transform, Curve):
            latent = np.union1d(np.sinh(np.linspace(-5, 5, 1000)), knots)
            transform = Curve.through(latent, transform.inverse(latent))
        return Curve(polyline(transform.latent, *line), transform.values)
