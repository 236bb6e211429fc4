"""`.ods` files. calamine reads the values, and a pass over the XML finds what it leaves out."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO
from xml.etree import ElementTree

lazy import python_calamine

from weaklabel.tables.files import limits
from weaklabel.tables.files.grid import UNSAVED
from weaklabel.tables.files.sheets.sheet import Merge, Sheet, cell_text, instead, shown

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_AROUND = re.compile(r"(\D*)(\d(?:[\d.,'\s]*\d)?(?:[eE][-+]\d+)?)(.*)")


@dataclass
class _Layout:
    """A sheet's merges, and the cells that say more than their values, by row and column."""

    merges: list[Merge] = field(default_factory=list)
    cells: dict[int, dict[int, str]] = field(default_factory=dict)
    row: int = 0
    height: int = 0
    width: int = 0


def ods_sheets(stream: BinaryIO, name: str) -> list[Sheet]:
    """The visible sheets. One row may stand for a million, so they are measured first."""
    with zipfile.ZipFile(stream).open("content.xml") as content:
        layouts = _layouts(content, name)
    stream.seek(0)
    book = python_calamine.CalamineWorkbook.from_filelike(stream)
    return [
        Sheet(each.name, partial(_rows, book, each.name, layout), layout.merges.copy)
        for each, layout in zip(book.sheets_metadata, layouts, strict=True)
        if each.visible == python_calamine.SheetVisibleEnum.Visible
    ]


def _rows(book: Any, title: str, layout: _Layout) -> Iterator[list[str]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    for number, row in enumerate(sheet.to_python(skip_empty_area=False, preserve_errors=True)):
        cells = [cell_text(getattr(value, "value", value)) for value in row]
        cells += [""] * (layout.width - len(cells))
        for column, text in layout.cells.get(number, {}).items():
            cells[column] = text
        yield cells


def _layouts(content: Any, name: str) -> list[_Layout]:
    layouts, layout, cells, size = [], _Layout(), 0, 0
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            size += _repeats(element, "rows") * sum(map(_characters, element))
            limits.check_bytes(name, size, document=True)
            _add_row(layout, element, name, cells)
            element.clear()
        elif element.tag == f"{_TABLE}table":
            cells += layout.height * layout.width
            layouts.append(layout)
            layout = _Layout()
    return layouts


def _repeats(element: Any, way: str, kind: str = "repeated") -> int:
    return max(1, int(element.get(f"{_TABLE}number-{way}-{kind}", 1)))


def _characters(cell: Any) -> int:
    spaces = sum(int(each.get(f"{_TEXT}c", 1)) for each in cell.iter(f"{_TEXT}s"))
    text = len(cell.get(f"{_OFFICE}string-value", "")) + sum(map(len, cell.itertext()))
    return _repeats(cell, "columns") * (spaces + text)


def _add_row(layout: _Layout, row: Any, name: str, earlier_cells: int) -> None:
    column, top, repeats = 0, layout.row, _repeats(row, "rows")
    said: dict[int, str] = {}
    for cell in row:
        end = column + _repeats(cell, "columns")
        if len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula"):
            layout.height, layout.width = top + repeats, max(layout.width, end)
            limits.check_held(name, earlier_cells + layout.height * layout.width)
            limits.check_shape(name, layout.height, layout.width)
            if text := _as_seen(cell):
                said |= dict.fromkeys(range(column, end), text)
            down, across = (_repeats(cell, way, "spanned") for way in ("rows", "columns"))
            if down * across > 1:
                layout.merges.append(Merge(top, column, top + down - 1, column + across - 1))
        column = end
    if said:
        layout.cells |= dict.fromkeys(range(top, top + repeats), said)
    layout.row += repeats


def _as_seen(cell: Any) -> str:
    """The text of a number that is shown with a sign or a unit, or of a formula with no value."""
    kind, value = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_OFFICE}value")
    text = "".join(part for each in cell.findall(f"{_TEXT}p") for part in each.itertext())
    if value is None or kind not in ("float", "percentage", "currency"):
        return UNSAVED if cell.get(f"{_TABLE}formula") and not (kind or len(cell)) else ""
    if not (match := _AROUND.fullmatch(text)):
        return (
            shown(float(value), after="%") if kind == "percentage" else instead(float(value), text)
        )
    before, after = match[1].strip("-− "), match[3].strip()
    if kind == "percentage" or after == "%":
        return shown(float(value), before, "%" if kind == "percentage" else "percent")
    # A format may show every small value as the limit that it is under.
    limit = re.fullmatch(r"\d+[.,]?\d{0,2}", match[2]) and float(match[2].replace(",", "."))
    if before[:1] in ("<", "≤") and limit and abs(float(value)) < 0.9 * limit:
        return text
    return shown(float(value), before, after) if before or after else ""
