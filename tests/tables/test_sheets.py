"""Workbooks, made with the libraries that programs write them with."""

import datetime
import zipfile
from math import inf

import numpy as np
import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from weaklabel.base.errors import InputError
from weaklabel.tables import as_table
from weaklabel.tables.files import limits
from weaklabel_plugins.supervision.intervals.reading.forms import read_bounds


def save_xlsx(path, rows, merges):
    book = openpyxl.Workbook()
    for r, row in enumerate(rows, 1):
        for c, (value, style, _) in enumerate(row, 1):
            cell = book.active.cell(r, c, value)
            cell.number_format = style or cell.number_format
    for top, left, bottom, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def save_xls(path, rows, merges):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for r, row in enumerate(rows):
        for c, (value, style, _) in enumerate(row):
            if isinstance(value, str) and value.startswith("="):
                sheet.write(r, c, xlwt.Formula(value[1:]))
            elif value is not None:
                sheet.write(r, c, value, xlwt.easyxf(num_format_str=style or "General"))
    sheet.merged_ranges.extend((top, bottom, left, right) for top, left, bottom, right in merges)
    book.save(path)


def save_ods(path, rows, merges):
    spans = {
        (t, k): {"numberrowsspanned": b - t + 1, "numbercolumnsspanned": r - k + 1}
        for t, k, b, r in merges
    }
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="data")
    for r, row in enumerate(rows):
        sheet.addElement(line := table.TableRow())
        for c, (value, style, seen) in enumerate(row):
            if isinstance(value, int | float):
                stored = {"valuetype": "percentage" if style == "0%" else "float", "value": value}
            elif isinstance(value, datetime.date):
                stored = {"valuetype": "date", "datevalue": value.isoformat()}
            elif value and value.startswith("="):
                stored, value = {"formula": f"of:{value}"}, None
            else:
                stored = {"valuetype": "string"} if value else {}
            line.addElement(cell := table.TableCell(**stored, **spans.get((r, c), {})))
            if value is not None:
                cell.addElement(text.P(text=seen or str(value)))
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


SAVERS = {"xlsx": save_xlsx, "xls": save_xls, "ods": save_ods}


@pytest.fixture(params=SAVERS)
def sheet(request, tmp_path):
    """Save rows as a workbook, and read it. A cell may be (value, format, what is shown)."""

    def sheet(rows, merges=()):
        path = tmp_path / f"book.{request.param}"
        cells = [[c if isinstance(c, tuple) else (c, None, None) for c in row] for row in rows]
        SAVERS[request.param](path, cells, merges)
        return as_table(path)

    return sheet


def test_values_keep_their_types(sheet):
    day = (datetime.date(1962, 3, 15), "dd-mmm-yy", "15-Mar-62")
    found = sheet([["Title"], [], ["id", "v", "born"], [7, 1.125, day], [8, "2,5", None]])
    assert found.numbers("v").tolist() == [1.125, 2.5]
    assert found.text("id").tolist() == ["7", "8"]
    assert found.column("born").dates()[0][0] / 86400 == -2849
    assert found.where(0).endswith("row 4")


def test_a_format_that_changes_the_meaning_is_read(sheet):
    cells = [
        (0.5, '"<"0.0', "<0.5"),
        (1.125, "0.0", "1.1"),
        (9, r"\>General", ">9"),
        (20, '0"+"', "20+"),
        (0.01, '[<0.1]"<0.1";0.00', "<0.1"),
        (0.25, '0.00" U"', "0.25 U"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"_);_(@_)', "-"),
        (-4, "#,##0_);[Red](#,##0)", "(4)"),
    ]
    found = sheet([["v", "share"], *([cell, (0.155, "0%", "16%")] for cell in cells)])
    bounds = read_bounds(found, interval="v")
    assert bounds.lower.tolist() == [-inf, 1.125, 9, 20, -inf, -inf, 0, -4]
    assert bounds.upper.tolist() == [0.5, 1.125, inf, inf, 0.1, 0.25, 0, -4]
    assert found.numbers("share").tolist() == [15.5] * 8


def test_merged_cells_hold_their_value_throughout(sheet):
    rows = [
        ["Wells of the valley", None, None, None],
        ["site", "result", None, "depth"],
        [None, "low", "high", None],
        ["A", 1, 2, 10],
        [None, 5, None, 20],
        ["B", 3, 4, None],
    ]
    merges = [(0, 0, 0, 3), (1, 0, 2, 0), (1, 1, 1, 2), (1, 3, 2, 3), (3, 0, 4, 0), (4, 1, 4, 2)]
    found = sheet(rows, merges)
    assert found.columns == ["site", "low", "high", "depth"]
    assert found.text("site").tolist() == ["A", "A", "B"]
    assert found.numbers("high").tolist() == [2, 5, 4]
    np.testing.assert_array_equal(found.numbers("depth"), [10, 20, np.nan])


def test_a_formula_that_was_never_calculated_is_refused(sheet):
    rows = [["a", "b"], ["x", 1], ["y", 2], ["z", 3]]
    assert len(sheet([*rows, ["Total", "=SUM(B2:B4)"]])) == 3
    with pytest.raises(InputError, match='row 5, column "b", has a formula with no saved value'):
        sheet([*rows, ["w", "=B4+1"]])


def test_a_zero_that_stands_in_for_every_result_is_refused(tmp_path):
    def save(*result):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["a", 1])
            sheet.write_formula(2, 0, "=A2+1", None, *result)
        return tmp_path / "a.xlsx"

    assert as_table(save(2)).numbers("a").tolist() == [1, 2]
    with pytest.raises(InputError, match="formula"):
        as_table(save())


def test_a_workbook_past_the_size_limit_is_refused(sheet, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        sheet([["a", "b"], [1, 2]])


def test_repeated_rows_are_counted_before_they_are_spelt_out(tmp_path):
    save_ods(tmp_path / "a.ods", [[(1, None, None)]], ())
    with (
        zipfile.ZipFile(tmp_path / "a.ods") as old,
        zipfile.ZipFile(tmp_path / "b.ods", "w") as new,
    ):
        for name in old.namelist():
            xml = old.read(name)
            xml = xml.replace(
                b"<table:table-row", b'<table:table-row table:number-rows-repeated="1000000"'
            )
            new.writestr(
                name,
                xml.replace(
                    b"<table:table-cell", b'<table:table-cell table:number-columns-repeated="999"'
                ),
            )
    with pytest.raises(InputError, match="over the limit"):
        as_table(tmp_path / "b.ods")
