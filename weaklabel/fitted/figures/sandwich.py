"""Standard errors that hold under sampling weights and within groups."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from weaklabel.contracts.problem import Problem
from weaklabel.execution.job import checked_scores
from weaklabel.fitted.model import Member


def with_sandwich(member: Member, problem: Problem) -> Member:
    """The member, with the sandwich covariance of its coefficients if it needs one."""
    scale, folds, sigma = problem.scale, problem.folds, member.model.sigma
    groups = folds.clusters if folds.clock is None else None
    found = member.model.coefficients()
    if (scale.effective_share > 1 - 1e-9 and groups is None) or not (
        found and sigma and scale.scaled
    ):
        return member
    if (bread := found[1]) is None:
        return member
    scores, size = checked_scores(member.model, problem.X), problem.X.shape[0]
    objective, by_sigma = problem.objective(member.link, sigma), np.zeros(size)
    for term in objective.terms:
        slopes = term.jacobian(
            scores, np.full(size, sigma), np.empty((size, 0)), np.ones((size, 1)), term.count
        )
        label, row = term.entries()
        by_sigma += np.bincount(row, (slopes[:, 0] / np.bincount(label).clip(1))[label], size)
    gradient, groups = (
        objective.evaluate(scores).gradient,
        np.arange(size) if groups is None else groups,
    )
    # Each of the rows that a count stands for was sampled apart.
    apart = (
        np.ones(size)
        if scale.counts is None or folds.clusters is not None
        else scale.counts.clip(1) ** -0.5
    )
    total = sparse.csr_array((apart, (groups, np.arange(size))))
    slopes = sparse.csr_array((total * gradient) @ problem.X)
    sums = sparse.hstack([(total @ gradient)[:, None], slopes, (total @ by_sigma)[:, None]], "csr")
    count = total.shape[0]
    meat = (sums.T @ sums).toarray()[: len(bread), : len(bread)] * count / max(count - 1, 1)
    return replace(member, covariance=bread @ meat @ bread)
