"""Known quantiles of the target, as a dict or as text."""

import itertools
import math
import re
from typing import Any

import numpy as np

from weaklabel import Floats, InputError
from weaklabel.cells import quote, tidy

_EXAMPLE = "Write level=value with commas between, as in 0.25=31,0.5=44,0.75=70"


def read_quantiles(value: Any) -> tuple[Floats, Floats]:
    """Read `{0.25: 31, 0.5: 44}` or `"0.25=31,0.5=44"`. A level may be written as `25%`.

    Returns
    -------
    levels : rising, and strictly between 0 and 1.
    values : in the target's units. They never fall, but may be equal.
    """
    known: dict[float, float] = {}
    for level, amount in _entries(value):
        level, amount = _level(level), _number(amount, "value")
        if known.setdefault(level, amount) != amount:
            raise InputError(
                f"The {level:g} quantile is given twice, as {known[level]:.15g} and "
                f"{amount:.15g}. Keep one."
            )
    if not known:
        raise InputError(f"No quantiles were given. {_EXAMPLE}.")
    levels = sorted(known)
    for below, above in itertools.pairwise(levels):
        if known[below] > known[above]:
            raise InputError(
                f"Quantiles cannot decrease, but {below:g}={known[below]:.15g} is above "
                f"{above:g}={known[above]:.15g}. A level is the share of rows below its value."
            )
    return np.array(levels), np.array([known[level] for level in levels])


def _entries(value: Any) -> list[tuple[Any, Any]]:
    if hasattr(value, "items"):
        return list(value.items())
    if not isinstance(value, str):
        raise InputError(
            f"quantiles must be a dict such as {{0.25: 31, 0.5: 44}}, not {quote(value)}."
        )
    entries = []
    for entry in re.split(r"[,; ]+", re.sub(r" ?[=:] ?", "=", tidy(value).strip("{} "))):
        if entry.count("=") == 1:
            level, amount = entry.split("=")
            entries.append((level, amount))
        elif entry:
            raise InputError(
                f"{quote(entry)} in the quantiles {quote(value)} is not level=value. {_EXAMPLE}, "
                "with decimal points and no thousands separators."
            )
    return entries


def _level(given: Any) -> float:
    percent = isinstance(given, str) and given.endswith("%")
    level = _number(given[:-1], "level") / 100 if percent else _number(given, "level")
    if 0 < level < 1:
        return level
    advice = f"For a percentile, write {level / 100:g} or {level:g}%."
    if not 1 < level < 100:
        advice = "For the least and greatest possible values, use --bounds."
    raise InputError(f"The quantile level {given} is not strictly between 0 and 1. {advice}")


def _number(given: Any, what: str) -> float:
    try:
        number = float(given)
    except TypeError, ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"The quantile {what} {quote(given)} is not a finite number. {_EXAMPLE}.")
    return number
