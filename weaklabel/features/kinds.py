"""Deciding what a column holds."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from weaklabel.base.text import fold, quote
from weaklabel.base.types import Bools, Floats
from weaklabel.features.parts.base import Part
from weaklabel.features.parts.calendar import Dates
from weaklabel.features.parts.categories import Categories, count_levels
from weaklabel.features.parts.ticks import Ticks, find_separator
from weaklabel.features.rereading import Written, code_labels, how_written
from weaklabel.tables import Column
from weaklabel.tables.cells import codes, numerals, words
from weaklabel.tables.cells.amounts import Amounts

LEFT_OUT = "left out"
CONSTANT = "it never varies"
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|idnr|uuid|guid))|.*[a-z](ID|Id)")
_COUNTER_NAME = re.compile(
    r"(?i)unnamed: \d+|#|index|idx|row([\W_]?(names?|num(ber)?|no|id))?|s?no\.?|nr|pid|caseid"
    r"|record|respondent|subject|item|instant|obs"
)


class Reading(NamedTuple):
    """How a column is read: as `values` for the numeric block, by a `part`, or not at all."""

    kind: str
    missing: int = 0
    detail: str = ""
    values: Floats | None = None
    part: Part | None = None
    note: str = ""
    written: Written | None = None


def read_column(column: Column, *, asked_for: bool) -> Reading:
    """Choose a reading. A column that the user `asked_for` is never taken for an identifier."""
    if column.kind == "b":
        return Reading("flag", values=column.flags())
    if column.categorical:
        return read_levels(column, asked_for=asked_for)
    if column.holds_dates():
        return _dates(column)
    if column.kind == "U" and (separator := find_separator(column)):
        part = Ticks(column, separator)
        return Reading("ticks", column.typed.null_count, f"{len(part.options)} options", part=part)
    if column.kind == "U" and _is_text(column):
        reading = _flags(column) or read_levels(column, asked_for=asked_for)
        return reading._replace(written=code_labels(column))
    read = column.amounts()
    if read.stray.any():
        reading = _flags(column) or _mixed(column, read.values, read.stray, asked_for)
    elif not asked_for and _is_row_number(column.name, read.values):
        return Reading(LEFT_OUT, detail="it looks like an identifier")
    else:
        reading = Reading("number", values=read.values)
    return _without_codes(column, reading, read) if reading.kind == "number" else reading


def _without_codes(column: Column, reading: Reading, read: Amounts) -> Reading:
    """Take 99998 among ages for a blank. That loses little, as blanks get their own column."""
    if not (found := codes.missing_codes(read.values)):
        return reading._replace(written=how_written(read))
    read = read._replace(values=np.where(np.isin(read.values, found), np.nan, read.values))
    shown = ", ".join(f"{code:.15g}" for code in found)
    note = f"In {quote(column.name)}, {shown} stands apart like a code, and counts as blank."
    written = how_written(read) | {"codes": found}
    return reading._replace(
        values=read.values, note=f"{reading.note} {note}".strip(), written=written
    )


def _is_text(column: Column) -> bool:
    """A quick look, which spares plain text the search for numbers."""
    sample = column.typed.drop_null()
    sample = sample.take(np.arange(0, len(sample), len(sample) // 200 + 1)).unique().to_pylist()
    if any(numerals.split(text) for text in sample):
        return False
    return any(not words.is_missing(text) and not words.is_no_answer(text) for text in sample)


def _flags(column: Column) -> Reading | None:
    texts = column.distinct[0]
    if len(texts) > 50:
        return None
    spellings = {fold(text) for text in texts} - words.MISSING
    # A lone letter is as likely to be a category: F for female, N for north.
    if spellings <= words.FLAGS.keys() and spellings - {"f", "n", "t", "y"}:
        return Reading("flag", values=column.flags())
    return None


def _dates(column: Column) -> Reading:
    part = Dates(column)
    if not part.varies:
        return Reading(LEFT_OUT, part.gaps, CONSTANT)
    return Reading(
        "date", part.gaps, ", ".join(["trend", *part.cycles]), part=part, written=part.written()
    )


def _mixed(column: Column, values: Floats, stray: Bools, asked_for: bool) -> Reading:
    """Numbers beside words: a survey's refusals, a slip, or categories such as 1, 2, 3+."""
    name, numbers = quote(column.name), values[~np.isnan(values)]
    odd = stray & ~column.matches(words.is_no_answer)
    if not odd.any():
        example = quote(column.typed[int(stray.argmax())].as_py())
        note = f"In {name}, answers such as {example} count as blank ({stray.sum():,} rows)."
        return Reading("number", values=values, note=note)
    repeats = Counter(column.distinct[1][odd].tolist())
    like_codes = len(np.unique(numbers)) <= 30 and bool(np.all(numbers == numbers.round()))
    mostly = len(numbers) >= (1 if len(repeats) <= 3 else 4) * odd.sum()
    if mostly and not (like_codes and min(repeats.values()) > 1):
        column.refuse_any(
            odd,
            "is not a number like the rest of the column. Correct it, leave the cell empty, or "
            "leave the column out with --drop.",
        )
    reading = read_levels(column, asked_for=asked_for)
    if len(numbers) and reading.part:
        example = quote(column.typed[int(odd.argmax())].as_py())
        note = f"{name} mixes numbers with text such as {example}, so it was read as categories."
        return reading._replace(note=note)
    return reading


def read_levels(column: Column, *, asked_for: bool) -> Reading:
    """Read a column as categories, whatever it holds."""
    counts = count_levels(column)
    missing, levels = counts[""], len(counts) - ("" in counts)
    if len(counts) < 2:
        return Reading(LEFT_OUT, missing, CONSTANT if levels else "it is empty")
    filled = len(column) - missing
    if not asked_for and filled >= 5 and levels > 0.95 * filled:
        return Reading(LEFT_OUT, missing, _why_unique(column))
    part = Categories(column, counts)
    if not part.levels:
        return Reading(LEFT_OUT, missing, _why_unique(column))
    return Reading("category", missing, f"{levels:,} levels", part=part)


def _why_unique(column: Column) -> str:
    sample = column.distinct[0][:100]
    if sum(text.count(" ") for text in sample) >= 3 * len(sample):
        return "it looks like free text, which --text can use"
    if "smiles" in column.name.lower():
        return "it looks like molecules, which --smiles can use"
    return "it looks like an identifier"


def _is_row_number(name: str, values: Floats) -> bool:
    """Named like an id, whole, and different in every row. A vaguer name must also count up."""
    sure = _ID_NAME.fullmatch(name) or name.startswith("Unnamed: ")
    if len(values) < 3 or not (sure or _COUNTER_NAME.fullmatch(name)):
        return False
    if not np.all(np.isfinite(values) & (values == values.round())):
        return False
    steps = np.diff(np.sort(values))
    return bool(steps.min() > 0 and (sure or np.median(steps) == 1))
