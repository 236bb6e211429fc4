"""Spotting a feature that is only the label over again."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.text import tidy
from weaklabel.base.types import Floats
from weaklabel.contracts.problem import row_bounds
from weaklabel.contracts.supervision import Supervision
from weaklabel.features.feature_map import FeatureMap
from weaklabel.tables import Column, Table

_SAMPLE = 2000
_LEAST_ROWS = 10
_LEAST_VALUES = 3


def restating_column(table: Table, candidates: Iterable[str], label: Floats) -> str | None:
    """The first column that merely restates the label, if there is one.

    A false alarm stops a sound fit, so being predictive is never enough, however perfectly. A
    column of numbers must *equal* the same bound, or the midpoint, on 99% of the rows that are
    bounded on both sides. A column of text must fix the label, and *quote* one of its bounds.
    Either needs ten rows and three different labels. Arrays, whose columns have no names and
    were put together on purpose, are not checked.

    Parameters
    ----------
    candidates : the names of the columns in use.
    label : (rows, k), such as lower and upper bounds. Rows with nothing finite are unlabelled.
    """
    label = np.asarray(label, dtype=np.float64).reshape(len(table), -1)
    rows = np.flatnonzero(np.isfinite(label).any(axis=1))
    if table.array is not None or len(rows) < _LEAST_ROWS:
        return None
    if len(rows) > _SAMPLE:
        rows = np.random.default_rng(0).choice(rows, _SAMPLE, replace=False)
    label = label[rows]
    closed = np.isfinite(label).all(axis=1)
    if label[np.isfinite(label)].min() == 0:
        # From 0 up to a bid is a "no", which is one-sided: the bid is a fair feature.
        closed &= label[:, 0] != 0
    forms = [*label[closed].T, label[closed].mean(axis=1)]
    forms = [form for form in forms if len(np.unique(form)) >= _LEAST_VALUES]
    for name in candidates:
        column = table.column(name).take(rows)
        if column.kind in "bM":
            continue
        values, stray = _numbers(column)
        if any(_equal(values[closed], form) for form in forms):
            return name
        if stray and _quotes(column, label):
            return name
    return None


def _numbers(column: Column) -> tuple[Floats, bool]:
    """The column's numbers, and whether it holds text too."""
    try:
        values, stray = column.try_numbers()
    except InputError:  # ambiguous, so compare it as text
        return np.full(len(column), np.nan), True
    return values, bool(stray.any())


def _equal(values: Floats, form: Floats) -> bool:
    same = np.abs(values - form) <= 1e-6 * np.ptp(form)
    return len(form) >= _LEAST_ROWS and bool(same.mean() >= 0.99)


def _quotes(column: Column, label: Floats) -> bool:
    texts, index = column.distinct
    first = np.unique(index, return_index=True)[1]
    own = label[first]
    fixed = (label == own[index]) | (np.isnan(label) & np.isnan(own[index]))
    if fixed.all(axis=1).mean() < 0.99 or len(np.unique(own, axis=0)) < _LEAST_VALUES:
        return False
    quoted = [_mentions(text, bounds) for text, bounds in zip(texts, own, strict=True)]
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


def check_leaks(
    table: Table,
    features: FeatureMap,
    labels: Mapping[str, Supervision],
    keywords: Mapping[str, Any],
) -> None:
    """Refuse a feature that merely restates the label, unless the user asked for it."""
    if keywords.get("features") is not None or table.array is not None:
        return
    if (sides := row_bounds(labels)) is None:
        return
    bounds = np.column_stack(sides)
    bounds[np.isinf(bounds).all(axis=1)] = np.nan
    if column := restating_column(table, features.inputs, bounds):
        raise InputError(
            f'the column "{column}" of {table.name} restates the label, so the model '
            "would look perfect and be useless on new rows. Leave it out with --drop, or "
            "list it in --features if it is really known beforehand"
        )
