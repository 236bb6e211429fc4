import gzip
import io
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from weaklabel.base.errors import InputError
from weaklabel.tables import as_table, write_table
from weaklabel.tables.files import delimited, limits

CLEAN = "id,town,size\n007,Zürich,1234.5\n008,Bern,-2.25\n009,Basel,\n010,Bern,7\n"
GERMAN = "id;town;size\n007;Zürich;1.234,5\n008;Bern;-2,25\n009;Basel;\n010;Bern;7\n"
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "german": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Survey of 2026\n\n" + CLEAN,
    "padded title": "Survey,,\nExported:,2026-03-04,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("009", "\n,,\n  \n009") + "\n\n",
    "units": CLEAN.replace("007", ",(name),m2\n007"),
    "no units": CLEAN.replace("007", ",-,-\n007"),
    "spaces": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("id,town,size", "ID, Town ,SIZE"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "short row": CLEAN.replace("Basel,", "Basel"),
    "not available": CLEAN.replace("Basel,", "Basel,#N/A"),
    "real minus": CLEAN.replace("-", "−"),
    "accounts": CLEAN.replace("-2.25", "($2.25)").replace("1234.5", '"$1,234.50"'),
    "footer": CLEAN + "Total,,1239.25\n\nSource: our survey\n",
    "json lines": '{"id": "007", "town": "Zürich", "size": 1234.5}\n'
    '{"size": -2.25, "id": "008", "town": "Bern"}\n\n{"id": "009", "town": "Basel"}\n'
    '{"id": "010", "town": "Bern", "size": "7"}',
}


@pytest.fixture(params=["small", "large"])
def either_reader(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(delimited, "LARGE_BYTES", 0)


def assert_clean(table):
    assert [name.lower() for name in table.columns] == ["id", "town", "size"]
    assert table.text("id").tolist() == ["007", "008", "009", "010"]
    assert table.text("town").tolist() == ["Zürich", "Bern", "Basel", "Bern"]
    np.testing.assert_array_equal(table.numbers("size"), [1234.5, -2.25, np.nan, 7])


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("form", FORMS)
def test_a_file_reads_the_same_however_it_was_saved(read, form):
    assert_clean(read(FORMS[form]))


def test_parquet_excel_and_frames(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str})
    frame.set_axis([9, 3, 5, 1]).to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for data in (tmp_path / "a.parquet", tmp_path / "a.xlsx", frame, frame.convert_dtypes()):
        assert_clean(as_table(data))
    assert as_table(tmp_path / "a.xlsx").where(0) == "a.xlsx row 4"


def test_polars(tmp_path):
    polars = pytest.importorskip("polars")
    frame = polars.read_csv(
        CLEAN.encode(), schema_overrides={"id": str, "town": polars.Categorical}
    )
    frame.write_parquet(tmp_path / "a.parquet")
    assert_clean(as_table(frame))
    assert_clean(as_table(tmp_path / "a.parquet"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late_in_a_large_file(read, encoding):
    text = "town,pay\n" + "a town with a very long name,12\n" * 140_000 + "Zürich,£10\n"
    assert read(text.encode(encoding)).text("town")[-1] == "Zürich"


@pytest.mark.parametrize("first", ["NA,NA", "Refused,", "<5,", "abc,Bern", "inf,"])
def test_a_first_row_of_odd_values_is_not_taken_for_units(read, first):
    assert len(read(f"size,town\n{first}\n1,Basel\n2,Bern\n3,Bern\n")) == 4


def test_valid_utf8_is_never_taken_for_another_encoding(read):
    rows = "".join(f"{at},−{at}.5,New York\n" for at in range(30))
    assert read("id,size,town\n" + rows).numbers("size")[3] == -3.5


@pytest.mark.usefixtures("either_reader")
def test_messages_give_the_row_that_a_spreadsheet_shows(read):
    table = read('Title\n\na,b\n1.5,"two\nlines"\n\n2.5,x\nabc,y\n')
    with pytest.raises(InputError, match=r'data.csv row 7, column "a": "abc" is not a number'):
        table.take([2, 0]).numbers("a")


@pytest.mark.usefixtures("either_reader")
def test_ids_that_look_like_decimals_stay_as_typed(read):
    table = read("id,x\n2101.10,1\n\n2101.1,2\n")
    table.identify("id")
    assert table.ids.tolist() == ["2101.10", "2101.1"]


def test_an_unnamed_last_column_does_not_move_the_header(read):
    assert read("a,b,\n1,2,x\n3,4,y\n5,6,z\n").columns == ["a", "b", "Unnamed: 2"]


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "has no rows"),
        ("a,b,a\n1,2,3\n", 'two columns named "a"'),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "row 3 has 3 cells"),
        ("a\n1,5\n2,5\n3,5\n", "row 2 has 2 cells"),
        ('a,b\n1,"open\n3,4\n5,6\n', "row 2 has a quotation mark"),
        ('{"a": 1}\n{"a": }\n', "line 2 is not valid JSON"),
        (b"PAR1 and no more", "cannot be read"),
        (b"PK\x03\x04 and no more", "cannot be read"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_broken_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_misspelt_path_gets_a_suggestion(read, tmp_path):
    read(CLEAN, "items.csv")
    with pytest.raises(InputError, match=r'Did you mean "items\.csv"'):
        as_table(tmp_path / "itms.csv")


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_BYTES", 2000), ("MAX_ROWS", 100), ("MAX_CELLS", 1000), ("MAX_COLUMNS", 2)],
)
def test_files_past_a_limit_are_refused(read, monkeypatch, tmp_path, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="over the limit"):
        read(gzip.compress(b"a,b,c\n" + b"1,2,3\n" * 1000))
    pd.DataFrame({name: ["long " * 10] * 1000 for name in "abc"}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="over the limit"):
        as_table(tmp_path / "a.parquet")


