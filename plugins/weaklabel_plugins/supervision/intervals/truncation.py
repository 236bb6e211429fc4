"""Rows that entered the table only because their value lay inside a window."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from weaklabel import Floats, InputError, Table


def read_window(
    table: Table, below: Any, above: Any, lower: Floats, upper: Floats
) -> tuple[Floats, Floats]:
    """Each row's window, from a column or a number for each side. A blank is an open side."""
    low, high = (
        _limit(table, below, "truncated_below", -np.inf),
        _limit(table, above, "truncated_above", np.inf),
    )
    if (outside := (upper < low) | (lower > high) | (low >= high)).any():
        row = int(outside.argmax())
        raise InputError(
            f"{table.where(row)}: the label, {lower[row]:.15g} to {upper[row]:.15g}, lies outside "
            f"the truncation limits, {low[row]:.15g} to {high[row]:.15g}, so the row could not "
            "have entered the table. Correct the label or the limit"
        )
    return low, high


def _limit(table: Table, source: Any, what: str, open_side: float) -> Floats:
    if source is None:
        return np.full(len(table), open_side)
    if np.ndim(source) == 0 and not (isinstance(source, str) and table.find(source)):
        with suppress(ValueError):
            return np.full(len(table), float(source))
    values = table.numbers(source, what)
    return np.where(np.isnan(values), open_side, values)


def truncated_loss(
    u: Floats,
    sigma: float | Floats,
    low: Floats,
    high: Floats,
    loss: Callable[..., Any],
    **label: Floats,
) -> tuple[Floats, Floats, Floats]:
    """−log P(label | the value lies between `low` and `high`)."""
    seen, window = loss(u, sigma, **label), loss(u, sigma, lower=low, upper=high)
    return seen[0] - window[0], seen[1] - window[1], np.maximum(seen[2] - window[2], 0)
