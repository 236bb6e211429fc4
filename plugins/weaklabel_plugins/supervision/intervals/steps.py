"""Targets that move in steps, as counts do."""

from contextlib import suppress
from typing import Any

import numpy as np

from weaklabel import Floats, InputError
from weaklabel.cells import quote
from weaklabel_plugins.supervision.intervals.reading.forms import Bounds

#: Over a wider range than this many steps, a density is as good as a probability for each value.
_MOST_STEPS = 100


def read_step(given: Any, lower: Floats, upper: Floats) -> float:
    """The step that was given, or 1 for counts, or else 0."""
    if given is None:
        return 1.0 if _are_counts(lower, upper) else 0.0
    step = read_number(given, "--step")
    if step < 0:
        raise InputError(f"--step must be 0 or more; got {given}")
    exact = lower[lower == upper]
    if step and len(off := exact[~np.isclose(exact / step, np.round(exact / step))]):
        raise InputError(f"the value {off[0]:.15g} is not a multiple of --step {step:g}")
    return step


def read_number(given: Any, flag: str) -> float:
    """An option's value as a finite number."""
    with suppress(TypeError, ValueError):
        if np.isfinite(number := float(given)):
            return number
    raise InputError(f"{flag} must be a number; got {quote(given)}")


def _are_counts(lower: Floats, upper: Floats) -> bool:
    """Whole numbers from 0 up, whose exact values repeat and leave few gaps."""
    exact = lower[lower == upper]
    if not len(exact) or exact.min() < 0 or (exact[:100] % 1).any():
        return False
    if ((upper <= 0) & (lower < 0)).any():  # "0 or less" speaks of values that no count can take
        return False
    if any((side[np.isfinite(side)] % 1).any() for side in (lower, upper)):
        return False
    values = np.unique(exact[exact <= np.quantile(exact, 0.9, method="higher")])
    span = values[-1] - values[0] + 1
    return bool(1 < span <= _MOST_STEPS and len(values) >= 0.75 * span and len(exact) >= 3 * span)


def inclusive(read: Bounds, step: float) -> tuple[Floats, Floats]:
    """The least and greatest multiples of the step that each label allows."""
    lower, upper = read.lower / step, read.upper / step
    ranges = np.isfinite(lower) & np.isfinite(upper) & (lower < upper)
    # Brackets that share an edge, as 0-2 and 2-5 do, hold it once: in the upper one.
    shared = (lower < upper) & np.isin(upper, lower[lower < upper]) & ranges.any()
    shared &= not read.strict_lower.any()
    first = np.where(read.strict_lower, np.floor(lower + 1e-9) + 1, np.ceil(lower - 1e-9))
    last = np.where(read.strict_upper | shared, np.ceil(upper - 1e-9) - 1, np.floor(upper + 1e-9))
    if (empty := first > last).any():
        row = int(empty.argmax())
        raise InputError(
            f"no multiple of {step:g} lies between {read.lower[row]:.15g} and "
            f"{read.upper[row]:.15g}. For a continuous target, give --step 0"
        )
    return first * step, last * step
