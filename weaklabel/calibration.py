"""Turns out-of-fold scores into a predictive distribution in the target's units."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from weaklabel.arrays import Floats, Ints, State
from weaklabel.forecast import Forecast
from weaklabel.link import Link
from weaklabel.newton import fit_line
from weaklabel.noise import NOISES
from weaklabel.problem import Problem
from weaklabel.transforms import polyline


@dataclass(frozen=True)
class Readout:
    """Gives each score a distribution: polylines for its location and log σ, and a link."""

    knots: Floats
    location: Floats
    log_sigma: Floats
    link: Link

    @classmethod
    def plain(cls, link: Link, sigma: float) -> Readout:
        """The scores as they stand, with one σ."""
        knots = np.array([0.0, 1.0])
        return cls(knots, knots, np.full(2, np.log(sigma)), link)

    def forecast(self, scores: Floats) -> Forecast:
        scale = np.exp(np.interp(scores, self.knots, self.log_sigma))
        return Forecast(polyline(scores, self.knots, self.location), scale, self.link)

    def state(self) -> State:
        return {**vars(self), "link": self.link.state()}

    @classmethod
    def restore(cls, state: State) -> Readout:
        return cls(**{**state, "link": Link.restore(state["link"])})


def calibrate(
    problem: Problem, rows: Ints, scores: Floats, link: Link, sigma: float, noise: str | None
) -> Readout:
    """Fit a readout to the held-out `scores` of these `rows`. `noise` is chosen unless given."""
    fits = {}
    for name in [noise] if noise else NOISES:
        objective = problem.objective(replace(link, noise=name), sigma / NOISES[name].sd).take(rows)
        fits[name] = fit_line(scores, objective)
    name = min(fits, key=lambda name: fits[name].loss + 2 * (name != "normal"))
    readout = Readout.plain(replace(link, noise=name), fits[name].sigma)
    return replace(readout, location=fits[name].coef[0] + fits[name].coef[1] * readout.knots)


def apply_marginals(problem: Problem, readout: Readout, scores: Floats) -> Readout:
    """Let label types that act after the fit, such as quantiles, amend the transform."""
    for labels in problem.labels.values():
        if transform := labels.calibrate(readout.forecast(scores), problem.scale):
            readout = replace(readout, link=replace(readout.link, transform=transform))
    return readout
