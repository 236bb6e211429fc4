"""Fits a readout to out-of-fold scores: the noise family, and how location and σ follow them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from weaklabel.arrays import Floats, Ints
from weaklabel.link import Link
from weaklabel.newton import Solution, fit_line, solve
from weaklabel.noise import NOISES
from weaklabel.objective import Objective
from weaklabel.problem import Problem
from weaklabel.readout import Readout as Readout
from weaklabel.tails import EVIDENCE, temper, with_tail
from weaklabel.transforms import polyline

_LEVELS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 1)
#: Prior s.d.s: of each change in the location's log slope; of log σ's trend and curvature.
_BEND_SD, _SIGMA_SDS = 0.05, np.array([np.inf, 0.15, 0.1])
_SATURATION = 3.0


def calibrate(
    problem: Problem,
    rows: Ints,
    scores: Floats,
    link: Link,
    sigma: float,
    noise: str | None,
) -> Readout:
    """Fit a readout to every row's `scores`, which are out-of-fold on `rows`.

    The noise family is chosen unless it is given.
    """
    held, fits = scores[rows], {}
    for name in [noise] if noise else NOISES:
        objective = problem.objective(replace(link, noise=name), sigma / NOISES[name].sd).take(rows)
        fits[name] = fit_line(held, objective), objective
    line, objective = fits[min(fits, key=lambda k: fits[k][0].loss + EVIDENCE * (k != "normal"))]
    readout = _with_doubt(_shaped(held, line, objective), line)
    if problem.scale.scaled:
        readout = with_tail(readout, problem.scale)
    return temper(apply_marginals(problem, readout, scores), problem.scale, held, objective)


def apply_marginals(problem: Problem, readout: Readout, scores: Floats) -> Readout:
    """Let label types that act after the fit, such as quantiles, amend the transform."""
    for labels in problem.labels.values():
        if transform := labels.calibrate(readout.forecast(scores), problem.scale):
            readout = replace(readout, link=replace(readout.link, transform=transform))
    return readout


def _shaped(scores: Floats, line: Solution, objective: Objective) -> Readout:
    """Let the line bend, and σ follow the score, as far as the labels outweigh the priors."""
    from scipy.optimize import minimize

    (intercept, slope), middle, sd = line.coef, scores.mean(), scores.std()
    if slope * sd < 1e-6:
        level, log_sigma = np.full(2, line.scores.mean()), np.full(2, np.log(line.sigma))
        return Readout(np.array([0.0, 1.0]), level, log_sigma, objective.link)
    knots = np.unique(np.quantile(scores, _LEVELS))
    count, weight = len(knots) - 1, max(objective.weight, 1e-9)

    def runs(at: Floats) -> Floats:
        """How far along each segment these scores lie, counted from the middle."""
        along = np.clip(np.append(at, middle)[:, None] - knots[:-1], 0, np.diff(knots))
        return np.asarray(along[:-1] - along[-1])

    def trends(at: Floats) -> Floats:
        standard = np.clip((at - middle) / sd, -2.2, 2.2)
        return np.column_stack([np.ones(len(at)), standard, (standard**2 - 1) / 2])

    segments, terms = runs(scores), trends(scores)

    def loss(x: Floats) -> tuple[float, Floats]:
        slopes, logs = np.exp(x[1:-3]), x[-3:]
        location, sigma = x[0] + segments @ slopes, np.exp(terms @ logs)
        at = objective.evaluate(location, sigma)
        nudged = [objective.evaluate(location, sigma * (1 + 1e-6 * t)).loss for t in terms.T]
        by_sigma = (np.array(nudged) - at.loss) / 1e-6 + logs / _SIGMA_SDS**2
        by_sigma[0] *= objective.scaled
        bends = np.diff(x[1:-3]) / _BEND_SD
        by_slope = at.gradient @ segments * slopes - np.diff(bends, prepend=0, append=0) / _BEND_SD
        prior = (bends @ bends + np.sum((logs / _SIGMA_SDS) ** 2)) / 2
        return (at.loss + prior) / weight, np.r_[at.gradient.sum(), by_slope, by_sigma] / weight

    start = np.r_[intercept + slope * middle, [np.log(slope)] * count, np.log(line.sigma), 0, 0]
    limits = [(value - 1.5, value + 1.5) for value in start]
    options = {"ftol": 1e-7, "maxfun": 40}
    x = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits, options=options).x
    heights = x[0] + runs(knots) @ np.exp(x[1:-3])

    # Past the scores that were checked, the location levels off. A model's own training rows and
    # wild new ones can lie far outside them.
    beyond = sd * np.geomspace(0.02, 1e4, 40)
    grid = np.unique(
        np.r_[knots[0] - beyond, np.linspace(knots[0], knots[-1], 200), knots[-1] + beyond]
    )
    inside = np.clip(grid, knots[0], knots[-1])
    rate = _SATURATION / sd
    levelled = inside + np.sign(grid - inside) * np.log1p(rate * np.abs(grid - inside)) / rate
    return Readout(grid, polyline(levelled, knots, heights), trends(grid) @ x[-3:], objective.link)


def _with_doubt(readout: Readout, line: Solution) -> Readout:
    """Widen σ by the uncertainty of the calibration itself, which matters with few labels."""
    assert line.hessian is not None
    covariance = solve(line.hessian, np.eye(len(line.hessian)))
    used = 2 if line.coef[1] else 1
    basis = np.vander(readout.knots, used, increasing=True)
    variance = np.minimum(np.sum(basis @ covariance[:used, :used] * basis, axis=1), 2.0)
    doubt = min(covariance[-1, -1], 0.7) if len(covariance) > used else 0.0
    own = np.exp(2 * (readout.log_sigma + 2 * doubt))
    return replace(
        readout, log_sigma=np.log(own + variance / NOISES[readout.link.noise].sd ** 2) / 2
    )
