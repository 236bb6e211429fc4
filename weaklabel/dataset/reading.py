"""Reads a table, its labels and its features, and checks that they make a problem."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from weaklabel.base.errors import InputError
from weaklabel.base.types import Bools, Floats, Ints, Matrix
from weaklabel.contracts.options import names
from weaklabel.contracts.problem import Problem, weighted
from weaklabel.contracts.scale import Scale
from weaklabel.contracts.supervision import Supervision
from weaklabel.dataset.leakage import restating_column
from weaklabel.dataset.splitting import CROSS_VALIDATION_ROWS, make_folds
from weaklabel.dataset.units import find_scale, parse_bounds, parse_power
from weaklabel.distributions.link import Link
from weaklabel.features.feature_map import FeatureMap
from weaklabel.losses.terms import LabelTerm, Term
from weaklabel.registry.manager import Registry, did_you_mean
from weaklabel.tables import Table, as_table

#: The core's own keywords about the data. Plugins declare the rest.
DATA_KEYWORDS = (
    "id",
    "features",
    "drop",
    "weight",
    "group",
    "order",
    "window",
    "bounds",
    "transform",
)


@dataclass
class Dataset:
    """A table as it was read.

    Attributes
    ----------
    keywords : the data keywords that were given.
    terms : the terms of the label types that have one, on the target's own scale.
    """

    table: Table
    features: FeatureMap
    X: Matrix
    labels: dict[str, Supervision]
    terms: dict[str, Term]
    weights: Floats | None
    keywords: Mapping[str, Any]

    @property
    def notes(self) -> list[str]:
        """What the user should know about how the input was read."""
        return [*self.features.notes, *(n for each in self.labels.values() for n in each.notes)]

    def labelled(self) -> Bools:
        """Which rows some label involves."""
        marked = np.zeros(len(self.table), bool)
        for term in self.terms.values():
            if isinstance(term, LabelTerm):
                used = (
                    np.arange(term.count) if term.weights is None else np.flatnonzero(term.weights)
                )
                marked[term.rows_of(used)] = True
            else:
                marked[:] = True
        return marked

    def scale(self) -> Scale:
        """The target's scale. Raises `InputError` if the labels cannot give one."""
        trained = [each for name, each in self.labels.items() if name in self.terms]
        others = [each for name, each in self.labels.items() if name not in self.terms]
        bounds, power = self.keywords.get("bounds"), self.keywords.get("transform")
        return find_scale(trained, others, parse_bounds(bounds), parse_power(power), self.weights)

    def problem(self, seed: int, cross_validation_rows: int = CROSS_VALIDATION_ROWS) -> Problem:
        """The learning problem. Raises `InputError` if it would give a useless model."""
        scale, features = self.scale(), self.features
        self.check_features()
        times, gap = features.times(self.table), features.steps - 1
        folds = make_folds(self.labelled(), seed, self._groups(), times, gap, cross_validation_rows)
        sources = np.unique(features.sources, return_inverse=True)[1]
        return Problem(self.X, self.labels, scale, folds, features.steps, sources)

    def check_features(self) -> None:
        """Refuse a feature that merely restates the label, unless the user asked for it."""
        if self.keywords.get("features") is not None or self.table.array is not None:
            return
        for labels in self.labels.values():
            if labels.row_bounds is None:
                continue
            bounds = np.column_stack(labels.row_bounds)
            bounds[np.isinf(bounds).all(axis=1)] = np.nan
            if column := restating_column(self.table, self.features.inputs, bounds):
                raise InputError(
                    f'the column "{column}" of {self.table.name} restates the label, so the model '
                    "would look perfect and be useless on new rows. Leave it out with --drop, or "
                    "list it in --features if it is really known beforehand"
                )

    def _groups(self) -> Ints | None:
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


def read_dataset(
    data: Any, registry: Registry, keywords: Mapping[str, Any], *, need_labels: bool = True
) -> Dataset:
    """Read `data` as the data keywords say. A table with no label is refused if `need_labels`."""
    plugged = registry.keywords("supervision") | registry.keywords("encoder")
    keywords = given_keywords(keywords, [*DATA_KEYWORDS, *plugged])
    table = as_table(data)
    if "id" in keywords:
        table.identify(keywords["id"])
    wanted = need_labels or keywords.keys() & registry.keywords("supervision").keys()
    labels = read_labels(table, registry, keywords) if wanted else {}
    weights = read_weights(table, keywords.get("weight"))
    terms = {name: weighted(each.term(Link()), weights) for name, each in labels.items()}
    if need_labels and all(term is not None and not term.weight for term in terms.values()):
        raise InputError(f"no row of {table.name} has a label")
    labels = {name: labels[name] for name, term in terms.items() if term is None or term.weight}
    named = [keywords.get("weight")]
    for name, word in registry.keywords("supervision").items():
        if word.kind in ("column", "columns") and name in keywords:
            named += names(keywords[name]) if word.kind == "columns" else [keywords[name]]
    encoders: list[Any] = [
        (record, own)
        for record in registry.records("encoder")
        if (own := {w.name: keywords[w.name] for w in record.keywords if w.name in keywords})
    ]
    features, X = FeatureMap.fit(
        table,
        exclude=[name for name in named if isinstance(name, str)],
        encoders=encoders,
        **{
            k: keywords[k]
            for k in ("features", "drop", "order", "window", "group")
            if k in keywords
        },
    )
    used = {name: term for name, term in terms.items() if term is not None and term.weight}
    return Dataset(table, features, X, labels, used, weights, keywords)


def given_keywords(keywords: Mapping[str, Any], known: list[str]) -> dict[str, Any]:
    """The keywords that have a value. An unknown one is refused."""
    for name in keywords:
        if name not in known:
            raise InputError(f'unknown keyword "{name}". {did_you_mean(name, known)}')
    return {name: value for name, value in keywords.items() if value is not None}


def read_labels(
    table: Table, registry: Registry, keywords: Mapping[str, Any]
) -> dict[str, Supervision]:
    """Each label type that one of the keywords calls for, by name."""
    labels = {}
    for record in registry.records("supervision"):
        if own := {w.name: keywords[w.name] for w in record.keywords if w.name in keywords}:
            labels[record.name] = record.load()(table, **own)
    if not labels:
        flags = ", ".join(
            f"--{name.replace('_', '-')}" for name in registry.keywords("supervision")
        )
        raise InputError(f"no labels were given. Name them with some of {flags}")
    return labels


def read_weights(table: Table, source: Any) -> Floats | None:
    """Row weights. They are relative, so the positive ones are scaled to a mean of 1."""
    if source is None:
        return None
    weights = table.numbers(source, "weight")
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        value = "blank" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise InputError(
            f"{table.where(int(bad[0]))}: the weight is {value}. Give a number, 0 or more"
        )
    if not weights.any():
        raise InputError(f"every weight in {table.name} is zero")
    return np.asarray(weights / weights[weights > 0].mean())
