"""SPSS and Stata files, and the headers that survey tools write. All the data is synthetic."""

from math import inf

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import weaklabel as wl
from weaklabel.features.feature_map import FeatureMap
from weaklabel.tables import write_table
from weaklabel.tables.files import limits
from weaklabel_plugins.supervision.intervals.reading.forms import read_bounds

CODES = {"pay": [1, 2, 99, 3], "age": [30, 89, 45, 98], "mood": [1, 5, 5, 1], "ill": [1, 2, 2, 1]}
LABELS = {
    "pay": {1: "Under $10", 2: "$10 to $20", 3: "$20 or more", 99: "Refused"},
    "age": {89: "89 or older", 98: "Don't know"},
    "mood": {1: "Poor", 5: "Good"},
    "ill": {1: "Yes", 2: "No"},
}


@pytest.fixture(params=["sav", "zsav", "dta", "old dta"])
def survey(request, tmp_path):
    frame, path = pd.DataFrame(CODES), tmp_path / "survey"
    if "sav" in request.param:
        options = {"missing_ranges": {"pay": [99]}, "compress": request.param == "zsav"}
        pyreadstat.write_sav(frame, path, variable_value_labels=LABELS, **options)
    else:
        version = 118 if request.param == "dta" else 114
        frame.to_stata(path, write_index=False, value_labels=LABELS, version=version)
    return path


def test_labelled_codes_are_read_as_each_use_needs(survey):
    table = wl.as_table(survey)
    assert read_bounds(table, interval="pay").upper.tolist() == [10, 20, inf, inf]
    assert read_bounds(table, interval="age").upper.tolist() == [30, inf, 45, inf]
    assert read_bounds(table, target="mood", event="ill").upper.tolist() == [1, inf, inf, 1]
    np.testing.assert_array_equal(table.numbers("age"), [30, 89, 45, np.nan])
    assert table.text("mood").tolist() == ["Poor", "Good", "Good", "Poor"]
    with pytest.raises(wl.InputError, match="--interval"):
        read_bounds(table, target="pay")


def test_new_rows_may_hold_the_codes_or_their_labels(survey):
    features, X = FeatureMap.fit(wl.as_table(survey), features="mood,ill")
    codes = pd.DataFrame(CODES)
    for new in (survey, codes, codes.replace(LABELS)):
        np.testing.assert_array_equal(features.transform(wl.as_table(new)), X)


def test_declared_missing_values_are_blank(tmp_path):
    frame = pd.DataFrame({"x": [1.125, 997, 999, -1]})
    missing = {"x": [{"lo": 997, "hi": 999}, -1]}
    labels = {"x": {-1: "<0.5"}}
    pyreadstat.write_sav(
        frame, tmp_path / "a.sav", missing_ranges=missing, variable_value_labels=labels
    )
    pyreadstat.write_dta(
        pd.DataFrame({"x": [1.125, "a", "b", None]}),
        tmp_path / "a.dta",
        missing_user_values={"x": ["a", "b"]},
    )
    for name in ("a.sav", "a.dta"):
        found = wl.as_table(tmp_path / name).numbers("x")
        np.testing.assert_array_equal(found, [1.125, np.nan, np.nan, np.nan])
    assert read_bounds(wl.as_table(tmp_path / "a.sav"), interval="x").upper[-1] == 0.5


def test_limits_and_damage(survey, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_CELLS", 10)
        with pytest.raises(wl.InputError, match="over the limit"):
            wl.as_table(survey)
    survey.write_bytes(survey.read_bytes()[:200])
    with pytest.raises(wl.InputError, match="cannot be read"):
        wl.as_table(survey)


ANSWERS = [["31", "Bern", "10-20"], ["45", "Chur", "20-30"], ["52", "Bern", "30+"]] * 2
QUESTIONS = ["How old are you?", "Where do you live?", "What do you earn?"]
HEADERS = {
    "qualtrics": [QUESTIONS, [f'{{"ImportId":"QID{at}"}}' for at in range(3)]],
    "questions": [QUESTIONS],
    "labels": [["Age in years", "Home town", "Pay"]],
    "surveymonkey": [["Open-Ended Response", "Response", "Response"]],
    "questions and units": [QUESTIONS, ["years", None, "EUR"]],
}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize("header", HEADERS)
def test_extra_header_rows_are_left_out(tmp_path, header, suffix):
    path = tmp_path / f"export.{suffix}"
    write_table(pd.DataFrame(HEADERS[header] + ANSWERS, columns=["Q1", "Q2", "Q3"]), path)
    table = wl.as_table(path)
    assert table.numbers("Q1").tolist() == [31, 45, 52] * 2
    assert len(table.notes) == len(HEADERS[header])


def test_a_column_may_be_named_response(read):
    assert read("Trial 3\nDose,Response\n1,2\n3,4\n5,6\n").columns == ["Dose", "Response"]


def test_a_question_over_several_columns_and_a_repeated_header(read):
    table = read(
        "ID,Age?,How do you travel?,\n,Response,Bus,Car\n1,30,Bus,Car\n2,40,,Car\n3,50,Bus,Car\n"
    )
    assert table.numbers("Age?").tolist() == [30, 40, 50]
    assert read("a,b\n1,2\n3,4\n5,6\na,b\n7,8\n").numbers("a").tolist() == [1, 3, 5, 7]


@pytest.mark.parametrize(
    "first", ["ND,BLQ,", "W1,Not detected,<LOD", "lots,2,", "W1,Refused,Less than 5"]
)
def test_a_first_row_of_answers_stays(read, first):
    assert len(read(f"a,b,c\n{first}\n1,2,3\n4,5,6\n7,8,9\n")) == 4
