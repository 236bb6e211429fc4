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
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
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
    layouts, layout, before = [], _Layout(), 0
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            _add_row(layout, element, name, before)
            element.clear()
        elif element.tag == f"{_TABLE}table":
            before += layout.height * layout.width  # calamine holds every sheet at once
            layouts.append(layout)
            layout = _Layout()
    return layouts


def _add_row(layout: _Layout, row: Any, name: str, before: int) -> None:
    column, repeats = 0, int(row.get(f"{_TABLE}number-rows-repeated", 1))
    said: dict[int, str] = {}
    for cell in row:
        width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula"):
            layout.height, layout.width = layout.row + repeats, max(layout.width, column + width)
            limits.check_shape(
                name, layout.height + before // layout.width, layout.width, document=True
            )
            if text := _as_seen(cell):
                said |= dict.fromkeys(range(column, column + width), text)
            down, across = (
                int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns")
            )
            if down * across > 1:
                layout.merges.append(
                    Merge(layout.row, column, layout.row + down - 1, column + across - 1)
                )
        column += width
    if said:
        layout.cells |= dict.fromkeys(range(layout.row, layout.row + repeats), said)
    layout.row += repeats


def _as_seen(cell: Any) -> str:
    """The text of a number that is shown with a sign or a unit, or of a formula with no value."""
    kind, value = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_OFFICE}value")
    text = "".join(part for each in cell.findall(_PARAGRAPH) for part in each.itertext())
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
