from math import inf

import numpy as np
import pandas as pd
import pytest

from weaklabel.base.errors import InputError
from weaklabel.tables import as_table
from weaklabel_plugins.supervision.intervals.reading.forms import read_bounds
from weaklabel_plugins.supervision.pairs.forms import read_pairs
from weaklabel_plugins.supervision.quantiles.forms import read_quantiles


def bounds(**columns):
    lower, upper, *_ = read_bounds(as_table(columns), **{name: name for name in columns})
    return list(zip(lower, upper, strict=True))


def test_every_form_of_bounds():
    expected = [(1, 1), (-inf, 2), (3, inf), (-inf, inf)]
    assert bounds(lower=[1, -inf, 3, None], upper=[1, 2, None, None]) == expected
    assert bounds(interval=["1", "<2", "3+", "Refused"]) == expected
    assert bounds(target=[1, 2, 3, None], qualifier=[None, "'<='", ">", "="]) == expected
    assert bounds(target=[1, 3, None], event=["true", "0", None]) == [(1, 1), (3, inf), (-inf, inf)]
    assert bounds(upper=[2]) == [(-inf, 2)]
    assert bounds(interval=pd.cut(pd.Series([1, 7]), [0, 5, inf])) == [(0, 5), (5, inf)]


def test_forms_combine():
    assert bounds(interval=["0-10", "0-10"], target=[None, 4], lower=[2, 2]) == [(2, 10), (4, 4)]


def test_refusals_are_counted():
    table = as_table({"y": ["5", "Refused", "Don't know", "Refused", ""]})
    for keyword in ("interval", "target", "lower"):
        notes = read_bounds(table, **{keyword: "y"})[2]
        assert notes == ['3 rows have no label in "y": "Refused", "Don\'t know".']


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"lower": [1, 9], "upper": [2, 3.5]}, "row 1 .* lower bound 9 .* upper bound 3.5"),
        ({"lower": [inf]}, "cannot be the lower bound"),
        ({"interval": ["1-2", "lots"]}, 'row 1 .*"lots" is not an interval'),
        ({"interval": ["1-2"], "target": [5]}, "row 0 .* contradict"),
        ({"target": ["<5"]}, "use --interval"),
        ({"target": [inf]}, "not a finite value"),
        ({"target": [1], "qualifier": ["X"]}, '"X" is not a qualifier'),
        ({"target": [1], "event": [2]}, '"2" is neither true nor false'),
        ({"target": [1], "event": [None]}, "whether the value was observed"),
        ({"event": [1]}, "--event needs --target"),
    ],
)
def test_bad_bounds(columns, message):
    with pytest.raises(InputError, match=message):
        bounds(**columns)


@pytest.fixture
def items():
    table = as_table({"item": ["007", "b", "c"]})
    table.identify("item")
    return table


def test_pairs_with_results(read, items):
    given = read(
        "Left,Right,Result,weight,judge,comment\n007,b,LEFT,2,ann,\n007,c,right,,bo,hard\n"
        "b,c,tie,1,ann,\nb,unknown,,,,\nb,b,left,1,bo,\nb,c,left,0,bo,\n"
    )
    pairs = read_pairs(items, given)
    assert [part.tolist() for part in pairs[:5]] == [
        [0, 2, 1],
        [1, 0, 2],
        [False, False, True],
        [2, 1, 1],
        [0, 1, 0],
    ]
    assert pairs.notes == [
        "Skipped 1 pair with no result, at data.csv row 5.",
        "Skipped 1 pair of a row with itself, at data.csv row 6.",
    ]


def test_pairs_as_arrays(items):
    assert read_pairs(items, [("c", "007")]).winner.tolist() == [2]
    pairs = read_pairs(as_table(np.zeros((3, 1))), np.array([[2, 0], [0, 2], [2, 0]]))
    assert (pairs.winner.tolist(), pairs.loser.tolist(), pairs.judge) == (
        [2, 0, 2],
        [0, 2, 0],
        None,
    )


@pytest.mark.parametrize("position", [3, -1, 0.5, "b"])
def test_a_bad_position_suggests_ids(position):
    with pytest.raises(InputError, match=r"from 0 to 2.*--id"):
        read_pairs(as_table(np.zeros((3, 1))), [(0, position)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("winner,loser\nb,c\nb,d\n", 'row 3, column "loser": "d" is not in'),
        ("winner,loser,weight\nb,c,-1\n", '"-1" is not a weight'),
        ("left,right,result\nb,c,both\n", '"both" is not a result'),
        ("left,right,result\nb,c,\n", "no comparison to use"),
        ("first,second\nb,c\n", "must have the columns winner,loser"),
    ],
)
def test_bad_pairs(read, items, content, message):
    with pytest.raises(InputError, match=message):
        read_pairs(items, read(content))


@pytest.mark.parametrize(
    "given", [{0.75: 4, 0.25: -1, 0.5: 4}, "0.25=-1,0.5=4,0.75=4", "75% = 4; 25%: −1, .5=4,"]
)
def test_quantiles(given):
    assert [part.tolist() for part in read_quantiles(given)] == [[0.25, 0.5, 0.75], [-1, 4, 4]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("0.25=50,0.5=44", "0.25=50 is above 0.5=44"),
        ("25=31", "level 25 .* write 0.25"),
        ({1: 5}, "level 1 .* --bounds"),
        ("0.5=1,0.5=2", "given twice"),
        ("0.5=44,000", "no thousands separators"),
        ({0.5: inf}, "not a finite number"),
        ("", "No quantiles"),
        ([31, 44], "must be a dict"),
    ],
)
def test_bad_quantiles(given, message):
    with pytest.raises(InputError, match=message):
        read_quantiles(given)


def test_several_tables_of_pairs_are_read_as_one(read):
    table = read("x\n1\n2\n3\n")
    first = read("winner,loser,judge\n0,1,Ann\n1,2,Bo\n", "first.csv")
    second = read("left,right,result,judge\n0,2,right,bo\n", "second.csv")
    pairs = read_pairs(table, [first, second, np.array([[2, 1]])])
    assert (pairs.winner.tolist(), pairs.loser.tolist()) == ([0, 1, 2, 2], [1, 2, 0, 1])
    assert pairs.judge.tolist() == [0, 1, 1, -1]
