"""A quick first fit that chooses the transform and finds the noise, before any trial."""

import time
from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats, Ints
from weaklabel.calibration.nuisance import with_nuisance
from weaklabel.contracts.model import Context, Model
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.trial import Pilot
from weaklabel.execution.job import centred_scores
from weaklabel.losses.newton import fit_line
from weaklabel.losses.objective import Objective

_FOLDS = 3
_FIRST_SIGMA, _LEAST_SIGMA = 0.6, 0.01


def run_pilot(
    problem: Problem, kind: type[Model], noise: str | None, deadline: float = np.inf
) -> tuple[Pilot, Problem]:
    """Choose the link by held-out likelihood. The problem comes back with its nuisance set."""
    scale, family = problem.scale, noise or "normal"
    low, high = scale.powers
    middle = (low + high) / 2
    searched = scale.power is None and scale.scaled
    powers = [middle, low, high] if searched else [middle if scale.power is None else scale.power]
    size = int(np.clip(400_000 / max(problem.X.shape[1], 1), 1500, 4000))
    whole = problem.objective(scale.link(powers[0], family), _FIRST_SIGMA)
    rows = whole.thin(size, np.random.default_rng(0))[0]
    losses, sigmas = [], []
    for power in powers:
        objective = problem.objective(scale.link(power, family), _FIRST_SIGMA).take(rows)
        scores, model = _cross_validate(problem, kind, rows, objective)
        line = fit_line(scores, objective)
        losses.append(line.loss)
        # Where σ is free to choose, it is set so that the latent values have unit variance.
        unit = 1 if scale.scaled else np.hypot(line.scores.std(), line.sigma)
        sigmas.append(max(line.sigma / unit, _LEAST_SIGMA))
        if power == powers[0]:
            every = centred_scores(model, problem.X, np.arange(whole.size), whole)[0]
            every[rows] = scores
            problem = with_nuisance(problem, every, whole.link, _FIRST_SIGMA)
            if scale.scaled:  # the losses to compare must share the new weights
                objective = problem.objective(whole.link, _FIRST_SIGMA).take(rows)
                losses[0] = fit_line(scores, objective).loss
        if time.time() > deadline:
            break
    if len(losses) < 3:
        return Pilot(powers[0], family, float(sigmas[0])), problem
    power = _posterior_power(np.array(powers), np.array(losses))
    sigma = np.exp(np.polyval(np.polyfit(powers, np.log(sigmas), 2), power))
    return Pilot(power, family, float(sigma)), problem


def _cross_validate(
    problem: Problem, kind: type[Model], rows: Ints, objective: Objective
) -> tuple[Floats, Model]:
    X, scores = problem.X[rows], np.zeros(len(rows))
    part = problem.folds.part[rows]
    fold = np.arange(len(rows)) % _FOLDS if problem.folds.count == 1 else part
    context = Context(steps=problem.steps, sources=problem.sources)
    for held in np.unique(fold):
        training = np.flatnonzero(fold != held)
        model = kind()
        model.fit(X[training], objective.take(training), replace(context, cache={}))
        own = np.flatnonzero(fold == held)
        scores[own] = centred_scores(model, X, own, objective)[0]
    return scores, model


def _posterior_power(powers: Floats, losses: Floats) -> float:
    """The posterior mean of the power, from a parabola through three held-out losses.

    Held-out losses are noisier than a likelihood, so they count by half. Where the labels say
    little, the power stays near the middle of its range.
    """
    grid = np.linspace(powers.min(), powers.max(), 41)
    loss = np.polyval(np.polyfit(powers, losses - losses.min(), 2), grid) / 2
    weights = np.exp(loss.min() - loss)
    return round(float(grid @ weights / weights.sum()), 2)
