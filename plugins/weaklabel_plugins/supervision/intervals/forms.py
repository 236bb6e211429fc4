"""The ways to give bounds on the target, read into one lower and one upper bound a row."""

from typing import Any, NamedTuple

import numpy as np

from weaklabel import Bools, Column, Floats, InputError, Table
from weaklabel.cells import FLAGS, fold, is_missing, is_no_answer, listing, quote
from weaklabel_plugins.supervision.intervals.text import TextError, parse_intervals

#: -1 if the target is below the value, 1 if above, and 0 if equal.
_QUALIFIERS = {
    **dict.fromkeys(("=", "==", "eq"), 0),
    **dict.fromkeys(("<", "<=", "=<", "≤", "<<", "lt", "le"), -1),
    **dict.fromkeys((">", ">=", "=>", "≥", ">>", "gt", "ge"), 1),
}
_EVENTS = FLAGS | {"observed": 1.0, "event": 1.0, "censored": 0.0}


class _Form(NamedTuple):
    name: str
    lower: Floats
    upper: Floats
    strict_lower: Bools | bool = False
    strict_upper: Bools | bool = False


class Bounds(NamedTuple):
    """Each row's bounds, and what was assumed or left unlabelled.

    An open side is infinite, and an unlabelled row is (-inf, inf).

    Attributes
    ----------
    strict_lower, strict_upper : where the bound itself is excluded, as in `<5`.
    unit : the labels' unit or currency, or "".
    name : the name of the labels' column, or "".
    """

    lower: Floats
    upper: Floats
    notes: list[str]
    strict_lower: Bools
    strict_upper: Bools
    unit: str
    name: str


def read_bounds(
    table: Table,
    *,
    lower: Any = None,
    upper: Any = None,
    interval: Any = None,
    target: Any = None,
    qualifier: Any = None,
    event: Any = None,
) -> Bounds:
    """Read every form that was given. Where several label a row, all must hold.

    Each keyword is a column's name or an array-like with one value for each row.
    """
    if target is None and (qualifier is not None or event is not None):
        given = "qualifier" if qualifier is not None else "event"
        raise InputError(f"--{given} needs --target, the column of values that it describes.")
    if qualifier is not None and event is not None:
        raise InputError("Give --qualifier or --event, not both: each says what --target means.")
    notes: list[str] = []
    forms = []
    if lower is not None or upper is not None:
        forms.append(_from_sides(table, lower, upper, notes))
    if interval is not None:
        forms.append(_from_text(table.column(interval, "interval"), notes))
    if target is not None:
        forms.append(_from_target(table, target, qualifier, event, notes))
    low, high = _intersect(table, forms)
    strict_low, strict_high = np.zeros((2, len(table)), dtype=bool)
    for form in forms:
        strict_low |= form.strict_lower & (form.lower == low) & (low < high)
        strict_high |= form.strict_upper & (form.upper == high) & (low < high)
    name = next((table.resolve(s) for s in (interval, target) if isinstance(s, str)), "")
    return Bounds(low, high, notes, strict_low, strict_high, "", name)


def _from_sides(table: Table, lower: Any, upper: Any, notes: list[str]) -> _Form:
    sides, names = [], []
    for source, what, open_side in ((lower, "lower", -np.inf), (upper, "upper", np.inf)):
        values = np.full(len(table), open_side)
        if source is not None:
            column = table.column(source, what)
            values = _numbers(column, notes)
            column.refuse_any(
                values == -open_side, f"cannot be the {what} bound. Leave an open side empty."
            )
            values = np.where(np.isnan(values), open_side, values)
            names.append(quote(column.name))
        sides.append(values)
    low, high = sides
    if (swapped := low > high).any():
        row, count = int(swapped.argmax()), int(swapped.sum())
        raise InputError(
            f"{table.where(row)}: the lower bound {low[row]:.15g} ({names[0]}) is above the upper "
            f"bound {high[row]:.15g} ({names[1]}). Swap or correct them."
            + (f" {count:,} rows have this problem." if count > 1 else "")
        )
    return _Form(" and ".join(names), low, high)


def _from_text(column: Column, notes: list[str]) -> _Form:
    texts, index = column.distinct
    try:
        bounds, assumed = parse_intervals(texts, column.origin.hint)
    except TextError as error:
        raise column.refuse(int(np.argmax(index == error.index)), str(error)) from None
    notes += assumed
    _note_refusals(column, column.matches(is_no_answer), notes)
    low, high = np.array(bounds, dtype=np.float64).T
    return _Form(quote(column.name), low[index], high[index])


def _from_target(table: Table, target: Any, qualifier: Any, event: Any, notes: list[str]) -> _Form:
    column = table.column(target, "target")
    values = _numbers(column, notes)
    column.refuse_any(np.isinf(values), "is not a finite value. Correct it, or leave it empty.")
    blank = np.isnan(values)
    side: Floats = np.zeros(len(table))
    if qualifier is not None:
        side = _qualifiers(table.column(qualifier, "qualifier"), ~blank, notes)
    elif event is not None:
        events = table.column(event, "event")
        side = 1 - events.flags(_EVENTS)
        events.refuse_any(
            np.isnan(side) & ~blank,
            "does not say whether the value was observed. Write 1 if so, and 0 if the target is "
            "at least that much.",
        )
    low = np.where(blank | (side < 0), -np.inf, values)
    return _Form(quote(column.name), low, np.where(blank | (side > 0), np.inf, values))


def _qualifiers(column: Column, valued: Bools, notes: list[str]) -> Floats:
    texts, index = column.distinct
    signs = [fold(text).strip("'\"").replace(" ", "") for text in texts]  # ChEMBL writes '<'
    side: Floats = np.array([_QUALIFIERS.get(sign, np.nan) for sign in signs])[index]
    blank = column.matches(is_missing)
    column.refuse_any(
        np.isnan(side) & ~blank & valued, "is not a qualifier. Use =, <, <=, > or >=."
    )
    if count := np.count_nonzero(blank & valued):
        notes.append(f"Values with no {quote(column.name)} were taken as exact ({count:,} rows).")
    return np.nan_to_num(side)


def _numbers(column: Column, notes: list[str]) -> Floats:
    values, stray = column.try_numbers()
    if stray.any():
        refusals = column.matches(is_no_answer)
        column.refuse_any(
            stray & ~refusals,
            "is not a number. Correct it or leave the cell empty; for text such as <5 or 10-20, "
            "use --interval.",
        )
        _note_refusals(column, refusals, notes)
    return values


def _note_refusals(column: Column, refusals: Bools, notes: list[str]) -> None:
    if count := np.count_nonzero(refusals):
        texts, index = column.distinct
        found = listing([texts[at] for at in np.unique(index[refusals])], 5)
        rows = "1 row has" if count == 1 else f"{count:,} rows have"
        notes.append(f"{rows} no label in {quote(column.name)}: {found}.")


def _intersect(table: Table, forms: list[_Form]) -> tuple[Floats, Floats]:
    low, high = np.full(len(table), -np.inf), np.full(len(table), np.inf)
    for form in forms:
        low, high = np.maximum(low, form.lower), np.minimum(high, form.upper)
    if (empty := low > high).any():
        row = int(empty.argmax())
        said = "; ".join(f"{f.lower[row]:.15g} to {f.upper[row]:.15g} in {f.name}" for f in forms)
        raise InputError(
            f"{table.where(row)}: the labels contradict each other ({said}). "
            "Correct one, or leave it empty."
        )
    return low, high
