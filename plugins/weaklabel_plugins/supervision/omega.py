"""The quantile regulariser Ω of Nambu, Kohjima and Yamamoto, as a term of the objective."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from weaklabel import Evaluation, Floats, Ints, LabelTerm, Objective, Power, Term

#: The δ of the bounding curvature 1 / max(distance, δ), for scores with a spread of about 1.
_DELTA = 0.05


class Omega(Term):
    """λ·Ω/n_b for each unit of the labels' weight, as the other terms are sums and not means.

    The n_b scores are those of the labels' rows, with repeats: both members of every pair. The
    i-th smallest belongs between the two known quantiles whose levels enclose i/(n_b + 1), and Ω
    sums the distances from those intervals.

    Parameters
    ----------
    levels : the quantiles' levels, rising.
    edges : on the scores' scale, the lower bound, the quantiles and the upper bound.
    strength : λ.
    labels : the terms whose rows are sorted.
    """

    def __init__(
        self, levels: Floats, edges: Floats, strength: float, labels: Sequence[Term]
    ) -> None:
        self.levels, self.edges, self.strength, self.labels = levels, edges, strength, labels
        self.members = np.concatenate([term.rows_of(np.arange(term.count)) for term in labels])
        self.total = strength * sum(term.weight for term in labels)

    def evaluate(self, scores: Floats, sigma: float | Floats) -> Evaluation:
        rows = self.members[np.argsort(scores[self.members], kind="stable")]
        # This is t = ⌊m·i/(n_b + 1)⌋ for levels t/m. The nudge keeps rounding out of it.
        places = np.arange(1, len(rows) + 1) / (len(rows) + 1) + 1e-12
        t = np.searchsorted(self.levels, places)
        below, above = self.edges[t] - scores[rows], scores[rows] - self.edges[t + 1]
        outside = np.maximum(below, above)  # inside, minus the distance to the nearer end
        unit = self.total / max(len(rows), 1)
        slope = (above > 0) * unit - (below > 0) * unit
        # Ω has no curvature of its own. With this one, a lone score's Newton step ends at the edge.
        bend = unit / np.maximum(np.abs(outside), _DELTA)
        return Evaluation(
            unit * float(np.maximum(outside, 0).sum()),
            np.bincount(rows, slope, len(scores)).astype(float),
            np.bincount(rows, bend, len(scores)).astype(float),
        )

    def take(self, rows: Ints) -> Self:
        labels = [term.take(rows) for term in self.labels]
        return type(self)(self.levels, self.edges, self.strength, labels)

    def batch(self, labels: Ints, first: int, size: int, share: float) -> Self:
        term = copy.copy(self)
        term.members, term.total = np.arange(size), self.total * share
        return term


def with_omega(
    objective: Objective, levels: Floats, values: Floats, strength: float, raw: bool = False
) -> Objective:
    """Add Ω to an objective. Its link's bounds are the outer quantiles q₀ and q_m.

    Where the labels give only an order, the result is the paper's loss: a pair costs
    −log Φ(f⁺ − f⁻), and the scores are the target itself. Where they have units, Ω joins them on
    their own scale.

    Parameters
    ----------
    levels, values : the known quantiles.
    strength : λ.
    raw : keep the target's own units, as the paper does, and do not standardise it.
    """
    link = objective.link
    edges = np.concatenate([link.bounds[:1], values, link.bounds[1:]])
    if not (objective.levelled or objective.scaled):
        transform = Power() if raw else _standardising(levels, edges)
        objective = replace(
            objective,
            terms=tuple(_with_plain_noise(term) for term in objective.terms),
            link=replace(link, transform=transform),
            sigma=1.0 if link.noise == "extreme" else np.sqrt(0.5),  # a difference's scale is 1
            levelled=True,
        )
    latent = np.where(np.isfinite(edges), objective.link.transform.forward(edges), edges)
    omega = Omega(levels, latent, strength, objective.terms)
    return replace(objective, terms=(*objective.terms, omega))


def _with_plain_noise(term: Term) -> Term:
    return term.adjusted(1.0, None) if isinstance(term, LabelTerm) else term


def _standardising(levels: Floats, edges: Floats) -> Power:
    """Divide by the s.d. of a normal distribution with the same outer quantiles."""
    values = edges[1:-1]
    if np.ptp(values):
        spread = np.ptp(values) / np.ptp(ndtri(levels))
    else:  # one value has a scale only beside a bound
        spread = np.std(np.unique(edges[np.isfinite(edges)]))
    return Power(origin=float(np.median(values)), unit=float(spread))
