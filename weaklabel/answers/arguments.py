"""Reads the arguments that say which figures are wanted, from Python or as text."""

from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.text import names, quote
from weaklabel.base.types import Floats
from weaklabel.tables import Table


def read_levels(levels: Any) -> Floats:
    """Quantiles' levels, from numbers or from text with commas."""
    given = names(levels) if isinstance(levels, str | None) else levels
    try:
        found = np.asarray(given, float).ravel()
    except TypeError, ValueError:
        found = np.array([np.nan])
    if not ((found > 0) & (found < 1)).all():
        raise InputError(f"quantile levels must lie between 0 and 1, as in 0.1,0.9; got {levels}")
    return found


def level_name(level: float) -> str:
    """The name of a quantile's column or row, such as `q0.95`."""
    return f"q{np.format_float_positional(level)}"


def read_coverage(coverage: Any) -> float:
    """The share that an interval is to hold."""
    if not 0 < (found := _number(coverage)) < 1:
        raise InputError(f"the coverage must lie between 0 and 1, such as 0.9; got {coverage}")
    return found


def read_line(value: Any, what: str) -> float:
    """One value of the target."""
    if not np.isfinite(found := _number(value)):
        raise InputError(f"{what} must be a plain number, such as 1500.5; got {quote(value)}")
    return found


def read_limits(table: Table, above: Any) -> Floats:
    """A value of the target for each row, from one number or from a column."""
    if np.ndim(above) or (isinstance(above, str) and np.isnan(_number(above))):
        return table.numbers(above, "above")
    return np.full(len(table), read_line(above, "above"))


def _number(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError:
        return np.nan
