"""Excel workbooks."""

import itertools
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy import openpyxl

from weaklabel.base.errors import InputError
from weaklabel.base.text import quote
from weaklabel.tables.cells import numerals
from weaklabel.tables.column import Column, Origin
from weaklabel.tables.files import grid, limits
from weaklabel.tables.table import Table


def read_workbook(path: Path) -> Table:
    """Read the first visible sheet that holds a table. Formulas give their saved values."""

    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(path.name, sum(i.file_size for i in archive.infolist()), document=True)
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            return _read_sheets([s for s in book.worksheets if s.sheet_state == "visible"], path)
        except InputError:
            raise
        except (KeyError, ValueError, TypeError, IndexError, SyntaxError) as error:
            raise InputError(
                f"{path.name} is not an Excel workbook that can be read ({error}). "
                "Save the table as .xlsx or CSV."
            ) from None


def _read_sheets(sheets: list[Any], path: Path) -> Table:
    samples = [_sample(sheet, path.name) for sheet in sheets]
    # A cover or a sheet of notes has hardly any rows of several cells.
    tables = [sum(grid.reach(row) > 1 for row in sample) for sample in samples]
    chosen = next(at for at, rows in enumerate(tables) if rows >= min(5, max(tables)))
    at = grid.find_header(samples[chosen], path.name)
    width = max(map(grid.reach, samples[chosen]))
    header = [*samples[chosen][at], *[""] * width][:width]
    rows = itertools.islice(_sheet_rows(sheets[chosen], path.name), at + 1, None)
    cells = itertools.chain.from_iterable(samples[chosen][at + 1 :])
    origin = Origin(path.name, hint=numerals.file_hint(cells, separator=""))
    columns = [Column("", text, origin) for text in grid.read_body(rows, width, at + 2, path.name)]
    table = grid.assemble(header, columns, at + 2, origin)
    if len(sheets) > 1:
        table.notes.append(f"Read only the sheet {quote(sheets[chosen].title)} of {path.name}.")
    return table


def _sample(sheet: Any, name: str) -> list[list[str]]:
    rows = itertools.islice(_sheet_rows(sheet, name), grid.SAMPLE_ROWS)
    return [row[: grid.reach(row)] for row in rows]


def _sheet_rows(sheet: Any, name: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    for number, row in enumerate(sheet.iter_rows(values_only=True)):
        limits.check_shape(name, number, len(row))
        yield ["" if cell is None else str(cell) for cell in row]
