"""Excel's two formats. openpyxl and xlrd read them, since both give each cell's number format."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, BinaryIO

lazy import openpyxl
lazy import xlrd

from weaklabel.tables.files import limits
from weaklabel.tables.files.grid import UNSAVED
from weaklabel.tables.files.sheets.sheet import Merge, Sheet, cell_text

# openpyxl's streaming reader gives neither merges, nor a formula together with its value.
_MERGE = re.compile(rb'<(?:\w+:)?mergeCell [^>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)"
    rb"\s*(?:<(?:\w+:)?v>([^<]*))?"
)


def xlsx_sheets(stream: BinaryIO, name: str) -> list[Sheet]:
    """The visible sheets of an `.xlsx` file."""
    book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    archive = zipfile.ZipFile(stream)
    sheets = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            scan = cache(partial(_scan, archive, sheet._worksheet_path))
            rows = partial(_xlsx_rows, sheet, scan, name)
            sheets.append(Sheet(sheet.title, rows, partial(lambda scan: scan()[0], scan)))
    return sheets


def _scan(archive: zipfile.ZipFile, part: str) -> tuple[list[Merge], set[str]]:
    """A sheet's merges, and the cells whose formulas were never calculated."""
    xml = archive.read(part)
    corners = (
        (openpyxl.utils.range_boundaries(ref.decode()) for ref in _MERGE.findall(xml))
        if b"mergeCell" in xml
        else ()
    )
    merges = [
        Merge(top - 1, left - 1, bottom - 1, right - 1) for left, top, right, bottom in corners
    ]
    formulas = _FORMULA.findall(xml) if re.search(rb"[<:]f[ >]", xml) else []
    # XlsxWriter saves a 0 for every formula, and asks for them to be calculated on opening.
    zeros = b"fullCalcOnLoad" in _workbook_part(archive) and {v for _, v in formulas} == {b"0"}
    unsaved = (cell for cell, value in formulas if zeros or not (value or b't="str"' in cell))
    return merges, {ref.decode() for cell in unsaved for ref in re.findall(rb'\br="(\w+)"', cell)}


def _workbook_part(archive: zipfile.ZipFile) -> bytes:
    return b"".join(archive.read(n) for n in archive.namelist() if n.endswith("workbook.xml"))


def _xlsx_rows(sheet: Any, scan: Any, name: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    unsaved = scan()[1]
    for number, row in enumerate(sheet.iter_rows()):
        limits.check_shape(name, number, len(row))
        yield [
            UNSAVED
            if unsaved and getattr(cell, "coordinate", "") in unsaved
            else cell_text(cell.value, cell.number_format)
            for cell in row
        ]


def xls_sheets(stream: BinaryIO, name: str) -> list[Sheet]:
    """The visible sheets of an `.xls` file, whose format holds at most 65,536 rows."""
    content = stream.read()
    # xlwt, which signs its files so, saves empty text as the result of every formula.
    empty = UNSAVED if b"\x5c\x00\x70\x00None " in content[:4096] else ""
    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        logfile=io.StringIO(),
    )
    formats = [
        getattr(book.format_map.get(style.format_key), "format_str", None) or "General"
        for style in book.xf_list
    ]
    sheets, cells = [], 0
    for sheet in map(book.sheet_by_index, range(book.nsheets)):
        cells += sheet.nrows * sheet.ncols
        limits.check_held(name, cells)
        if not sheet.visibility:
            merges = [Merge(a, c, b - 1, d - 1) for a, b, c, d in sheet.merged_cells]
            sheets.append(Sheet(sheet.name, partial(_xls_rows, sheet, formats, empty), merges.copy))
    return sheets


def _xls_rows(sheet: Any, formats: list[str], empty: str) -> Iterator[list[str]]:
    for row in sheet.get_rows():
        yield [
            cell_text(_xls_value(cell, sheet.book, empty), formats[cell.xf_index]) for cell in row
        ]


def _xls_value(cell: Any, book: Any, empty: str) -> Any:
    if cell.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
        return moment.time() if cell.value < 1 else moment
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[cell.value]
    if cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
        return empty
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
