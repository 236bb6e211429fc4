"""The ways to give bounds on the target, read into one lower and one upper bound a row."""

import re
from typing import Any, NamedTuple

import numpy as np

from weaklabel import Bools, Column, Floats, InputError, Table
from weaklabel.cells import codes, limit_side, quote
from weaklabel_plugins.supervision.intervals.reading import columns, companions, flags
from weaklabel_plugins.supervision.intervals.reading.spans import (
    RowUnits,
    Spans,
    fill_limits,
    limit_column,
)

_SIDE_WORD = re.compile(r"(?i)[\W_]*(lower|upper|low|high|lo|hi|min|max|from|to|bound)\b[\W_]*")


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
    limit: Any = None,
    unit: Any = None,
    **markers: Any,
) -> Bounds:
    """Read every form that was given. Where several label a row, all must hold.

    Each keyword is a column's name or an array-like with one value for each row. The `markers`
    are `qualifier`, `event`, `censored` and `nondetect`, which say what `target` means.
    """
    markers = {keyword: source for keyword, source in markers.items() if source is not None}
    _check_keywords(markers, target, interval, limit, [lower, upper, unit])
    notes: list[str] = []
    forms = []
    if lower is not None or upper is not None:
        forms.append(columns.from_sides(table, lower, upper, notes))
    if interval is not None:
        forms.append(columns.from_interval(table.column(interval, "interval").worded, notes))
    if target is not None:
        worded = bool(markers) or limit is not None
        forms.append(columns.from_target(table.column(target, "target"), worded, notes))
        _apply_markers(forms[-1], table, markers, limit, notes)
    vouched = lower is not None and (
        lower == upper if isinstance(lower, str) and isinstance(upper, str) else lower is upper
    )
    for form in forms:
        row_units = RowUnits(table, unit)
        row_units.add(form.column, form.labelled, form.unit, form.has_unit, limit=False)
        if not vouched:
            _refuse_missing_codes(form)
        fill_limits(form, table, limit, row_units)
        row_units.convert(form, notes)
    low, high, strict = _intersect(table, forms)
    sources = (lower, upper, interval, target, limit, unit, *markers.values())
    used = {table.find(source) or "" for source in sources if isinstance(source, str)}
    if interval is not None or target is not None:
        unlabelled = np.isinf(low) & np.isinf(high)
        _check_blanks(table, forms[-1].column, unlabelled, used, None if markers else limit)
    if isinstance(target, str) and not markers and len(forms) == 1:
        companions.note_unused_signs(table, used, notes)
    found = next((form.unit for form in forms if form.unit), "")
    return Bounds(low, high, notes, *strict, found, _name(table, interval, target, lower, upper))


def _check_keywords(
    markers: dict[str, Any], target: Any, interval: Any, limit: Any, rest: list[Any]
) -> None:
    if markers and target is None:
        given = next(iter(markers))
        raise InputError(f"--{given} needs --target, the column of values that it describes.")
    if len(rivals := [keyword for keyword in markers if keyword != "nondetect"]) > 1:
        raise InputError(
            f"Give --{rivals[0]} or --{rivals[1]}, not both: each says what --target means."
        )
    if target is None and interval is None:
        lower, upper, unit = rest
        if limit is not None or (unit is not None and lower is None and upper is None):
            given = "unit" if limit is None else "limit"
            raise InputError(f"--{given} needs --target or --interval, the results it belongs to.")


def _name(table: Table, interval: Any, target: Any, lower: Any, upper: Any) -> str:
    for source in (interval, target):
        if isinstance(source, str):
            return table.resolve(source)
    sides = [table.resolve(source) for source in (lower, upper) if isinstance(source, str)]
    stems = {_SIDE_WORD.sub(" ", side.replace("_", " ")).strip() for side in sides}
    return stems.pop() if len(stems) == 1 else ""