def test_an_endless_line_is_refused(read):
    with pytest.raises(InputError, match="line over the limit"):
        read(gzip.compress(b"0" * 3 * limits.MAX_LINE_BYTES, 1))


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2**21)
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 2**20)
    with pytest.raises(InputError, match="1 MiB unpacked"):
        as_table(tmp_path / "a.xlsx")


def test_written_text_is_no_formula_and_reads_back(tmp_path):
    ids = ["=1+1", "'=1+1", "@x", "-A1", "+cmd", "007", "-5", "O'Neil", "NA"]
    write_table(pd.DataFrame({"=id": ids, "x": [0.1, np.nan, *range(7)]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == [
        *("'=id,x", "'=1+1,0.1", "''=1+1,", "'@x,0", "'-A1,1", "'+cmd,2"),
        *("007,3", "-5,4", "O'Neil,5", "NA,6"),
    ]
    table = as_table(tmp_path / "out.csv")
    table.identify("=id")
    assert table.ids.tolist() == ids
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_writing_to_a_stream_quotes_what_needs_it():
    stream = io.StringIO()
    write_table(pd.DataFrame({"a,b": ['say "hi",\nplease', None, 3], "n": [1, 2, 3]}), stream)
    assert stream.getvalue() == '"a,b",n\n"say ""hi"",\nplease",1\n,2\n"3",3\n'


def test_writing_to_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "no" / "out.csv")


@pytest.mark.parametrize(
    "name",
    ["a.csv", "a.TSV", "a.csv.gz", "a.csv.zst", "a.parquet", "a.xlsx", "a.jsonl", "a.json", "a"],
)
def test_all_that_is_written_reads_back(tmp_path, name):
    ids = ["=1+1", "007", "#N/A", 'a,"b"\tc', "Zürich"]
    x = [1.125, np.inf, np.nan, -2.5e-9, 3]
    write_table(pd.DataFrame({"id": ids, "x": x, "long": 2**60 + np.arange(5)}), tmp_path / name)
    table = as_table(tmp_path / name)
    assert table.column("id").typed.to_pylist() == ids
    np.testing.assert_array_equal(table.numbers("x"), x)
    assert table.text("long")[1] == str(2**60 + 1)


def test_other_programs_read_what_the_name_promises(tmp_path):
    frame = pd.DataFrame({"id": ["=1+1", "b"], "x": [0.5, 2.0]})
    readers = {"parquet": pd.read_parquet, "xlsx": pd.read_excel, "json": pd.read_json}
    for suffix, reader in readers.items():
        write_table(frame, tmp_path / f"a.{suffix}")
        pd.testing.assert_frame_equal(reader(tmp_path / f"a.{suffix}"), frame)
    for name in ("a.xls", "a.sav", "a.parquet.gz"):
        with pytest.raises(InputError, match="does not write"):
            write_table(frame, tmp_path / name)


def test_a_code_page_can_be_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("город,v\nМосква,1\n".encode("cp1251"))
    assert as_table(tmp_path / "a.csv", encoding="cp1251").text("город")[0] == "Москва"
    assert "--encoding" in as_table(tmp_path / "a.csv").notes[0]
    for encoding, message in (("utf-8", "not readable text in utf-8"), ("x", "not a known")):
        with pytest.raises(InputError, match=message):
            as_table(tmp_path / "a.csv", encoding=encoding)


def test_a_long_line_is_refused_wherever_it_starts(read):
    with pytest.raises(InputError, match="line over the limit"):
        read("a,b\n1," + "x" * 5 * 2**20 + "\n2,y\n")


def test_stored_numbers_are_not_read_again(read):
    for table in (read('{"x": 1.125}\n{"x": "2,5"}\n'), as_table({"x": [1.125, "2,5"]})):
        assert table.numbers("x").tolist() == [1.125, 2.5]


def test_parquet_keeps_an_index_and_long_decimal_ids(tmp_path):
    ids = [Decimal(10**20 + at) for at in range(3)]
    frame = pd.DataFrame({"key": ids}, index=pd.RangeIndex(100, 106, 2, name="well"))
    frame.to_parquet(tmp_path / "a.parquet")
    table = as_table(tmp_path / "a.parquet")
    table.identify("key")
    assert table.ids.tolist() == list(map(str, ids))
    assert table.numbers("well").tolist() == [100, 102, 104]
