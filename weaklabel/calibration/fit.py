"""Fits a readout to out-of-fold scores: the noise family, and how location and σ follow them."""

from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats, Ints
from weaklabel.calibration.extrapolation import temper, with_tail
from weaklabel.calibration.readout import Readout
from weaklabel.calibration.shaping import shaped
from weaklabel.calibration.warp import Warp
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.fitted.model import Blend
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
) -> Readout:
    """Fit a readout to every row's `scores`, which are out-of-fold on `rows`.

    The noise family is chosen unless it is given.
    """
    held, fits = scores[rows], {}
    for name in [noise] if noise else NOISES:
        objective = problem.objective(replace(link, noise=name), sigma / NOISES[name].sd).take(rows)
        fits[name] = fit_line(held, objective), objective
    line, objective = fits[min(fits, key=lambda k: fits[k][0].loss + _EVIDENCE * (k != "normal"))]
    warp = Warp.of(problem, objective)
    readout, stretch = shaped(held, line, objective, warp)
    readout = _with_doubt(readout, line)
    if problem.scale.scaled:
        readout = with_tail(readout, problem.scale)
    if warp:
        link = replace(readout.link, transform=warp.after(readout.link.transform, stretch))
        readout, objective = replace(readout, link=link), warp.moved(stretch)
    return temper(apply_marginals(problem, readout, scores), problem.scale, held, objective)


def apply_marginals(problem: Problem, readout: Readout, scores: Floats) -> Readout:
    """Let label types that act after the fit, such as quantiles, amend the transform."""
    for labels in problem.labels.values():
        if transform := labels.calibrate(readout.forecast(scores), problem.scale):
            readout = replace(readout, link=replace(readout.link, transform=transform))
    return readout


def refit_narrowing(problem: Problem, blend: Blend, readout: Readout, scores: Floats) -> float:
    """The factor on σ for a blend that saw every row, when each fold's fit saw only most of them.

    A fit with leverage h has an error of its own of about h·σ², and a fold's has a share r more.
    The two fits then differ by (h² + r·h)·σ² on the training rows, which reveals h.
    """
    if problem.folds.count == 1:
        return 1.0
    rows = slice(None, None, len(scores) // _COMPARED_ROWS + 1)
    folded, whole = readout.forecast(scores[rows]), readout.forecast(blend.scores(problem.X[rows]))
    noise = np.mean((folded.scale * NOISES[readout.link.noise].sd) ** 2)
    gap, r = np.var(whole.location - folded.location) / noise, 1 / (problem.folds.count - 1)
    h = min(np.sqrt(r**2 / 4 + gap) - r / 2, 1.0)
    return float(np.sqrt((1 + h) / (1 + h + r * h)))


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
