"""Reads a table, its labels and its features, and checks that they make a problem."""

from collections.abc import Mapping
from functools import partial
from typing import Any, cast

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.text import did_you_mean, listing, names
from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.contracts.supervision import Supervision
from weaklabel.dataset.counts import copies, read_counts
from weaklabel.dataset.dataset import Dataset
from weaklabel.dataset.leakage import limit_columns
from weaklabel.distributions.link import Link
from weaklabel.features.feature_map import FeatureMap
from weaklabel.registry.keywords import DATA_KEYWORDS, Keyword
from weaklabel.registry.manager import Registry
from weaklabel.tables import Table, as_table


def read_dataset(
    data: Any,
    registry: Registry,
    keywords: Mapping[str, Any],
    *,
    need_labels: bool = True,
    spread: bool = True,
) -> Dataset:
    """Read `data` as the data keywords say. A table with no label is refused if `need_labels`.

    With `spread`, counted rows are written out as copies, which folds need.
    """
    plugged = registry.keywords("supervision") | registry.keywords("encoder")
    keywords = given_keywords(keywords, [*DATA_KEYWORDS, *plugged])
    data = _items(registry, keywords) if data is None else data
    table = as_table(data, encoding=keywords.get("encoding"))
    if "id" in keywords:
        table.identify(keywords["id"])
    counts, origin = None, None
    if "count" in keywords:
        counts = read_counts(table, keywords["count"])
        if spread:
            origin, counts = copies(counts)
            table, keywords = (
                table.take(origin),
                _repeated(keywords, DATA_KEYWORDS | plugged, origin),
            )
    wanted = need_labels or keywords.keys() & registry.keywords("supervision").keys()
    labels = read_labels(table, registry, keywords) if wanted else {}
    weights = read_weights(table, keywords.get("weight"))
    if counts is not None:
        weights = (
            counts if weights is None else counts * weights / np.average(weights, weights=counts)
        )
    terms = {name: each.term(Link()) for name, each in labels.items()}
    if weights is not None:
        terms = {name: term and term.weighted(weights) for name, term in terms.items()}
    if need_labels and all(term is not None and not term.weight for term in terms.values()):
        raise InputError(f"no row of {table.name} has a label")
    labels = {name: labels[name] for name, term in terms.items() if term is None or term.weight}
    named = [keywords.get("weight"), keywords.get("count")]
    for name, word in registry.keywords("supervision").items():
        if word.kind in ("column", "columns") and name in keywords:
            named += names(keywords[name]) if word.kind == "columns" else [keywords[name]]
    encoders: list[Any] = [
        (record, own)
        for record in registry.records("encoder")
        if (own := {w.name: keywords[w.name] for w in record.keywords if w.name in keywords})
    ]
    features, X = _fit_features(table, labels, keywords, named, encoders)
    used = {name: term for name, term in terms.items() if term is not None and term.weight}
    return Dataset(table, features, X, labels, used, weights, keywords, counts, origin)


def _fit_features(
    table: Table,
    labels: Mapping[str, Supervision],
    keywords: Mapping[str, Any],
    named: list[Any],
    encoders: list[Any],
) -> tuple[FeatureMap, Matrix]:
    """The features, which are never the columns that options name, nor a yes/no question's bid."""
    own = ("features", "drop", "order", "window", "group")
    fit = partial(
        FeatureMap.fit, table, encoders=encoders, **{k: keywords[k] for k in own if k in keywords}
    )
    named = [name for name in named if isinstance(name, str)]
    features, X = fit(exclude=named)
    thresholds, limits = limit_columns(table, features, labels, keywords)
    if thresholds:
        features, X = fit(exclude=named + thresholds)
        features.notes.append(
            f"Left out {listing(thresholds)}: every label only says on which side of it the target "
            "lies, so as a feature it would hide the scale."
        )
    if limits:
        features.notes.append(
            f"Kept {listing(limits)} as a feature, though the censored rows stop at it. That is "
            "right if it is known beforehand, as a stock is; otherwise use --drop."
        )
    return features, X


def _repeated(
    keywords: Mapping[str, Any], words: Mapping[str, Keyword], origin: Ints
) -> dict[str, Any]:
    """The keywords for copies of the rows."""
    found = dict(keywords)
    for name, value in keywords.items():
        if words[name].kind == "table":
            raise InputError(f"{words[name].flag} names single rows, so it cannot go with --count")
        if words[name].kind == "column" and np.ndim(value) == 1 and len(value) == origin[-1] + 1:
            found[name] = np.asarray(value)[origin]
    return found


def _items(registry: Registry, keywords: Mapping[str, Any]) -> Table:
    """The rows that the labels themselves name."""
    for record in registry.records("supervision"):
        asked = any(word.name in keywords for word in record.keywords)
        if asked and (table := record.load().items(**keywords)) is not None:
            return cast(Table, table)
    raise InputError("no table was given. Name the file that holds the rows")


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