def _apply_markers(
    spans: Spans, table: Table, markers: dict[str, Any], limit: Any, notes: list[str]
) -> None:
    values = np.where(spans.lower == spans.upper, spans.lower, np.nan)
    valued, blank = ~np.isnan(values), ~spans.labelled
    for keyword, source in markers.items():
        column = table.column(source, keyword)
        if keyword == "qualifier":
            side = flags.read_qualifiers(column, valued, notes)
            spans.lower[np.isnan(side)], spans.upper[np.isnan(side)] = -np.inf, np.inf
            spans.pending[np.isnan(side)], side = 0, np.nan_to_num(side)
            worded = column.worded.matches(flags.says_nondetect)
        else:
            side = flags.read_flag(column, keyword, valued)
            flags.check_direction(table, column, keyword, values, side, notes)
            worded = np.zeros(len(table), dtype=bool)
        column.refuse_any(
            (side < 0) & np.isfinite(spans.lower) & np.isinf(spans.upper)
            | (side > 0) & np.isinf(spans.lower) & np.isfinite(spans.upper),
            "puts the target on the other side from the rest of its row. Correct one.",
        )
        stand_in = _stand_ins(table, values, side < 0, worded, limit)
        # A survival time that is blank has no limit to take: the row really has no label.
        needs_limit = stand_in | (blank & (keyword in ("qualifier", "nondetect")))
        spans.pending = np.where(needs_limit & (side != 0), side, spans.pending)
        spans.censor(side * valued, values)


def _stand_ins(table: Table, values: Floats, below: Bools, worded: Bools, limit: Any) -> Bools:
    """The non-detects whose value is no limit, but a 0 or half the limit that was written in."""
    if limit is None:
        return np.asarray(worded & (values == 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        share = values / limit_column(table, limit).amounts().values
    known = below & np.isfinite(share)
    halved = any(np.allclose(share[known], part, rtol=0.05) for part in (0.5, 0.5**0.5))
    found: Bools = known & (halved | (share <= 0))
    return found


def _refuse_missing_codes(spans: Spans) -> None:
    if not (spans.lower == spans.upper).any():
        return
    values = np.where(spans.lower == spans.upper, spans.lower, np.nan)
    # Limits and the ends of brackets show how far real values reach.
    ends = np.concatenate([side[np.isnan(values)] for side in (spans.lower, spans.upper)])
    found = [code for code in codes.missing_codes(np.r_[values, ends]) if code not in ends]
    ranges = np.count_nonzero(
        np.isnan(values) & np.isfinite(spans.lower) & np.isfinite(spans.upper)
    )
    if ranges > 10 and ranges > 2 * np.count_nonzero(~np.isnan(values)):
        exact = np.unique(values[~np.isnan(values)]).tolist()
        found += exact if all(map(codes.is_code, exact)) else []  # a 99 among brackets
    if found:
        spans.column.refuse_any(
            np.isin(values, found),
            "looks like a code for a missing answer, since it stands apart from the other values. "
            "Empty such cells, or write a top code as a range such as 99+ under --interval. If it "
            "is a real value, give the column as both --lower and --upper.",
        )


def _check_blanks(table: Table, column: Column, blank: Bools, used: set[str], limit: Any) -> None:
    companions.refuse_hidden_nondetects(table, blank, used)
    if limit is not None and not column.matches(lambda text: bool(limit_side(text))).any():
        column.refuse_any(
            blank & np.isfinite(limit_column(table, limit).amounts().values),
            "has a limit, but nothing says whether it is a non-detect or was not measured. Write "
            "ND for a non-detect, or mark the rows with --nondetect or --qualifier.",
        )


def _intersect(table: Table, forms: list[Spans]) -> tuple[Floats, Floats, tuple[Bools, Bools]]:
    low, high = np.full(len(table), -np.inf), np.full(len(table), np.inf)
    for form in forms:
        low, high = np.maximum(low, form.lower), np.minimum(high, form.upper)
    if (empty := low > high).any():
        row = int(empty.argmax())
        said = "; ".join(
            f"{f.lower[row]:.15g} to {f.upper[row]:.15g} in {quote(f.column.name)}" for f in forms
        )
        raise InputError(
            f"{table.where(row)}: the labels contradict each other ({said}). "
            "Correct one, or leave it empty."
        )
    strict = np.zeros((2, len(table)), dtype=bool)
    for form in forms:
        strict |= form.strict & [form.lower == low, form.upper == high] & (low < high)
    return low, high, (strict[0], strict[1])
