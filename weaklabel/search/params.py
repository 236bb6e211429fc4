"""Reads the parameters that the user fixes, such as `--set linear.alpha=0`."""

import json
import math
import numbers
import re
from collections.abc import Mapping
from typing import Any

from weaklabel.base.errors import InputError
from weaklabel.base.text import did_you_mean
from weaklabel.contracts.model import Range


def read_params(given: Mapping[str, Any], owners: Mapping[str, Any]) -> dict[str, Any]:
    """Check names against the `defaults` of the models and label types in use, and read text.

    Text such as "0.001..10" becomes a `Range` to search.
    """
    known = {
        f"{owner}.{name}": (default, kind.space.get(name))
        for owner, kind in owners.items()
        for name, default in kind.defaults.items()
    }
    params = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(
                f'"{name}" is not a parameter of the models and labels in use. '
                f"{did_you_mean(name, known)}"
            )
        params[name] = _read(name, value, *known[name])
    return params


def _read(name: str, value: Any, default: Any, space: Any) -> Any:
    if isinstance(value, str) and not isinstance(default, str):
        value = _parse(name, value, default)
    if isinstance(space, Range) and value is not None:
        for end in (value.low, value.high) if isinstance(value, Range) else (value,):
            _check_number(name, end, space)
    if isinstance(value, Range):
        if not value.low < value.high:
            raise InputError(f"the range of {name} must rise, such as 0.001..10")
    elif isinstance(space, tuple) and isinstance(default, str) and value not in (default, *space):
        raise InputError(f'{name} cannot be "{value}". {did_you_mean(str(value), space)}')
    return value


def _parse(name: str, text: str, default: Any) -> Any:
    try:
        ends = [json.loads(re.sub(r"^\.", "0.", end.strip().lower())) for end in text.split("..")]
        if len(ends) == 1:
            return ends[0]
        low, high = ends
        return Range(low, high, high >= 10 * low > 0)
    except TypeError, ValueError:
        wanted = "true or false" if isinstance(default, bool) else "a number"
        raise InputError(f'{name} must be {wanted}, not "{text}"') from None


def _check_number(name: str, value: Any, space: Range) -> None:
    """A value may lie outside the range that is searched, but must be of its kind."""
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a number, not {value!r}")
    if space.low >= 0 > float(value):
        raise InputError(f"{name} cannot be negative; got {value}")
    if isinstance(space.low, int) and isinstance(space.high, int) and float(value) % 1:
        raise InputError(f"{name} must be a whole number; got {value}")
