"""Spotting a feature that is only the label over again.

A false alarm stops a sound fit, so being predictive is never enough. A column must follow from
the label with no noise at all, on so many rows that a merely strong feature could not.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.text import listing, quote, tidy
from weaklabel.base.types import Bools, Floats, Ints
from weaklabel.contracts.problem import row_bounds
from weaklabel.contracts.supervision import Supervision
from weaklabel.dataset import recoding
from weaklabel.features.feature_map import FeatureMap
from weaklabel.features.parts.plugged import Plugged
from weaklabel.tables import Column, Table

_SAMPLE = 2000
_LEAST_ROWS = 10
_MOST_TERMS = 100
#: Blanks in a smaller share of a column's rows cannot flatter a model, whichever rows they are.
_FEW_BLANKS = 0.06


def check_leaks(
    table: Table,
    features: FeatureMap,
    labels: Mapping[str, Supervision],
    keywords: Mapping[str, Any],
) -> None:
    """Refuse features that restate the label, unless the user asked for them."""
    if (bounds := _bounds(table, labels, keywords)) is None:
        return
    named = {table.find(k) for k in map(keywords.get, ("order", "group")) if isinstance(k, str)}
    named |= {part.name for part in features.parts if isinstance(part, Plugged)}
    found = restating_columns(table, [n for n in features.inputs if n not in named], bounds)
    if len(found) > 1:
        raise InputError(
            f"the columns {listing(found)} of {table.name} restate the label, so the model "
            "would look perfect and be useless on new rows. Leave them out with --drop, or "
            "list them in --features if they are really known beforehand"
        )
    if found:
        raise InputError(
            f"the column {quote(found[0])} of {table.name} restates the label, so the model "
            "would look perfect and be useless on new rows. Leave it out with --drop, or "
            "list it in --features if it is really known beforehand"
        )


def restating_columns(table: Table, candidates: Iterable[str], bounds: Floats) -> list[str]:
    """The columns that are the label recoded, in whole or in part.

    Parameters
    ----------
    candidates : the names of the columns in use.
    bounds : (rows, 2) lower and upper bounds. Rows with nothing finite are unlabelled.
    """
    rows, label = _sample(table, bounds)
    if len(rows) < _LEAST_ROWS:
        return []
    found: list[str] = []
    numeric: dict[str, Floats] = {}
    for name in candidates:
        if (column := table.column(name).take(rows)).kind == "M":
            continue
        values = _numbers(column)
        cells = column.codes() if values is None else values
        kept = cells >= 0 if values is None else np.isfinite(values)
        kept |= kept.mean() < 1 - _FEW_BLANKS
        if values is None:
            leaks = recoding.by_levels(cells[kept].astype(int), label.take(kept))
            leaks = leaks or _quotes(column, label)
        else:
            leaks = recoding.by_numbers(values[kept], label.take(kept))
            numeric |= {} if leaks or len(numeric) >= _MOST_TERMS else {name: values}
        found += [name] * leaks
    return found + recoding.parts_of(numeric, label)


def limit_columns(
    table: Table,
    features: FeatureMap,
    labels: Mapping[str, Supervision],
    keywords: Mapping[str, Any],
) -> tuple[list[str], list[str]]:
    """The features that hold the limit at which rows were censored, such as a stock or a bid.

    Returns those that must be left out, and those that are kept. Where some rows were measured,
    such a column is known beforehand, and the fit needs it if the limit was set with the target
    in mind. Where every label is a yes or no to it, its effect cannot be told from the scale's.
    """
    if (bounds := _bounds(table, labels, keywords)) is None:
        return [], []
    rows, label = _sample(table, bounds)
    open_ = ~label.closed
    limit = np.where(label.above, label.lower, label.upper)[open_]
    if len(limit) < _LEAST_ROWS or np.ptp(limit) == 0:
        return [], []
    found = []
    for name in features.inputs:
        column = table.column(name)
        values = None if column.kind in "bM" else _numbers(column.take(rows[open_][:200]))
        if values is not None and np.isclose(values, limit[:200], rtol=1e-9).mean() >= 0.99:
            found.append(name)
    return (found, []) if open_.all() and len(labels) == 1 else ([], found)


def _bounds(
    table: Table, labels: Mapping[str, Supervision], keywords: Mapping[str, Any]
) -> Floats | None:
    """Each row's bounds, unless the features were put together on purpose, as in an array."""
    if keywords.get("features") is not None or table.array is not None:
        return None
    return None if (sides := row_bounds(labels)) is None else np.column_stack(sides)


def _sample(table: Table, bounds: Floats) -> tuple[Ints, recoding.Label]:
    """Some of the labelled rows, with enough of each kind of label that a rare one shows."""
    finite = np.isfinite(bounds)
    kinds = finite[:, 0] + 2 * finite[:, 1].astype(np.int8)
    if (origin := table.origin.rows) is not None:
        kinds[1:][origin[1:] == origin[:-1]] = 0  # copies of a counted row are no new evidence
    random, total = np.random.default_rng(0), max(_SAMPLE, int(np.count_nonzero(kinds)))
    parts = []
    for kind in (1, 2, 3):
        own = np.flatnonzero(kinds == kind)
        parts.append(
            random.choice(own, min(len(own), max(100, _SAMPLE * len(own) // total)), False)
        )
    rows = np.sort(np.concatenate(parts))
    return rows, recoding.Label.of(bounds[rows])


def _numbers(column: Column) -> Floats | None:
    """The column's numbers, or None if it holds text."""
    try:
        values, stray = column.try_numbers()
    except InputError:  # ambiguous, so compare it as text
        return None
    return None if 2 * stray.sum() > len(stray) - np.isnan(values[~stray]).sum() else values


def _quotes(column: Column, label: recoding.Label) -> bool:
    """Whether each text has one label, and quotes one of its bounds."""
    texts, index = column.distinct
    both = np.column_stack([label.lower, label.upper])
    own = both[np.unique(index, return_index=True)[1]]
    fixed: Bools = (both == own[index]).all(axis=1)
    if fixed.mean() < 0.99 or len(np.unique(own, axis=0)) < 3:
        return False
    quoted = [_mentions(text, bounds) for text, bounds in zip(texts[:200], own, strict=False)]
    return bool(np.mean(quoted) >= 0.8)


def _mentions(text: str, bounds: Floats) -> bool:
    """Whether short text holds one of the bounds, perhaps in thousands or millions."""
    found = re.findall(r"(?<![^\W\d])(\d+(?:[.,]\d+)*) ?([kKM]?)", tidy(text))
    if len(text) > 60 or len(found) > 2:
        return False
    scale = {"k": 1e3, "K": 1e3, "M": 1e6}
    readings = [
        float(number) * factor
        for digits, _ in found
        for spelt in (digits.replace(",", ""), digits.replace(".", "").replace(",", "."), digits)
        for number in spelt.split(",")
        if number.count(".") < 2
        for factor in (1.0, scale.get(found[-1][1], 1.0))
    ]
    return bool(np.isclose(np.array(readings)[:, None], np.abs(bounds), rtol=1e-6, atol=0).any())
