"""Lets the calibration line bend, σ follow the score, and the latent scale warp.

The location and the warp are rising polylines. The changes in their log slopes have a heavy-tailed
prior, so each stays nearly straight unless the labels call for a bend, and then bends freely.
"""

import numpy as np
lazy from scipy.optimize import minimize

from weaklabel.base.types import Floats
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.warp import Segments, Warp
from weaklabel.distributions.transforms import polyline
from weaklabel.losses.newton import Solution
from weaklabel.losses.objective import Objective

_LEVELS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 1)
#: The prior scale of each change in log slope, for the location and for the warp.
_BEND_SCALE, _WARP_SCALE, _FREEDOM = 0.04, 0.1, 4.0
#: Prior s.d.s of log σ's level, trend and curvature; and of the warp's mean log slope.
_SIGMA_SDS, _STRETCH_SD = np.array([np.inf, 0.1, 0.07]), 0.1
_SATURATION, _STEP = 3.0, 1e-6


def shaped(
    scores: Floats, line: Solution, objective: Objective, warp: Warp | None
) -> tuple[Calibration, Floats]:
    """The best calibration near this line, and the log slopes of the warp that goes with it."""

    (intercept, slope), middle, sd = line.coef, float(scores.mean()), float(scores.std())
    unwarped: Floats = np.zeros(warp.segments.count if warp else 0)
    if slope * sd < 1e-6:
        level, log_sigma = np.full(2, line.scores.mean()), np.full(2, np.log(line.sigma))
        return Calibration(np.array([0.0, 1.0]), level, log_sigma, objective.link), unwarped
    bends = Segments(np.unique(np.quantile(scores, _LEVELS)), middle)
    parts, weight = np.cumsum([1, bends.count, 3]), max(objective.weight, 1e-9)

    def trends(at: Floats) -> Floats:
        standard = np.clip((at - middle) / sd, -2.2, 2.2)
        return np.column_stack([np.ones(len(at)), standard, (standard**2 - 1) / 2])

    runs, terms = bends.runs(scores), trends(scores)

    def loss(x: Floats) -> tuple[float, Floats]:
        level, bend, logs, stretch = np.split(x, parts)
        location, sigma = level + runs @ np.exp(bend), np.exp(terms @ logs)
        own = warp.moved(stretch) if warp else objective
        at = own.evaluate(location, sigma)
        nudged = [own.evaluate(location, sigma * (1 + _STEP * t)).loss for t in terms.T]
        by_sigma = (np.array(nudged) - at.loss) / _STEP + logs / _SIGMA_SDS**2
        by_sigma[0] *= objective.scaled
        total, by_bend = _roughness(bend, _BEND_SCALE)
        total += at.loss + np.sum((logs / _SIGMA_SDS) ** 2) / 2
        by_bend += at.gradient @ runs * np.exp(bend)
        by_warp = unwarped
        if warp:
            rough, by_warp = _roughness(stretch, _WARP_SCALE)
            mean = stretch.mean() / _STRETCH_SD
            total += rough + mean**2 / 2 + warp.jacobian(stretch)
            by_warp += warp.gradient(stretch, location, sigma) + mean / _STRETCH_SD / len(stretch)
        return total / weight, np.r_[at.gradient.sum(), by_bend, by_sigma, by_warp] / weight

    slopes = np.full(bends.count, np.log(slope))
    start = np.r_[intercept + slope * middle, slopes, np.log(line.sigma), 0, 0, unwarped]
    limits = [(value - 2, value + 2) for value in start]
    options = {"ftol": 1e-7, "maxfun": int(np.clip(1e6 / max(objective.count, 1), 20, 100))}
    x = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits, options=options).x
    level, bend, logs, stretch = np.split(x, parts)
    grid, location = _levelled(bends.knots, level + bends.runs(bends.knots) @ np.exp(bend), sd)
    return Calibration(grid, location, trends(grid) @ logs, objective.link), stretch


def _roughness(logs: Floats, scale: float) -> tuple[float, Floats]:
    """The prior's cost, and its gradient: one Student t over all the changes in log slope."""
    changes = np.diff(logs) / scale
    size, total = float(changes @ changes), _FREEDOM + len(changes)
    gradient = -np.diff(changes, prepend=0, append=0) / scale * total / (_FREEDOM + size)
    return total / 2 * float(np.log1p(size / _FREEDOM)), gradient


def _levelled(knots: Floats, heights: Floats, sd: float) -> tuple[Floats, Floats]:
    """The location on a wide grid of scores. Past those that were checked, it levels off.

    A model's own training rows and wild new ones can lie far outside them.
    """
    beyond = sd * np.geomspace(0.02, 1e4, 40)
    grid = np.unique(
        np.r_[knots[0] - beyond, np.linspace(knots[0], knots[-1], 200), knots[-1] + beyond]
    )
    inside, rate = np.clip(grid, knots[0], knots[-1]), _SATURATION / sd
    levelled = inside + np.sign(grid - inside) * np.log1p(rate * np.abs(grid - inside)) / rate
    return grid, polyline(levelled, knots, heights)
