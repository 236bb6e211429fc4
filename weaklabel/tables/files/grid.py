"""Finding the table in a sheet or a text file: below any title, and without empty rows."""

import itertools
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from weaklabel.base.errors import InputError
from weaklabel.base.text import quote
from weaklabel.tables.cells import numerals
from weaklabel.tables.column import Column, Origin, from_cells, text_column
from weaklabel.tables.files import limits
from weaklabel.tables.table import Table, header_names

type Row = Sequence[str]
SAMPLE_ROWS = 200
#: What SurveyMonkey writes under a question, in the second row of its header.
RESPONSE = {"Response", "Open-Ended Response"}
#: Stands in a cell for a formula that was never calculated.
UNSAVED = "=\0"
_NONE = np.zeros(0, dtype=bool)
_BATCH_CELLS = 200_000
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?")
_REMARK = re.compile(r"#\s(?!of\s).{12,}|sep=.?|```\w*")
_FOOTNOTE = re.compile(r"(?is)#\s.*|```|(source|notes?): .*")


def reach(row: Row) -> int:
    """How many cells there are up to the last that is filled."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_header(sample: Sequence[Row], name: str) -> int:
    """The index of the header: titles and notes stop short of the table's right edge."""
    rows = [(at, row) for at, row in enumerate(sample) if reach(row)]
    rows = [(at, row) for at, row in rows if not _REMARK.fullmatch(row[0])]
    if not rows:
        raise InputError(f"{name} is empty.")
    reaches = [reach(row) for _, row in rows]
    edge = max(statistics.median_low(reaches[len(reaches) // 2 :]), min(2, max(reaches)))
    wide = [at for at, row in rows if reach(row) >= edge]
    # In a narrow table, "Exported:,2026-03-04" is as wide as the header.
    header = next((at for at in wide if not sample[at][0].rstrip().endswith(":")), wide[0])
    above = [at for at, _ in rows if at < header]
    # SurveyMonkey names a question once, over the first of its options.
    tiered = above[-1:] == [header - 1] and reach(sample[header - 1]) > 1
    if tiered and not sample[header][0] and RESPONSE & {*sample[header]}:
        return above[-1]
    # Numbers here are values, so the rows are wider than their header: its last name is blank,
    # or it is the only column and has decimal commas.
    numbers = [bool(numerals.split(cell)) for cell in sample[header] if cell.strip()]
    if above and any(numbers) and reach(sample[above[-1]]) >= max(2, edge - 1):
        return above[-1]
    return 0 if above == [0] and header == 1 and numbers == [True, True] else header


def read_body(
    rows: Iterable[Row], width: int, first: int, origin: Origin, *, typed: bool = False
) -> list[Column]:
    """Gather rows, numbered from `first`, into columns of text. Short rows are padded.

    Only if they are `typed` can cells be `Native`.
    """
    name = origin.name
    chunks: list[list[Any]] = [[] for _ in range(width)]
    fitted = (
        row if len(row) == width else _fit(row, width, f"{name} row {number}")
        for number, row in enumerate(rows, first)
    )
    count = 0
    while batch := list(itertools.islice(fitted, max(100, _BATCH_CELLS // width))):
        limits.check_shape(name, count + len(batch), width)
        for chunk, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            chunk.append(from_cells(cells) if typed else (pa.array(cells, pa.string()), _NONE))
        count += len(batch)
    return [text_column("", chunk, origin) for chunk in chunks]


def assemble(header: Row, columns: list[Column], first: int, origin: Origin) -> Table:
    """Name the columns, and drop empty rows, empty unnamed columns and any footer."""
    count = len(columns[0])
    origin = replace(origin, rows=np.arange(first, first + count, dtype=np.int32), in_file=True)
    kept = [
        replace(column, name=name, origin=origin)
        for cell, name, column in zip(
            header, header_names(header, origin.name), columns, strict=True
        )
        if cell.strip() or not _blank(column).all()
    ]
    table = Table(origin, count, kept)
    empty = np.ones(count, dtype=bool)
    for column in kept:
        empty &= _blank(column)
        if not empty.any():
            break
    filled = np.flatnonzero(~empty)
    notes = [f"The header of {origin.name} is row {first - 1}."] if first > 2 else []
    while len(filled) > 2 and (closing := _closing_row(kept, int(filled[-1]))):
        notes.append(f"{table.where(filled[-1])} is a {closing}, and was left out.")
        filled = filled[:-1]
    table = table if len(filled) == count else table.take(filled)
    table.notes += notes
    return table


def _fit(row: Row, width: int, where: str) -> Row:
    if (cells := reach(row)) > width:
        raise InputError(
            f"{where} has {cells} cells, ending in {quote(row[cells - 1])}, but the header has "
            f"{width}. Name every column, and put quotes around a value that holds the separator."
        )
    return [*row[:width], *[""] * (width - len(row))]


def _blank(column: Column) -> Any:
    if column.kind == "U":
        return column.values.is_null().to_numpy(zero_copy_only=False)
    return np.isnan(column.values)


def _closing_row(columns: list[Column], at: int) -> str:
    """Say whether a row is a "total" or a "footnote", which only its first cell can tell."""
    if len(columns) < 2 or columns[0].kind != "U":
        return ""
    first = columns[0].values[at].as_py() or ""
    if not (_TOTAL.fullmatch(first) or _FOOTNOTE.fullmatch(first)):
        return ""
    rest = [cell for column in columns[1:] if (cell := _cell(column, at))]
    if _FOOTNOTE.fullmatch(first):
        return "" if rest else "footnote"
    # "Total" further up too is a category like any other.
    only_here = columns[0].values.index(first).as_py() == at
    return "total" if only_here and all(numerals.split(c) or c == UNSAVED for c in rest) else ""


def _cell(column: Column, at: int) -> str:
    value = column.values[at]
    if column.kind == "U":
        return value.as_py() or ""
    return "" if np.isnan(value) else str(value)
