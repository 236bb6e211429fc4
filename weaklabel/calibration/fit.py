"""Calibrates out-of-fold scores: the noise family, and how location and σ follow them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.calibration.extrapolation import temper, with_tail
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.shaping import shaped
from weaklabel.calibration.warp import Warp
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.distributions.transforms import storable
from weaklabel.losses.linalg import solve
from weaklabel.losses.newton import Solution, fit_line

#: Nats by which the labels must prefer another noise family to the normal.
_EVIDENCE = 5.0
_COMPARED_ROWS = 1000


def calibrate(
    problem: Problem,
    rows: Ints,
    scores: Floats,
    link: Link,
    sigma: float,
    noise: str | None,
) -> Calibration:
    """Fit a calibration to every row's `scores`, which are out-of-fold on `rows`.

    The noise family is chosen unless it is given.
    """
    held, fits = scores[rows], {}
    for name in [noise] if noise else NOISES:
        objective = problem.objective(replace(link, noise=name), sigma / NOISES[name].sd).take(rows)
        fits[name] = fit_line(held, objective), objective
    line, objective = fits[min(fits, key=lambda k: fits[k][0].loss + _EVIDENCE * (k != "normal"))]
    warp = Warp.of(problem, objective)
    calibration, stretch = shaped(held, line, objective, warp)
    calibration = _with_doubt(calibration, line)
    if problem.scale.scaled:
        calibration = with_tail(calibration, problem.scale)
    if warp:
        link = replace(calibration.link, transform=warp.after(calibration.link.transform, stretch))
        calibration, objective = replace(calibration, link=link), warp.moved(stretch)
    return temper(apply_marginals(problem, calibration, scores), problem.scale, held, objective)


def apply_marginals(problem: Problem, calibration: Calibration, scores: Floats) -> Calibration:
    """Let label types that act after the fit, such as quantiles, amend the transform."""
    for labels in problem.labels.values():
        if transform := labels.calibrate(calibration.forecast(scores), problem.scale):
            calibration = replace(
                calibration, link=replace(calibration.link, transform=storable(transform))
            )
    return calibration


def refit_narrowing(
    problem: Problem, score: Callable[[Matrix], Floats], calibration: Calibration, scores: Floats
) -> float:
    """The factor on σ for a blend that saw every row, when each fold's fit saw only most of them.

    A fit with leverage h has an error of its own of about h·σ², and a fold's has a share r more.
    The two fits then differ by (h² + r·h)·σ² on the training rows, which reveals h.
    """
    if problem.folds.count == 1:
        return 1.0
    rows = slice(None, None, len(scores) // _COMPARED_ROWS + 1)
    folded, whole = (
        calibration.forecast(scores[rows]),
        calibration.forecast(score(problem.X[rows])),
    )
    noise = np.mean((folded.scale * NOISES[calibration.link.noise].sd) ** 2)
    gap, r = np.var(whole.location - folded.location) / noise, 1 / (problem.folds.count - 1)
    h = min(np.sqrt(r**2 / 4 + gap) - r / 2, 1.0)
    return float(np.sqrt((1 + h) / (1 + h + r * h)))


def _with_doubt(calibration: Calibration, line: Solution) -> Calibration:
    """Widen σ by the uncertainty of the calibration itself, which matters with few labels."""
    assert line.hessian is not None
    covariance = solve(line.hessian, np.eye(len(line.hessian)))
    used = 2 if line.coef[1] else 1
    basis = np.vander(calibration.knots, used, increasing=True)
    variance = np.minimum(np.sum(basis @ covariance[:used, :used] * basis, axis=1), 2.0)
    doubt = min(covariance[-1, -1], 0.7) if len(covariance) > used else 0.0
    own = np.exp(2 * (calibration.log_sigma + 2 * doubt))
    return replace(
        calibration, log_sigma=np.log(own + variance / NOISES[calibration.link.noise].sd ** 2) / 2
    )
