"""Reading the bounds in one column of numbers or text, or in a lower and an upper column."""

import itertools
import re
from typing import Any

import numpy as np

from weaklabel import Bools, Column, InputError, Table
from weaklabel.cells import codes, is_no_answer, limit_side, listing, numerals, quote, units
from weaklabel_plugins.supervision.intervals.reading import phrases
from weaklabel_plugins.supervision.intervals.reading.spans import Spans
from weaklabel_plugins.supervision.intervals.reading.text import TextError, parse_intervals


def from_sides(table: Table, lower: Any, upper: Any, notes: list[str]) -> Spans:
    """A column of lower bounds, one of upper bounds, or both."""
    sides, read = [], []
    for source, what, open_side in ((lower, "lower", -np.inf), (upper, "upper", np.inf)):
        values = np.full(len(table), open_side)
        if source is not None:
            read.append(from_target(table.column(source, what), False, notes, infinite=True))
            if read[0].unit and read[-1].unit:
                _match_unit(read[-1], read[0].unit)
            values = read[-1].lower if what == "lower" else read[-1].upper
            read[-1].column.refuse_any(
                values == -open_side, f"cannot be the {what} bound. Leave an open side empty."
            )
        sides.append(values)
    low, high = sides
    if (swapped := low > high).any():
        row, count = int(swapped.argmax()), int(swapped.sum())
        names = [quote(side.column.name) for side in read]
        raise InputError(
            f"{table.where(row)}: the lower bound {low[row]:.15g} ({names[0]}) is above the upper "
            f"bound {high[row]:.15g} ({names[1]}). Swap or correct them."
            + (f" {count:,} rows have this problem." if count > 1 else "")
        )
    return Spans(read[-1].column, low, high, read[0].unit or read[-1].unit)


def _match_unit(side: Spans, unit: str) -> None:
    try:
        side.upper = units.convert(side.upper, side.unit, unit)
    except units.UnitError as error:
        raise side.column.refuse(int(side.labelled.argmax()), str(error)) from None


def from_interval(column: Column, notes: list[str]) -> Spans:
    """A column of text such as `10-20`, `<5` and `ND`."""
    spans = _from_text(column, notes)
    values = spans.lower[spans.labelled]
    bare = (values == spans.upper[spans.labelled]).all() and not spans.pending.any()
    if bare and not spans.unit and codes.are_box_numbers(values):
        found = ", ".join(f"{value:g}" for value in np.unique(values)[:8])
        raise InputError(
            f"The column {quote(column.name)} of {column.origin.name} holds no interval, only "
            f"numbers that look like the codes of boxes ({found}). Export the boxes' text, such "
            "as 10-20. If these are the values themselves, give the column as --target."
        )
    return spans


def _from_text(column: Column, notes: list[str]) -> Spans:
    _refuse_ticked_codes(column)
    texts, index = column.distinct
    try:
        read = parse_intervals(texts, column.origin.hint, np.bincount(index).tolist())
    except TextError as error:
        raise column.refuse(int(np.argmax(index == error.index)), str(error)) from None
    notes += read.notes
    _note_refusals(column, column.matches(is_no_answer), notes)
    low, high = np.array(read.bounds, dtype=np.float64).T
    has_unit = np.array(read.has_unit)[index] if read.unit else True
    spans = Spans(column, low[index], high[index], read.unit or column.unit, has_unit)
    spans.strict, spans.pending = (
        np.array(read.strict).T[:, index],
        2.0 * np.array(read.sides)[index],
    )
    return spans


def from_target(column: Column, worded: bool, notes: list[str], infinite: bool = False) -> Spans:
    """A column of numbers. If it is `worded`, it may also hold a laboratory's `ND` and `<0.5`."""
    if column.twin is not None:
        column = _numeric_view(column)
    if column.kind == "U":
        _refuse_ticked_codes(column)
    values, stray, unit, currency, _ = column.amounts()
    if phrases.LAB_FLAGS.fullmatch(unit) or stray.any():
        refusals = column.matches(is_no_answer)
        flagged = column.matches(lambda text: bool(phrases.lab_flags(text)))
        if worded and (flagged | stray & ~refusals).any():
            return _from_text(column, notes)
        if (stray & ~refusals).any() or (unit in ("U", "UJ") and len(column.distinct[0]) <= 10):
            _refuse_text(column, flagged if flagged.any() else stray & ~refusals, unit or currency)
        _note_refusals(column, refusals, notes)
    if column.kind == "U" and not infinite and np.fmin.reduce(values) == 1:
        counts = not (values % 1 > 0).any()
        column.refuse_any(
            counts & np.isnan(values) & column.matches(lambda text: text.lower() == "none"),
            "could be the answer 0 or a blank. Write 0, or NA where there was no answer.",
        )
    if not infinite:
        column.refuse_any(np.isinf(values), "is not a finite value. Correct it, or leave it empty.")
    blank = np.isnan(values)
    low, high = np.where(blank, -np.inf, values), np.where(blank, np.inf, values)
    return Spans(column, low, high, f"{currency} {unit}".strip())


def _numeric_view(column: Column) -> Column:
    """Of labelled codes, the codes (1 for "Poor"), unless a label is an amount or a bracket."""
    words = column.worded
    for text in words.distinct[0]:
        if not isinstance(text, numerals.Native) and (
            limit_side(text) or phrases.read_phrase(numerals.spell(text), flagged=False)
        ):
            return words
    return column if column is not words else column.twin or column


def _refuse_text(column: Column, rows: Bools, unit: str) -> None:
    numeral = numerals.split(text := column.typed[int(rows.argmax())].as_py())
    if (
        numeral
        and (own := numeral.unit or numeral.currency)
        and unit
        and not phrases.lab_flags(text)
    ):
        column.refuse_any(rows, str(units.UnitError(own, unit)))
    column.refuse_any(
        rows,
        "is not a number like the rest. Correct it or, for text such as <5, 10-20 or 0.5 U, use "
        "--interval; ND also needs --limit.",
    )


def _refuse_ticked_codes(column: Column) -> None:
    """`2,3` among the whole numbers 1 to 5 may be two boxes, and so is not taken for 2.3."""
    if column.origin.hint == "," or len(texts := column.distinct[0]) > 200:
        return
    lists = [text.split(",") for text in texts if re.fullmatch(r"\d\d?(,\d\d?)+", text)]
    rising = all(0 < int(a) < int(b) for parts in lists for a, b in itertools.pairwise(parts))
    halves = column.origin.hint != "." and all(parts[1:] == ["5"] for parts in lists)
    if rising and not halves and set(itertools.chain(*lists)) <= set(texts):
        column.refuse_any(
            column.matches(lambda text: text.split(",") in lists),
            "could be a decimal or several ticks. Write it with a decimal point, or as a range "
            "such as 2-3 under --interval.",
        )


def _note_refusals(column: Column, refusals: Bools, notes: list[str]) -> None:
    if count := np.count_nonzero(refusals):
        texts, index = column.distinct
        found = listing([texts[at] for at in np.unique(index[refusals])], 5)
        rows = "1 row has" if count == 1 else f"{count:,} rows have"
        notes.append(f"{rows} no label in {quote(column.name)}: {found}.")
