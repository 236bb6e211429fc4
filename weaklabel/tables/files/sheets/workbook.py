"""From a workbook to the table in it."""

import itertools
import struct
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

lazy import python_calamine
lazy import xlrd

from weaklabel.base.errors import InputError
from weaklabel.base.text import quote
from weaklabel.tables.cells import numerals
from weaklabel.tables.column import Origin
from weaklabel.tables.files import grid, limits
from weaklabel.tables.files.sheets.excel import xls_sheets, xlsx_sheets
from weaklabel.tables.files.sheets.opendocument import ods_sheets
from weaklabel.tables.files.sheets.sheet import Merge, Sheet
from weaklabel.tables.table import Table


def read_workbook(path: Path) -> Table:
    """Read the first visible sheet that holds a table. Formulas give their saved values."""
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        try:
            return _read_sheets(_sheets(stream, path), path.name)
        except InputError:
            raise
        except (
            LookupError,
            ValueError,
            TypeError,
            SyntaxError,
            AssertionError,
            EOFError,
            RuntimeError,  # a zip file's password, or a compression that Python lacks
            struct.error,
            zlib.error,
            xlrd.XLRDError,
            xlrd.compdoc.CompDocError,
            python_calamine.CalamineError,
        ) as error:
            raise InputError(
                f"{path.name} is not a workbook that can be read ({error}). Save the table as "
                ".xlsx or CSV, with no password."
            ) from None


def _sheets(stream: BinaryIO, path: Path) -> list[Sheet]:
    zipped = stream.read(2) == b"PK"
    stream.seek(0)
    if not zipped:
        limits.check_bytes(path.name, path.stat().st_size, document=True)
        return xls_sheets(stream, path.name)
    parts = zipfile.ZipFile(stream).infolist()
    limits.check_bytes(path.name, sum(part.file_size for part in parts), document=True)
    is_ods = any(part.filename == "content.xml" for part in parts)
    return (ods_sheets if is_ods else xlsx_sheets)(stream, path.name)


def _read_sheets(sheets: list[Sheet], name: str) -> Table:
    if not sheets:
        raise InputError(f"{name} has no visible sheet.")
    samples = [
        [row[: grid.reach(row)] for row in itertools.islice(sheet.rows(), grid.SAMPLE_ROWS)]
        for sheet in sheets
    ]
    # A cover or a sheet of notes has hardly any rows of several cells.
    tables = [sum(grid.reach(row) > 1 for row in sample) for sample in samples]
    chosen = next(at for at, rows in enumerate(tables) if rows >= min(5, max(tables)))
    sheet, sample = sheets[chosen], samples[chosen]
    merges, width = sheet.merges(), max(map(len, sample), default=0)
    at = grid.find_header(sample, name)
    # Of a header in two tiers, the lower names the columns.
    lower = max([at, *(m.bottom for m in merges if m.top == at and m.bottom < len(sample))])
    at = at if grid.RESPONSE & {*sample[lower]} else lower
    first = min((k for row in sample[at:] for k, cell in enumerate(row) if cell), default=0)
    rows = itertools.islice(_unmerged(sheet.rows(), merges, at, first, width), at, None)
    header = [*next(rows, []), *[""] * width][:width]
    cells = itertools.chain.from_iterable(sample[at + 1 :])
    origin = Origin(name, hint=numerals.file_hint(cells, separator=""))
    table = grid.assemble(
        header, grid.read_body(rows, width, at + 2, origin, typed=True), at + 2, origin
    )
    for column in map(table.column, table.columns):
        if (row := column.values.index(grid.UNSAVED).as_py()) >= 0:
            raise InputError(
                f"{table.where(row)}, column {quote(column.name)}, has a formula with no saved "
                "value. Open the workbook in a spreadsheet and save it, so that it is calculated."
            )
    if len(sheets) > 1:
        table.notes.append(f"Read only the sheet {quote(sheet.title)} of {name}.")
    return table


def _unmerged(
    rows: Iterable[list[str]], merges: list[Merge], header: int, first: int, width: int
) -> Iterator[list[str]]:
    """The rows, with each merged value in all its cells.

    Titles, headings and footnotes are not spread sideways. They lie at or above the `header` row,
    or start in the table's `first` column.
    """
    starting = defaultdict(list)
    for merge in merges:
        starting[merge.top].append(merge)
    active: list[tuple[Merge, str]] = []
    for number, row in enumerate(rows):
        active = [(merge, value) for merge, value in active if number <= merge.bottom]
        active += [
            (m, row[m.left]) for m in starting.get(number, ()) if m.left < min(len(row), width)
        ]
        if active:
            row = [*row, *[""] * (width - len(row))]
        for merge, value in active:
            right = merge.right if merge.top > header and merge.left > first else merge.left
            for column in range(merge.left, min(right + 1, width)):
                row[column] = value
        yield row
