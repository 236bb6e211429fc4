"""The findings that lead the report: the target's figures, overall and by group.

They come from the method of `stats`, with the fit's scores as its one feature.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from weaklabel.answers.population.estimates import Estimator
from weaklabel.answers.population.figures import Figures
from weaklabel.answers.population.groups import read_groups
from weaklabel.answers.posterior.beliefs import (
    Coupled,
    Posterior,
    Quick,
    about_single_rows,
)
from weaklabel.answers.posterior.design import Design
from weaklabel.answers.posterior.sample import Sample
from weaklabel.base.types import Floats
from weaklabel.contracts.problem import truncated
from weaklabel.fitted.model import Fitted
from weaklabel.fitted.rows import Training
from weaklabel.report.checks import sample

MOST_ROWS = 10_000
_MOST_COLUMNS, _MOST_LEVELS, _DRAWS, _COVERAGE = 2, 12, 60, 0.95


class Overview:
    """The figures of the training rows' population. `ranked` lists the inputs that matter most."""

    def __init__(self, fitted: Fitted, training: Training, ranked: list[str]) -> None:
        self.training, scale, size = training, training.problem.scale, len(training.forecast)
        self.rows = rows = sample(
            np.ones(size, bool) if scale.weights is None else scale.weights > 0, MOST_ROWS
        )
        self.thinned = len(rows) == MOST_ROWS < size
        parts: list[Any] = [scale.weights, scale.counts, training.clusters]
        weights, counts, clusters = (None if each is None else each[rows] for each in parts)
        self.sample = Sample.of(len(rows), weights, counts, clusters)
        self.weighted = not np.allclose(self.sample.weights, self.sample.counts)
        self.modelled = truncated(training.problem.labels)
        kinds = {each["name"]: each["kind"] for each in fitted.features.readings}
        names = [name for name in ranked if kinds[name] in ("category", "flag")]
        table = training.table.take(rows) if names and training.table.array is None else None
        found = {name: read_groups(table, [name], self.sample.weights) for name in names if table}
        few = [name for name, each in found.items() if 1 < len(each.keys[name]) <= _MOST_LEVELS]
        self.groupings = {name: found[name] for name in few[:_MOST_COLUMNS]}

    @cached_property
    def figures(self) -> pd.DataFrame:
        """As `stats` gives them, with the 10% and 90% points."""
        gini = self.training.problem.scale.edges[0] >= 0
        return self._table(self.sample, Figures([0.1, 0.9], gini=gini)).drop(columns="group")

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        """For a few columns: the same for each `value`, with its `share` of the rows."""
        found = {}
        for name, groups in self.groupings.items():
            own = self.sample.by(groups.codes)
            table, shares = self._table(own, Figures()), own.total(own.weights) / own.weights.sum()
            at = table.pop("group").to_numpy()
            found[name] = pd.DataFrame(
                {"value": groups.keys[name][at], "share": shares[at], **table}
            )
        return found

    def shares(self, edges: Floats) -> Floats:
        """The share of the rows below the first edge, between each two, and from the last up."""
        estimators = (
            Estimator(self._posterior, self.sample, Figures(below=e), self.modelled) for e in edges
        )
        return np.diff([0, *(each.rough()[0, -1] for each in estimators), 1]).clip(0)

    def _table(self, own: Sample, figures: Figures) -> pd.DataFrame:
        estimator = Estimator(self._posterior, own, figures, self.modelled)
        return estimator.table(_COVERAGE, np.random.default_rng(0), _DRAWS)

    @cached_property
    def _posterior(self) -> Posterior:
        training, rows, problem = self.training, self.rows, self.training.problem
        levels = [np.eye(each.codes.max() + 1)[each.codes] for each in self.groupings.values()]
        design = Design.of(
            np.hstack([np.empty((len(rows), 0)), *levels]),
            training.forecast.location[rows] if problem.X.shape[1] else None,
        )
        if not about_single_rows(problem.labels, problem.scale):
            return Coupled(training, design, rows)
        some = rows if len(rows) < len(training.forecast) else None
        return Quick(problem.labels, problem.scale, design, self.sample, rows=some)
