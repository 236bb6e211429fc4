"""Calibrates out-of-fold scores: fits the model, and allows for what it leaves unknown."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.calibration.evidence import posterior
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.model import Model
from weaklabel.calibration.spread import Conditions
from weaklabel.calibration.tails import with_tails
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.distributions.transforms import Transform, storable
from weaklabel.losses.newton import fit_line

#: Nats by which the labels must prefer another noise family to the normal.
_EVIDENCE = 5.0
#: The location levels off this many times in each s.d. of the scores, past those that were checked.
_SATURATION = 3.0
_FITTED_ROWS, _COMPARED_ROWS = 10_000, 1000


class Calibrated(NamedTuple):
    """A calibration, and how far its errors may be from those that it expects.

    Attributes
    ----------
    error : the s.d. of the logarithm of the noise's size.
    heavier : the transform with its unseen tails one s.d. heavier, if it has any.
    """

    calibration: Calibration
    error: float = 0.0
    heavier: Transform | None = None


def calibrate(
    problem: Problem,
    rows: Ints,
    scores: Floats,
    link: Link,
    sigma: float,
    noise: str | None,
    shipped: Callable[[Matrix], Floats],
) -> Calibrated:
    """Calibrate every row's `scores`, which are out-of-fold on `rows`.

    The noise family is chosen unless it is given. `shipped` scores rows as the model will.
    """
    calibration, error = within_labels(problem, rows, scores, link, sigma, noise)
    calibration, heavier = with_tails(problem, calibration, scores, Conditions.held_out(problem))
    narrowing = _refit_narrowing(problem, shipped, calibration, scores)
    calibration = replace(calibration, log_sigma=calibration.log_sigma + np.log(narrowing))
    return Calibrated(calibration, error, heavier)


def within_labels(
    problem: Problem, rows: Ints, scores: Floats, link: Link, sigma: float, noise: str | None
) -> tuple[Calibration, float]:
    """The calibration as far as the labels reach, and the s.d. of its log σ."""
    if len(rows) > _FITTED_ROWS:
        rows = rows[
            problem.objective(link, rows=rows).thin(_FITTED_ROWS, np.random.default_rng(0))[0]
        ]
    held, fits = scores[rows], {}
    for name in [noise] if noise else NOISES:
        objective = problem.objective(replace(link, noise=name), sigma / NOISES[name].sd, rows)
        fits[name] = fit_line(held, objective), objective
    line, objective = fits[min(fits, key=lambda k: fits[k][0].loss + _EVIDENCE * (k != "normal"))]
    conditions, link = Conditions.held_out(problem), objective.link
    worth = problem.folds.independent_share(
        rows, objective.evaluate(line.scores, line.sigma).gradient
    )
    model = Model(problem, rows, held, conditions.take(rows), link, worth)
    x, covariance = posterior(model, *model.prior(line))
    p, at = model.split(x), model.split(cast(Floats, np.arange(len(x))))

    def variance(slopes: Floats, *parts: Floats) -> Floats:
        block = covariance[np.ix_(*[np.concatenate(parts).astype(int)] * 2)]
        return np.asarray(np.sum(slopes @ block * slopes, axis=1))

    knots = np.union1d(model.bends.knots, np.linspace(held.min(), held.max(), 100))
    location, slopes = model.location(p, model.bends.runs(knots))
    blur = np.array([location, np.sqrt(variance(slopes, at.line, at.bends).clip(max=1))])
    # Over the posterior, σ² is larger than at its mode, where the location has fitted some noise.
    squares = np.exp(2 * model.log_sigma(p)) * NOISES[link.noise].sd ** 2
    by_sigma, sigmas = model.sigma_slopes(p), (at.sigma, at.spread, at.ceiling)
    absorbed = np.mean(np.interp(held, knots, blur[1]) ** 2) / squares.mean()
    unsure = variance(by_sigma, *sigmas).mean() + np.log1p(absorbed) / 2
    unsure = min(float(unsure), 0.5)
    log_sigma = model.trends(knots) @ p.sigma + unsure
    coef = np.append(p.spread[:-1], max(p.spread[-1], 0))
    if model.new.any():  # likewise for newcomers, whose own terms rest on few subjects
        moved = variance(np.vander(line.scores, 2, True), at.pull).mean()
        own = squares[model.new > 0].mean()
        coef[-2] += min(
            np.log1p(moved / own) / 2 + variance(np.ones((1, 1)), at.spread[-2:-1])[0], 0.5
        )
    calibration = Calibration(
        knots,
        location,
        log_sigma,
        replace(link, transform=storable(model.transform(p.warp))),
        0.0 if model.ahead else _SATURATION / model.sd,  # a trend is meant to go on
        replace(model.spread, coef=coef, pull=p.pull, ceiling=float(p.ceiling[0]) + unsure),
        blur,
    )
    error = variance(by_sigma.mean(axis=0)[None], *sigmas)[0]
    if not problem.scale.scaled:  # σ is the unit, so its size is that against the location's slope
        error = (
            covariance[1, 1] * np.var(line.scores) ** 2 / (np.var(line.scores) + line.sigma**2) ** 2
        )
    return calibration, float(np.sqrt(error))


def _refit_narrowing(
    problem: Problem, score: Callable[[Matrix], Floats], calibration: Calibration, scores: Floats
) -> float:
    """The factor on σ for a blend that saw every row, when each fold's fit saw only most of them.

    A fit with leverage h has an error of its own of about h·σ², and a fold's has a share r more.
    The two fits then differ by (h² + r·h)·σ² on the training rows, which reveals h.
    """
    if problem.folds.count == 1 or problem.folds.clock is not None:
        return 1.0
    rows = slice(None, None, len(scores) // _COMPARED_ROWS + 1)
    folded, whole = calibration.forecast(scores[rows]), calibration.forecast(score(problem.X[rows]))
    noise = np.mean((folded.scale * NOISES[calibration.link.noise].sd) ** 2)
    gap, r = np.var(whole.location - folded.location) / noise, 1 / (problem.folds.count - 1)
    h = min(np.sqrt(r**2 / 4 + gap) - r / 2, 1.0)
    return float(np.sqrt((1 + h) / (1 + h + r * h)))
