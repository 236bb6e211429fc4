"""A quick first fit that chooses the transform and finds the noise, before any trial."""

import time
from dataclasses import replace

import numpy as np

from weaklabel.base.types import Bools, Floats, Ints
from weaklabel.calibration.nuisance import with_nuisance
from weaklabel.contracts.folds import Folds
from weaklabel.contracts.model import Context, Model
from weaklabel.contracts.problem import Problem, truncated
from weaklabel.contracts.trial import Pilot
from weaklabel.distributions.link import Link
from weaklabel.execution.job import centred_scores
from weaklabel.losses.newton import Solution, fit_line
from weaklabel.losses.objective import Objective

_FIRST_SIGMA, _LEAST_SIGMA = 0.6, 0.01
#: Past its deadline, the pilot fits no more folds once it has held out this many rows.
_ENOUGH_ROWS = 300
#: The step between the powers of a second, closer look.
_CLOSER = 0.15


def run_pilot(
    problem: Problem, kind: type[Model], noise: str | None, deadline: float = np.inf
) -> tuple[Pilot, Problem]:
    """Choose the link by held-out likelihood. The problem comes back with its nuisance set."""
    scale, family = problem.scale, noise or "normal"
    low, high = scale.powers
    middle = (low + high) / 2
    searched = scale.power is None and scale.scaled
    step = min(middle - low, 0.5)  # over a wider range, the loss is no parabola
    powers = [middle, middle - step, middle + step]
    powers = powers if searched else [middle if scale.power is None else scale.power]
    size = int(np.clip(400_000 / max(problem.X.shape[1], 1), 1500, 4000))
    whole = problem.objective(scale.link(powers[0], family), _FIRST_SIGMA)
    rows = _sample(whole, problem.folds, size)

    losses, sigmas = list[float](), []
    for power in powers:
        link = scale.link(power, family)
        # Powers are compared on the same rows, so only the first may be cut short.
        until = np.inf if losses else deadline
        line, scores, held, model = _cross_validate(problem, kind, rows, link, until)
        losses.append(line.loss)
        # Where σ is free to choose, it is set so that the latent values have unit variance.
        unit = 1 if scale.scaled else np.hypot(line.scores.std(), line.sigma)
        sigmas.append(max(line.sigma / unit, _LEAST_SIGMA))
        if power == powers[0]:
            every = centred_scores(model, problem.X, np.arange(whole.size), whole)[0]
            every[rows[held]] = scores[held]
            problem = with_nuisance(problem, every, whole.link, _FIRST_SIGMA)
            if scale.scaled:  # the losses to compare must share the new weights
                objective = problem.objective(link, _FIRST_SIGMA, rows[held])
                losses[0] = fit_line(scores[held], objective).loss
        if time.time() > deadline:
            break
    if len(losses) < 3:
        return Pilot(powers[0], family, float(sigmas[0])), problem
    power = _posterior_power(np.array(powers), np.array(losses), np.linspace(low, high, 41))
    if truncated(problem.labels) and time.time() < deadline:
        # The power alone shapes the side that was cut off, and so wide a parabola is biased.
        near = np.clip(power, low + _CLOSER, high - _CLOSER) + _CLOSER * np.arange(-1, 2)
        closer = [_cross_validate(problem, kind, rows, scale.link(p, family))[0].loss for p in near]
        grid = np.linspace(near[0] - _CLOSER, near[2] + _CLOSER, 41).clip(low, high)
        power = _posterior_power(near, np.array(closer), grid)
    sigma = np.exp(np.polyval(np.polyfit(powers, np.log(sigmas), 2), power))
    return Pilot(power, family, float(sigma)), problem


def _sample(whole: Objective, folds: Folds, size: int) -> Ints:
    """About this many rows to train on; with one held-out set, as many again from that."""
    rng = np.random.default_rng(0)
    if folds.count > 1:
        return whole.thin(size, rng)[0]
    sides = folds.training(0), folds.held(0)
    return np.sort(np.concatenate([own[whole.take(own).thin(size, rng)[0]] for own in sides]))


def _cross_validate(
    problem: Problem, kind: type[Model], rows: Ints, link: Link, deadline: float = np.inf
) -> tuple[Solution, Floats, Bools, Model]:
    """Under the problem's folds: the held-out line, the scores, which are held out, and one fit."""
    objective = problem.objective(link, _FIRST_SIGMA, rows)
    X, scores, folds = problem.X[rows], np.zeros(len(rows)), problem.folds
    held = np.zeros(len(rows), bool)
    context = Context(steps=problem.steps, sources=problem.sources)
    for fold in reversed(range(folds.count)):
        training, own = (
            np.flatnonzero(np.isin(rows, each)) for each in (folds.training(fold), folds.held(fold))
        )
        model = kind()
        model.fit(X[training], objective.take(training), replace(context, cache={}))
        scores[own], held[own] = centred_scores(model, X, own, objective)[0], True
        if time.time() > deadline and held.sum() >= _ENOUGH_ROWS:
            break
    line = fit_line(scores[held], problem.objective(link, _FIRST_SIGMA, rows[held]))
    return line, scores, held, model


def _posterior_power(powers: Floats, losses: Floats, grid: Floats) -> float:
    """The posterior mean of the power, from a parabola through three held-out losses.

    Held-out losses are noisier than a likelihood, so they count by half. Where the labels say
    little, the power stays near the middle of its range.
    """
    loss = np.polyval(np.polyfit(powers, losses - losses.min(), 2), grid) / 2
    weights = np.exp(loss.min() - loss)
    return round(float(grid @ weights / weights.sum()), 2)
