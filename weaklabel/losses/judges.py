"""Tells careless judges from a noisy target.

On held-out rows the two look alike. They differ where a row is judged several times: the target's
noise stays with the row, so its other labels predict it, and a judge's error does not.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel.base.types import Floats, Ints
from weaklabel.distributions.forecast import Forecast
from weaklabel.losses.ep import Messages
from weaklabel.losses.label_term import LabelTerm
from weaklabel.losses.newton import fit_line
from weaklabel.losses.objective import Objective

_INFLATIONS = (1.0, 1.04, 1.1, 1.2, 1.35, 1.55, 1.8, 2.2, 2.8, 4.0, 6.0)
_EVIDENCE = 2.0  # nats that careless judges must gain over careful ones
_MAX_LABELS = 20_000


def judge_inflation(term: LabelTerm, others: Objective, forecast: Forecast) -> Floats | None:
    """For each judge, the factor on a label's noise; None if the judges seem faultless.

    `forecast` has every row's out-of-fold score, and `others` the labels of other types.
    """
    assert term.judges is not None
    rows, judges = _neighbourhood(term), term.judges.max() + 1
    term, others, blank = term.take(rows), others.take(rows), forecast.take(rows)

    def attempt(inflation: Floats) -> tuple[float, Messages, Floats]:
        tried = term.adjusted(1.0, inflation)
        line = fit_line(blank.location, replace(others, terms=(*others.terms, tried)))
        priors = replace(
            blank, location=line.scores, scale=np.full(len(rows), line.sigma)
        ).moments()
        messages, own = tried.messages(*priors), tried.own_variance(priors[2])
        rest = sum(other.evaluate(line.scores, line.sigma).loss for other in others.terms)
        return rest + float(_predictive_loss(term, messages, own).sum()), messages, own

    best, level, found = np.inf, 1.0, None
    for inflation in _INFLATIONS:
        loss, *beliefs = attempt(np.full(term.count, inflation))
        loss += _EVIDENCE * (inflation > 1)
        if loss < best:
            best, level, found = loss, inflation, tuple[Any, ...](beliefs)
        elif loss > best + 2 * _EVIDENCE:
            break
    if level == 1 or found is None or term.judges is None:
        return None
    ratios: Floats = np.ones(judges)
    for _ in range(3 if judges > 1 else 0):
        ratios = _judge_ratios(term, found[0], found[1] / ratios[term.judges], judges)
        found = attempt(np.sqrt(1 + (level**2 - 1) * ratios[term.judges]))[1:]
    return np.sqrt(1 + (level**2 - 1) * ratios)


def _neighbourhood(term: LabelTerm) -> Ints:
    """All the rows, or a sample of them with every row that shares a label with one of those."""
    if term.count <= _MAX_LABELS:
        return np.arange(term.size)
    seeds = np.random.default_rng(0).random(term.size) < _MAX_LABELS / term.design.nnz
    return np.unique(term.rows_of(np.flatnonzero(abs(term.design) @ seeds)))


def _predictive_loss(term: LabelTerm, messages: Messages, own: Floats) -> Floats:
    """Each label's loss given all the others, if its own error has this variance."""
    return term.predictive(messages.mean, messages.variance, own)[0] * term.label_weights()


def _judge_ratios(term: LabelTerm, messages: Messages, own: Floats, judges: int) -> Floats:
    """Each judge's error variance over the usual one, by empirical Bayes.

    The prior over a grid of ratios is learnt from all the judges, so one with few labels stays
    near the crowd.
    """
    assert term.judges is not None
    grid = 2.0 ** np.arange(-8.5, 9, 1.5)
    losses = [
        np.bincount(term.judges, _predictive_loss(term, messages, r * own), judges) for r in grid
    ]
    likelihood = np.exp(np.min(losses, axis=0) - losses).T
    prior = start = np.exp(-(np.log(grid) ** 2) / 8) / np.exp(-(np.log(grid) ** 2) / 8).sum()
    for _ in range(30):
        posterior = likelihood * prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        prior = (posterior.sum(axis=0) + 3 * start) / (judges + 3)
    ratios: Floats = (posterior @ grid**-0.5) ** -2.0
    return ratios
