"""A table as it was read, and the learning problem that it makes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from weaklabel.base.types import Bools, Floats, Ints, Matrix
from weaklabel.contracts.folds import Folds
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.scale import Scale
from weaklabel.contracts.supervision import Supervision
from weaklabel.dataset.conflicts import check_marginals
from weaklabel.dataset.leakage import check_leaks
from weaklabel.dataset.splitting import (
    CROSS_VALIDATION_ROWS,
    forward_folds,
    shuffled_folds,
)
from weaklabel.dataset.subjects import find_subjects
from weaklabel.dataset.units import find_scale, parse_bounds, parse_power
from weaklabel.features.feature_map import FeatureMap
from weaklabel.losses.terms import Term
from weaklabel.tables.table import Table


@dataclass
class Dataset:
    """A table as it was read.

    Attributes
    ----------
    keywords : the data keywords that were given.
    terms : the terms of the label types that have one, on the target's own scale.
    weights : sampling weights with a mean of 1, times any `counts` of identical rows.
    origin : where counted rows were written out as copies, the input row of each.
    """

    table: Table
    features: FeatureMap
    X: Matrix
    labels: dict[str, Supervision]
    terms: dict[str, Term]
    weights: Floats | None
    keywords: Mapping[str, Any]
    counts: Floats | None = None
    origin: Ints | None = None

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the input was read."""
        return [*self.features.notes, *(n for each in self.labels.values() for n in each.notes)]

    def labelled(self) -> Bools:
        """Which rows some label involves."""
        marked = np.zeros(len(self.table), bool)
        for term in self.terms.values():
            rows = term.rows_of(np.flatnonzero(term.label_weights()))
            marked[rows if len(rows) else slice(None)] = True
        return marked

    def scale(self) -> Scale:
        """The target's scale. Raises `InputError` if the labels cannot give one."""
        trained = [each.extent() for name, each in self.labels.items() if name in self.terms]
        others = [each.extent() for name, each in self.labels.items() if name not in self.terms]
        bounds, power = self.keywords.get("bounds"), self.keywords.get("transform")
        scale = find_scale(trained, others, parse_bounds(bounds), parse_power(power), self.weights)
        return replace(scale, counts=self.counts)

    def problem(self, seed: int, cross_validation_rows: int = CROSS_VALIDATION_ROWS) -> Problem:
        """The learning problem. Raises `InputError` if it would give a useless model."""
        scale, features = self.scale(), self.features
        self.check_features()
        sources = np.unique(features.sources, return_inverse=True)[1]
        folds = self._folds(seed, cross_validation_rows, sources)
        return Problem(self.X, self.labels, scale, folds, features.steps, sources)

    def check_features(self) -> None:
        """Refuse a feature that restates the label, and labels that rule one another out."""
        check_leaks(self.table, self.features, self.labels, self.keywords)
        check_marginals(self.labels, self.weights)
        for name, labels in self.labels.items():
            labels.check({k: v for k, v in self.labels.items() if k != name}, self.table)

    def _folds(self, seed: int, most_rows: int, sources: Ints) -> Folds:
        if (times := self.features.times(self.table)) is not None:
            clock = self.features.clock(self.table)
            clock = times.astype(float) if clock is None else clock
            return forward_folds(self.labelled(), times, clock, self.features.steps - 1, most_rows)
        groups = self.groups()
        plain = groups is None and self.origin is None and self.features.steps == 1
        subjects = find_subjects(self.X, sources) if plain else None
        return shuffled_folds(self.labelled(), seed, most_rows, groups, subjects)

    def groups(self) -> Ints | None:
        """Rows that must share a fold: the user's groups, joined with those of the labels."""
        groupings = [each.groups for each in self.labels.values() if each.groups is not None]
        if "group" in self.keywords:
            groupings.append(self.table.codes(self.keywords["group"], "group"))
        if not groupings:
            return None

        size, links = len(self.table), []
        for codes in groupings:
            rows = np.flatnonzero(codes >= 0)
            _, first, member = np.unique(codes[rows], return_index=True, return_inverse=True)
            links.append([rows, rows[first][member]])
        ends = np.concatenate(links, axis=1)
        graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(size, size))
        groups: Ints = connected_components(graph, directed=False)[1]
        return groups
