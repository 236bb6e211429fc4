"""Tells careless judges from a noisy target.

On held-out rows the two look alike. They differ where a row is judged several times: the target's
noise stays with the row, so its other labels predict it, and a judge's error does not.
"""

from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats, Ints
from weaklabel.calibration.posterior import gaussian_priors, with_row_bounds
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.losses.ep import Messages, neighbourhood, propagate
from weaklabel.losses.newton import fit_line
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import LabelTerm

_INFLATIONS = (1.0, 1.04, 1.1, 1.2, 1.35, 1.55, 1.8, 2.2, 2.8, 4.0, 6.0)
_EVIDENCE = 2.0  # nats that careless judges must gain over careful ones
_MAX_LABELS = 20_000


def adjust_for_judges(problem: Problem, scores: Floats, link: Link, sigma: float) -> Problem:
    """Learn each judge's noise, and how far labels that share a row repeat one another.

    `scores` are out-of-fold, for every row.
    """
    link, problem = replace(link, noise="normal"), replace(problem, adjustments={})
    for name, term in problem.terms(link).items():
        if isinstance(term, LabelTerm) and term.judges is not None and term.design is not None:
            rows = neighbourhood(term, _MAX_LABELS)
            by_judge = _inflation(problem, name, rows, scores, link, sigma)
            inflation = None if by_judge is None else by_judge[term.judges]
            adjustment = (_independent_share(term.take(rows), scores[rows], sigma), inflation)
            problem = replace(problem, adjustments={**problem.adjustments, name: adjustment})
    return problem


def _independent_share(term: LabelTerm, scores: Floats, sigma: float) -> float:
    """The worth of a label, as a share of an independent one's.

    A row's own noise pushes all its labels the same way, so a sum of their losses counts it many
    times. The rows' gradients then vary more than those of independent labels would, by the
    design effect. Dividing by it keeps priors and evidence in proportion.
    """
    line = fit_line(scores, Objective((term,), term.size, sigma=sigma, scaled=False))
    slope = term.label_losses(line.scores, sigma)[1] * (1 if term.weights is None else term.weights)
    apart = float(np.sum((term.design**2).T @ slope**2))
    together = float(np.sum((term.design.T @ slope) ** 2))
    return apart / together if together > apart else 1.0


def _inflation(
    problem: Problem, name: str, rows: Ints, scores: Floats, link: Link, sigma: float
) -> Floats | None:
    """For each judge, the factor on a label's noise; None if the judges seem faultless."""
    terms = problem.terms(link)
    position, judged = list(terms).index(name), terms[name]
    assert isinstance(judged, LabelTerm)
    assert judged.judges is not None
    objective, term = problem.objective(link, sigma).take(rows), judged.take(rows)
    others = objective.terms[:position] + objective.terms[position + 1 :]
    blank = with_row_bounds(problem, Forecast(scores, scores, link)).take(rows)

    def attempt(inflation: Floats) -> tuple[float, Messages]:
        tried = term.adjusted(1.0, inflation)
        line = fit_line(scores[rows], replace(objective, terms=(*others, tried)))
        forecast = replace(blank, location=line.scores, scale=np.full(len(rows), line.sigma))
        messages = propagate(tried, *gaussian_priors(forecast))
        rest = sum(other.evaluate(line.scores, line.sigma).loss for other in others)
        return rest + float(_predictive_loss(term, messages, 1.0).sum()), messages

    best, level, found = np.inf, 1.0, None
    for inflation in _INFLATIONS:
        loss, messages = attempt(np.full(term.count, inflation))
        loss += _EVIDENCE * (inflation > 1)
        if loss < best:
            best, level, found = loss, inflation, messages
        elif loss > best + 2 * _EVIDENCE:
            break
    if level == 1 or found is None or term.judges is None:
        return None
    ratios = np.ones(judged.judges.max() + 1)
    for _ in range(3 if len(ratios) > 1 else 0):
        ratios = _judge_ratios(
            term, replace(found, own=found.own / ratios[term.judges]), len(ratios)
        )
        found = attempt(np.sqrt(1 + (level**2 - 1) * ratios[term.judges]))[1]
    return np.sqrt(1 + (level**2 - 1) * ratios)


def _predictive_loss(term: LabelTerm, messages: Messages, ratio: float) -> Floats:
    """Each label's loss given all the others, with its own error's variance times `ratio`."""
    spread = np.sqrt(messages.variance + ratio * messages.own)
    loss = term.loss(messages.mean, spread, **term.data)[0]
    return loss if term.weights is None else loss * term.weights


def _judge_ratios(term: LabelTerm, messages: Messages, judges: int) -> Floats:
    """Each judge's error variance over the usual one, by empirical Bayes.

    The prior over a grid of ratios is learnt from all the judges, so one with few labels stays
    near the crowd.
    """
    assert term.judges is not None
    grid = 2.0 ** np.arange(-8.5, 9, 1.5)
    losses = [np.bincount(term.judges, _predictive_loss(term, messages, r), judges) for r in grid]
    likelihood = np.exp(np.min(losses, axis=0) - losses).T
    prior = start = np.exp(-(np.log(grid) ** 2) / 8) / np.exp(-(np.log(grid) ** 2) / 8).sum()
    for _ in range(30):
        posterior = likelihood * prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        prior = (posterior.sum(axis=0) + 3 * start) / (judges + 3)
    ratios: Floats = (posterior @ grid**-0.5) ** -2.0
    return ratios
