"""Rows under the header that hold no values: units, a survey's questions, or the header again."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from weaklabel.base.text import fold
from weaklabel.tables.cells import dates, numerals, units, words
from weaklabel.tables.column import Column
from weaklabel.tables.table import Table

_UNIT = re.compile(r"\D{1,20}(?:(?<=[a-z^])-?[123]\D{0,8})?")
#: What Qualtrics and SurveyMonkey write in the last row of their headers.
_TOOL = re.compile(r'\{\s*"ImportId"\s*:.*|Open-Ended Response')
_BRACKET = re.compile(
    r"(?i)((less|fewer|more|greater) than|under|over|below|above|up to|at least|between)?"
    r"\W*\d[^?]{0,40}"
)
_MOST_ROWS, _SAMPLE = 3, 200


def without_extra_headers(table: Table) -> Table:
    """The table less such rows, with a note for each. Its columns keep the units that they give."""
    columns = [table.column(name) for name in table.columns]
    if len(table) < 2 or not any(column.kind == "U" for column in columns):
        return table
    head = [_head(column) for column in columns]
    top = [[cells[at] for cells in head] for at in range(min(_MOST_ROWS, len(table) - 1))]
    last = max((at for at, row in enumerate(top) if any(map(_TOOL.fullmatch, row))), default=-1)
    found: dict[int, str] = dict.fromkeys(range(last + 1), "is part of the header")
    for at in range(last + 1, len(top)):
        below = [[cell for cell in cells[at + 1 :] if not words.is_missing(cell)] for cells in head]
        if len(table) > at + 2 and _holds_units(top[at], below):
            found[at] = "gives units"
            columns = [_with_unit(c, cell) for c, cell in zip(columns, top[at], strict=True)]
        elif len(table) > at + 2 and _holds_questions(top[at], below, table.columns):
            found[at] = "is part of the header"
        else:
            break
    found |= dict.fromkeys(_repeated_headers(columns), "repeats the header")
    if not found:
        return table
    kept = Table(table.origin, len(table), columns).take(
        np.delete(np.arange(len(table)), list(found))
    )
    notes = [f"{table.where(at)} {what}, and was left out." for at, what in sorted(found.items())]
    kept.notes = table.notes + notes[:5]
    return kept


def _head(column: Column) -> list[str]:
    """The first cells. Of a stored number or date, all that matters is that it is one."""
    if column.kind == "U":
        return [cell or "" for cell in column.values[:_SAMPLE].to_pylist()]
    values = column.values[: _MOST_ROWS + 5]
    return np.where(values == values, "0", "").tolist()  # type: ignore[no-any-return]


def _is_value(text: str) -> bool:
    """Whether the text is a number, a date, a bracket such as `<5`, or a non-detect."""
    return bool(
        _BRACKET.fullmatch(text)
        or numerals.split(text)
        or dates.looks_like_date(text)
        or words.limit_side(text)
    )


def _of_values(cells: list[str]) -> bool:
    answers = [cell for cell in cells[:20] if not words.is_no_answer(cell)]
    return bool(answers) and sum(map(_is_value, answers)) >= 0.8 * len(answers)


def _is_answer(cell: str) -> bool:
    return _is_value(cell) or words.is_no_answer(cell) or (words.is_missing(cell) and cell != "-")


def _holds_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has no values: only units over numbers, and perhaps remarks in brackets."""
    count = 0
    for cell, under in zip(row, below, strict=True):
        if not cell:
            continue
        if not _UNIT.fullmatch(cell) or _is_answer(cell) or cell in under:
            return False
        if _of_values(under):
            count += fold(cell) not in words.FLAGS
        elif cell[0] not in "([-":
            return False
    return count > 0 and len(row) > 1


def _holds_questions(row: list[str], below: list[list[str]], names: list[str]) -> bool:
    """Whether a row has only words that its columns never hold again, some of them over numbers."""
    filled = [each for each in zip(row, below, names, strict=True) if each[0]]
    if any(_is_value(cell) for cell, _, _ in filled):
        return False
    if any(cell == "Response" and cell not in under for cell, under, _ in filled):
        return True  # SurveyMonkey's second row, which also names the options that the rest tick
    if any(_is_answer(cell) or cell in under for cell, under, _ in filled):
        return False
    over_values = {cell for cell, under, _ in filled if _of_values(under)}
    squashed = [[re.sub(r"[\W_]", "", fold(text)) for text in (c, n)] for c, _, n in filled]
    return (
        len(over_values) > 1
        or any(cell == name for cell, name in squashed)
        or any(cell.endswith("?") or cell.count(" ") > 2 for cell in over_values)
        or any(c.endswith("?") and 2 * len(set(under)) < len(under) for c, under, _ in filled)
    )


def _with_unit(column: Column, cell: str) -> Column:
    unit = cell.strip("()[] ")
    return (
        replace(column, unit=unit)
        if unit and (units.is_common(unit) or unit in "mgLhs")
        else column
    )


def _repeated_headers(columns: list[Column]) -> list[int]:
    """Where exports were joined end to end."""
    if len(columns) < 2 or any(column.kind != "U" for column in columns):
        return []
    rows = np.flatnonzero(pc.equal(columns[0].values, columns[0].name).fill_null(False))
    return [int(r) for r in rows[:1000] if all(c.values[r].as_py() == c.name for c in columns)]
