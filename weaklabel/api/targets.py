"""The forms of `y` that scikit-learn and the survival libraries use, as label keywords."""

import re
from typing import Any

import numpy as np
from sklearn.utils import check_array, column_or_1d

from weaklabel.api.pair_labels import PairLabels
from weaklabel.base.errors import InputError
from weaklabel.base.text import quote

_BOUND_NAME = re.compile(
    r"(?i)(?<![a-z])(lower|upper|low|high|lo|hi|min|max|left|right|lb|ub)(?![a-z])"
)
_CENSORED_NAME = re.compile(r"(?i)(?<!un)censor")
#: A time takes more values than this, and a bracket's other bound beside 0 and 1 does not.
_FEW_VALUES = 3


def event_column(y: Any) -> int | None:
    """Which of two columns is an event flag beside a time; None if `y` is anything else."""
    names, columns = _columns(y)
    if len(columns) != 2 or any(map(_BOUND_NAME.search, names)):
        return None
    flags = [at for at, column in enumerate(columns) if column.dtype.kind == "b"]
    if not flags:
        numbers = [np.asarray(column, float) for column in columns]
        flags = [
            at
            for at, (own, other) in enumerate((numbers, numbers[::-1]))
            if set(np.unique(own[~np.isnan(own)])) in ({0, 1}, {1})
            if len(np.unique(other)) > _FEW_VALUES and not np.isinf(other).any()
            # Within 0 and 1, or in order with no 0 among the flags, they may well be bounds.
            if (numbers[0] > numbers[1]).any() or (np.nanmax(other) > 1 and (own == 0).any())
        ]
    if len(flags) != 1:
        return None
    if names and _CENSORED_NAME.search(name := names[flags[0]]):
        raise InputError(
            f"y's column {quote(name)} would be read as true where the event was observed. Say "
            "which it is: fit(X, time, censored=flag) or fit(X, time, event=flag)"
        )
    return flags[0]


def label_keywords(y: Any, event: int | None) -> dict[str, Any]:
    """The label keywords that `y` stands for, given its `event_column`."""
    if y is None:
        return {}
    if isinstance(y, PairLabels):
        if len(y.pairs["left"]):
            return {"pairs": y.pairs, **label_keywords(y.y, None)}
        if y.y is None:
            raise InputError(f"no pair has both its rows among these {len(y):,}. Use fewer folds")
        # As bounds, so that every fold is scored by its likelihood.
        return label_keywords(np.column_stack([y.y, y.y]) if y.y.ndim == 1 else y.y, None)
    if columns := _columns(y)[1]:
        y = np.column_stack(columns)
    y = check_array(y, dtype=float, ensure_2d=False, ensure_all_finite=False, input_name="y")
    if y.ndim == 2 and y.shape[1] > 2:
        raise InputError(
            "y must be (rows,) values, (rows, 2) bounds, or a time and an event flag; got the "
            f"shape {y.shape}"
        )
    if y.ndim == 1 or y.shape[1] == 1:
        return {"target": column_or_1d(y, warn=True)}
    if event is not None:
        return {"target": y[:, 1 - event], "event": y[:, event]}
    if (swapped := y[:, 0] > y[:, 1]).any():
        row = int(swapped.argmax())
        raise InputError(
            f"y's two columns were read as lower and upper bounds, but in row {row} (counting "
            f"from 0) the lower bound {y[row, 0]:g} is above the upper bound {y[row, 1]:g}. Beside "
            "a time, an event flag must be 1 where it was observed and 0 where it was censored"
        )
    return {"lower": y[:, 0], "upper": y[:, 1]}


def _columns(y: Any) -> tuple[list[str], list[np.ndarray]]:
    """The names, if it has any, and the columns of a `y` that has several."""
    if y is None or isinstance(y, PairLabels):
        return [], []
    if names := getattr(getattr(y, "dtype", None), "names", None):  # scikit-survival
        return list(names), [np.asarray(y[name]) for name in names]
    if hasattr(y, "columns"):
        return [str(name) for name in y.columns], [np.asarray(y[name]) for name in y.columns]
    if isinstance(y, tuple) and len(y) == 2 and all(np.ndim(each) == 1 for each in y):  # pycox
        return [], [np.asarray(each) for each in y]
    array = np.asarray(y)
    return [], list(array.T) if array.ndim == 2 else []
