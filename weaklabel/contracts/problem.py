"""The learning problem as workers see it: features, labels and folds, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from weaklabel.base.types import Floats, Ints, Matrix, State
from weaklabel.contracts.folds import Folds
from weaklabel.contracts.model import Shape
from weaklabel.contracts.scale import Scale
from weaklabel.contracts.supervision import Supervision
from weaklabel.distributions.link import UNBOUNDED, Link
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import Term


@dataclass(frozen=True)
class Problem:
    """Everything that a trial needs.

    Attributes
    ----------
    X : the encoded features.
    labels : each label type in use, by name.
    learnt : each label type's nuisance parameters.
    shares : where labels share rows, the worth of one as a share of an independent label's.
    """

    X: Matrix
    labels: Mapping[str, Supervision]
    scale: Scale
    folds: Folds
    steps: int = 1
    sources: Ints | None = None
    learnt: Mapping[str, State] = field(default_factory=dict)
    shares: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.X, self.steps)

    @cached_property
    def row_bounds(self) -> tuple[Floats, Floats] | None:
        """The bounds that the labels put on each row's own value, if they put any."""
        return row_bounds(self.labels)

    def term(self, name: str, link: Link, rows: Ints | None = None) -> Term | None:
        """One label type's term, over these rows or all, with its weights and what was learnt."""
        labels, weights = self.labels[name], self.scale.weights
        if (term := labels.term(link) if rows is None else labels.term_of(link, rows)) is None:
            return None
        term = labels.adjust(term, self.learnt.get(name, {}), link)
        if (share := self.shares.get(name, 1.0) * self.scale.effective_share) != 1:
            weights = share * (np.ones(self.X.shape[0]) if weights is None else weights)
        if weights is None:
            return term
        return term.weighted(weights if rows is None else weights[rows])

    def terms(self, link: Link, rows: Ints | None = None) -> dict[str, Term]:
        """The terms of the label types that have one."""
        return {
            name: term for name in self.labels if (term := self.term(name, link, rows)) is not None
        }

    def objective(self, link: Link, sigma: float = 1.0, rows: Ints | None = None) -> Objective:
        """The likelihood of all the labels, or of those on some rows."""
        terms, scale = tuple(self.terms(link, rows).values()), self.scale
        return Objective(
            terms,
            self.X.shape[0] if rows is None else len(rows),
            link,
            sigma,
            scale.scaled,
            scale.levelled,
        )

    def regularised(self, objective: Objective, params: Mapping[str, Any]) -> Objective:
        """The objective to train on, given a trial's parameters named `<label type>.<name>`."""
        for name, labels in self.labels.items():
            own = {
                key: params.get(f"{name}.{key}", value) for key, value in labels.defaults.items()
            }
            objective = labels.regularise(objective, own)
        return objective


def row_bounds(labels: Mapping[str, Supervision]) -> tuple[Floats, Floats] | None:
    """The bounds that all these labels put on each row's own value, if they put any."""
    if not (bounds := [rows for each in labels.values() if (rows := each.extent().rows)]):
        return None
    lower, upper = zip(*bounds, strict=True)
    return np.max(lower, axis=0), np.min(upper, axis=0)


def truncated(labels: Mapping[str, Supervision]) -> bool:
    """Whether some rows never entered the table because of their values."""
    return any(each.extent().observed != UNBOUNDED for each in labels.values())
