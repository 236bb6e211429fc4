"""Time series: each row's place in time, and the rows that it sees."""

from typing import Any

import numpy as np
lazy from scipy import sparse

from weaklabel.base.errors import InputError
from weaklabel.base.types import Ints, Matrix
from weaklabel.tables import Column
from weaklabel.tables.files.limits import MAX_CELLS


def check_window(window: Any, order: Any, group: Any) -> int:
    """The number of steps that the options ask for."""
    if window is None:
        return 1
    if not str(window).isdecimal() or int(window) < 1:
        raise InputError(f"--window is a number of rows, 1 or more, not {window}.")
    if order is None:
        raise InputError("--window needs --order, the column that puts the rows in time.")
    if int(window) > 1 and not (isinstance(order, str) and isinstance(group, str | None)):
        raise InputError(
            "With a window, order and group must be the names of columns, so that prediction "
            "can build the same windows."
        )
    return int(window)


def time_values(column: Column, day_first: bool | None) -> tuple[Any, bool | None]:
    """Each row's time as a number, and whether dates had the day first."""
    if column.kind in "iu":
        times = column.values  # nanoseconds would lose their order as floats
    elif column.holds_dates():
        times, day_first = column.dates(day_first)
    else:
        times, stray = column.try_numbers()
        column.refuse_any(stray, "is neither a number nor a date, so it cannot order the rows.")
    column.refuse_any(np.isnan(times), "does not say when the row is. Fill it in, or drop the row.")
    return times, day_first


def time_ranks(column: Column, day_first: bool | None) -> tuple[Ints, bool | None]:
    """Each row's dense rank in time, and whether dates had the day first."""
    times, day_first = time_values(column, day_first)
    return np.unique(times, return_inverse=True)[1], day_first


def window_rows(times: Ints, groups: Ints, steps: int) -> Ints:
    """The rows that each row sees, oldest first: (rows, steps). A group's first row pads."""
    order = np.lexsort((times, groups))
    place = np.arange(len(order))
    starts = np.r_[True, np.diff(groups[order]) != 0]
    first = np.maximum.accumulate(np.where(starts, place, 0))
    seen = np.empty((len(order), steps), dtype=np.intp)
    seen[order] = order[np.maximum(place[:, None] + np.arange(1 - steps, 1), first[:, None])]
    return seen


def check_size(matrix: Matrix, steps: int) -> None:
    """Refuse windows that would not fit in memory, before any are built."""
    if steps * max(matrix.size, matrix.shape[0]) > 5 * MAX_CELLS:
        raise InputError(
            f"A window of {steps:,} rows makes more than {5 * MAX_CELLS:,} values. "
            "Use a shorter window or fewer features."
        )


def flatten(matrix: Matrix, seen: Ints) -> Matrix:
    """Lay each row's window out step by step: (rows, steps * channels)."""
    if isinstance(matrix, np.ndarray):
        return matrix[seen].reshape(len(seen), seen.shape[1] * matrix.shape[1])

    return sparse.csr_array(sparse.hstack([matrix[rows] for rows in seen.T], format="csr"))
