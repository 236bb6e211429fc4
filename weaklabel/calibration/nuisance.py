"""Has each label type learn its own parameters, and finds how far labels repeat one another."""

from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.losses.newton import fit_line
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import Term

_MOST_ENTRIES = 40_000


def with_nuisance(problem: Problem, scores: Floats, link: Link, sigma: float) -> Problem:
    """The problem, with what out-of-fold `scores` for every row teach about its labels."""
    link, problem = replace(link, noise="normal"), replace(problem, learnt={}, shares={})
    forecast = Forecast(scores, np.full(len(scores), sigma), link, problem.row_bounds)
    for name in problem.terms(link):
        terms, whole = problem.terms(link), problem.objective(link, sigma)
        term = terms.pop(name)
        learnt = problem.labels[name].learn(
            term, replace(whole, terms=tuple(terms.values())), forecast
        )
        problem = replace(problem, learnt={**problem.learnt, name: learnt})
        term = problem.labels[name].adjust(term, learnt, link)
        if (share := _independent_share(term, scores, sigma)) < 1:
            problem = replace(problem, shares={**problem.shares, name: share})
    return problem


def _independent_share(term: Term, scores: Floats, sigma: float) -> float:
    """The worth of a label, as a share of an independent one's.

    A row's own noise pushes all its labels the same way, so a sum of their losses counts it many
    times. The rows' gradients then vary more than those of independent labels would, by the
    design effect. Dividing by it keeps priors and evidence in proportion.
    """
    label, row = term.entries()
    if np.bincount(row).max(initial=0) < 2:
        return 1.0
    seeds = np.random.default_rng(0).random(len(scores)) < _MOST_ENTRIES / len(row)
    seeds[row[0]] = True
    rows, term = term.apart(np.unique(label[seeds[row]]))
    line = fit_line(scores[rows], Objective((term,), len(rows), sigma=sigma, scaled=False))
    slopes = term.evaluate(line.scores, sigma).gradient * seeds[rows]
    weights = term.label_weights()[term.entries()[0]].clip(1e-300)  # each counts that many times
    apart, together = np.sum(slopes**2 / weights), np.sum(np.bincount(rows, slopes) ** 2)
    return float(apart / together) if together > apart else 1.0
