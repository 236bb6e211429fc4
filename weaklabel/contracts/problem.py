"""The learning problem as workers see it: features, labels and folds, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.contracts.folds import Folds
from weaklabel.contracts.model import Shape
from weaklabel.contracts.scale import Scale
from weaklabel.contracts.supervision import Supervision
from weaklabel.distributions.link import Link
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import LabelTerm, Term


@dataclass(frozen=True)
class Problem:
    """Everything that a trial needs.

    Attributes
    ----------
    X : the encoded features.
    labels : each label type in use, by name.
    adjustments : for some label types, a factor on their weights and an inflation of each label's
        noise, as learnt by the pilot fit.
    """

    X: Matrix
    labels: Mapping[str, Supervision]
    scale: Scale
    folds: Folds
    steps: int = 1
    sources: Ints | None = None
    adjustments: Mapping[str, tuple[float, Floats | None]] = field(default_factory=dict)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.X, self.steps)

    def term(self, name: str, link: Link) -> Term | None:
        """One label type's term, with the rows' weights and the pilot's adjustments."""
        term = weighted(self.labels[name].term(link), self.scale.weights)
        if name in self.adjustments and isinstance(term, LabelTerm):
            return term.adjusted(*self.adjustments[name])
        return term

    def terms(self, link: Link) -> dict[str, Term]:
        """The terms of the label types that have one."""
        return {name: term for name in self.labels if (term := self.term(name, link)) is not None}

    def objective(self, link: Link, sigma: float = 1.0) -> Objective:
        """The likelihood of all the labels."""
        terms, scale = tuple(self.terms(link).values()), self.scale
        return Objective(terms, self.X.shape[0], link, sigma, scale.scaled, scale.levelled)

    def regularised(self, objective: Objective, params: Mapping[str, Any]) -> Objective:
        """The objective to train on, given a trial's parameters named `<label type>.<name>`."""
        for name, labels in self.labels.items():
            own = {
                key: params.get(f"{name}.{key}", value) for key, value in labels.defaults.items()
            }
            objective = labels.regularise(objective, own)
        return objective


def weighted(term: Term | None, weights: Floats | None) -> Term | None:
    """Give each label the geometric mean of its rows' weights."""
    if weights is None or not isinstance(term, LabelTerm):
        return term
    if term.design is None:
        return term.adjusted(weights[term.rows], None)
    pattern = (term.design != 0).astype(float)
    with np.errstate(divide="ignore"):
        return term.adjusted(np.exp(pattern @ np.log(weights) / pattern.sum(axis=1).clip(1)), None)
