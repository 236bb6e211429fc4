import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from weaklabel.base.errors import InputError
from weaklabel.tables import as_table


def column(*cells):
    return as_table({"x": list(cells)}).column("x")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["$1,234", "$5"], [1234, 5]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["12 kg", "3.5 kg", "n/a"], [12, 3.5, np.nan]),
        (["5%", "10 %"], [5, 10]),
        (["-Inf", "∞", "1e3", " ", "NULL"], [-np.inf, np.inf, 1000, np.nan, np.nan]),
        ([1, "2", None], [1, 2, np.nan]),
    ],
)
def test_numbers_are_settled_from_their_column(cells, expected):
    np.testing.assert_array_equal(column(*cells).numbers(), expected)


@pytest.mark.parametrize("odd", ["abc", "1.2.3", "5 lb", "5%", "5 k", "2,5", "--5", "(5"])
def test_a_stray_value_is_quoted(odd):
    with pytest.raises(InputError, match=r"row 2 \(counting from 0\)") as caught:
        column("1.5", "2.25", odd).numbers()
    assert f'"{odd}"' in str(caught.value)


def test_an_ambiguous_number_is_settled_from_its_file_or_refused(read):
    assert read('a,b\n"1,234",0.5\n').numbers("a") == 1234
    assert read("a;b\n1,234;0,5\n").numbers("a") == 1.234
    assert read("a;b\n1.234;0,5\n").numbers("a") == 1234
    for content in ('a,b\n"1,234",5\n', "a;b\n1.234;5\n"):
        with pytest.raises(InputError, match="could be 1234 or a little over 1"):
            read(content).numbers("a")


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-04-03", "2026-04-25"],
        ["03/04/2026", "25/04/2026"],
        ["4/3/26", "4/25/26"],
        ["03.04.2026", "25.04.2026"],
        ["3 Apr 2026", "April 25, 2026"],
        ["2026-04-03T02:00:00+02:00", "2026/04/25 00:00"],
        list(pd.to_datetime(["2026-04-03", "2026-04-25"], utc=True).tz_convert("Asia/Tokyo")),
    ],
)
def test_dates(cells):
    assert column(*cells).holds_dates()
    assert (column(*cells).dates()[0] / 86400).tolist() == [20546, 20568]


def test_bad_dates_are_refused():
    with pytest.raises(InputError, match=r'"03/04/2026" could have the day or the month first'):
        column("03/04/2026", "05/04/2026").dates()
    with pytest.raises(InputError, match='"2026-02-30" is not a date'):
        column("2026-02-03", "2026-02-30").dates()


def test_flags_and_codes():
    np.testing.assert_array_equal(column("Yes", "0", "TRUE", "").flags(), [1, 0, 1, np.nan])
    assert column("Ann", "bo", "ann ", None).codes().tolist() == [0, 1, 0, -1]
    with pytest.raises(InputError, match='"2" is neither true nor false'):
        column(1, 2).flags()


def test_names_and_lengths():
    table = as_table({"Net income": [1, 2]})
    assert table.resolve(" net_INCOME") == "Net income"
    with pytest.raises(InputError, match='Did you mean "Net income"'):
        table.resolve("net incme")
    with pytest.raises(InputError, match="lower has 3 values, but the data has 2 rows"):
        table.numbers([1, 2, 3], "lower")


def test_arrays_are_not_copied():
    array = np.zeros((4, 3))
    assert as_table(array).array is array
    assert sparse.issparse(as_table(sparse.eye(5, format="coo")).take([1, 2]).array)
    with pytest.raises(InputError, match="Reshape"):
        as_table(np.zeros(4))


def identified(*ids):
    table = as_table({"item": list(ids)}, "items.csv")
    table.identify("item")
    return table


def test_ids_match_as_meant():
    table = identified("007", "1", "A-17", "08", "8")
    wanted = as_table({"w": ["1.0", "007", "7", "a-17", "8", "08"]})
    assert table.locate(wanted, "w").tolist() == [1, 0, 0, 2, 4, 3]
    assert identified(3, 1).locate(as_table({"w": [1.0, 3.0]}), "w").tolist() == [1, 0]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("A17", r'"A17" is not in the column "item" of items.csv. Did you mean "A-17"\?'),
        ("008", '"008" is not in'),
        (None, "an empty cell is not in"),
    ],
)
def test_unknown_ids_are_refused(wanted, message):
    with pytest.raises(InputError, match=message):
        identified("A-17", "08", "8").locate(as_table({"w": [wanted]}), "w")


def test_ids_must_be_present_and_unique():
    with pytest.raises(InputError, match=r'row 3 .*"b" is already the id of row 1'):
        identified("a", "b", "c", "b")
    with pytest.raises(InputError, match="an empty cell cannot be an id"):
        identified("a", " ")
    table = as_table({"item": ["a", "a"]})
    table.identify("item", unique=False)
    assert table.take([1]).ids.tolist() == ["a"]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", ["15-Mar-62", "1-Jan-05"], ["1962-03-15", "2005-01-01"]),
        ("x", ["3/15/62"], ["1962-03-15"]),
        ("due", ["1-Jan-28", "1-Jan-31"], ["2028-01-01", "2031-01-01"]),
        ("born", ["1-Jan-28", "1-Jan-31"], ["1928-01-01", "1931-01-01"]),
        (
            "x",
            ["2026-04-03 12:00 GMT+2", "2026-04-03 12:00 UTC-05:30"],
            ["2026-04-03T10", "2026-04-03T17:30"],
        ),
        (
            "x",
            ["Fri Apr 03 2026 12:00:00 GMT+0200 (CEST)", "2026-04-03 12:00 EST"],
            ["2026-04-03T10", "2026-04-03T17"],
        ),
    ],
)
def test_centuries_and_zones(name, cells, expected):
    seconds = as_table({name: cells}).column(name).dates()[0]
    assert seconds.astype("M8[s]").tolist() == np.array(expected, "M8[s]").tolist()


def test_a_raised_digit_is_a_power_or_no_number():
    assert column("10²", "2×10³", "5").numbers().tolist() == [100, 2000, 5]
    for cell in ("³5", "12.5¹"):
        with pytest.raises(InputError, match="is not a number"):
            column("1", cell).numbers()


def test_one_record_and_a_frames_index():
    assert as_table({"x": 1.5, "town": "Bern", "z": None}).numbers("x").tolist() == [1.5]
    assert as_table(pd.DataFrame({"x": [1, 2]}, index=["a", "b"])).take([1]).index.tolist() == ["b"]
