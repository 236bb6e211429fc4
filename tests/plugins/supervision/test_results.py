"""Laboratories' results, censoring flags and surveys' codes. All the data is synthetic."""

from math import inf

import numpy as np
import pytest

import weaklabel as wl
from weaklabel_plugins.supervision.intervals.reading.forms import read_bounds

LIMITS = [0.5, 0.5, 0.25, 0.25]


def read(columns, **keywords):
    return read_bounds(wl.as_table(columns), **keywords)


def pairs(found):
    return list(zip(found.lower.tolist(), found.upper.tolist(), strict=True))


@pytest.mark.parametrize(
    ("values", "keyword", "marks"),
    [
        ([0.5, 0.7, 0.25, 2], "nondetect", ["TRUE", "FALSE", "yes", "0"]),
        ([0.5, 0.7, 0.25, 2], "nondetect", ["ND", "", "<", ""]),
        ([None, 0.7, None, 2], "nondetect", [True, False, True, False]),
        ([0.5, 0.7, 0.25, 2], "qualifier", ["U", "J", "UJ", ""]),
        ([None, 0.7, None, 2], "qualifier", ["Not Detected", "", "*Non-detect", "Detected"]),
        ([None, 0.7, 0.25, 2], "qualifier", ["Present Below Quantification Limit", "", "<", "B"]),
        ([0, 0.7, 0, 2], "qualifier", ["ND", "'~'", "ND", "'='"]),
        ([0.25, 0.7, 0.125, 2], "nondetect", [1, 0, 1, 0]),
        (["ND", "0.7", "<0.25", "2"], "qualifier", ["", "J", "U", ""]),
        (["ND", "0.7 J", "<LOD", "2"], None, None),
        (["BLQ", "0.7", "0.25 U", "2"], None, None),
        (["n.d.", 0.7, "below detection limit", 2], None, None),
    ],
)
def test_every_way_to_write_a_nondetect(values, keyword, marks):
    columns = {"v": values, "mdl": LIMITS} | ({"q": marks} if keyword else {})
    forms = [{"target": "v", keyword: "q"}] if keyword else [{"interval": "v"}, {"target": "v"}]
    for form in forms:
        found = read(columns, limit="mdl", **form)
        assert pairs(found) == [(-inf, 0.5), (0.7, 0.7), (-inf, 0.25), (2, 2)]
        assert found.strict_upper.tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        ({"v": [1, None], "q": ["=", "<"]}, {"target": "v", "qualifier": "q"}, "row 1 .*--limit"),
        ({"v": [1, None], "q": [0, 1]}, {"target": "v", "nondetect": "q"}, "--limit"),
        ({"v": [1, 0], "q": ["", "U"]}, {"target": "v", "qualifier": "q"}, "--limit"),
        ({"v": ["1", "ND"]}, {"interval": "v"}, "--limit"),
        ({"v": ["1", "ND"]}, {"target": "v"}, "--interval; ND also needs --limit"),
        ({"v": ["1", "0.5 U", "0.2 U"]}, {"target": "v"}, '"0.5 U" .*--interval'),
        ({"v": ["1", "ND"], "l": [1, None]}, {"interval": "v", "limit": "l"}, "is not a limit"),
        ({"v": [1, None], "l": [1, 1]}, {"target": "v", "limit": "l"}, "nothing says whether"),
        ({"v": [1, None], "q": ["", "u.BG"]}, {"target": "v", "qualifier": "q"}, "not a qualifier"),
        ({"v": ["0.5 U", "0.2 U"]}, {"target": "v"}, "--interval"),
        ({"v": [1, None, None], "c": ["", "U", ""]}, {"target": "v"}, '--qualifier "c"'),
        ({"v": [1, None], "is_nd": [0, 1]}, {"target": "v"}, "--nondetect and --limit"),
        ({"v": [1, None], "c": ["", "Not Detected"]}, {"target": "v"}, '--qualifier "c"'),
    ],
)
def test_a_nondetect_never_loses_its_label(columns, keywords, message):
    with pytest.raises(wl.InputError, match=message) as caught:
        read(columns, **keywords)
    assert "leave the cell empty" not in str(caught.value)


def test_one_limit_for_all_and_rejected_results():
    assert pairs(read({"v": ["ND", "2"]}, interval="v", limit="0.1")) == [(-inf, 0.1), (2, 2)]
    found = read({"v": [1, 2, None], "q": ["R", "J", "Not Reported"]}, target="v", qualifier="q")
    assert pairs(found) == [(-inf, inf), (2, 2), (-inf, inf)]
    assert "rejected" in found.notes[-1]


WATER = {
    "ResultDetectionConditionText": ["", "", "Not Detected", "", "Not Detected"],
    "ResultMeasureValue": [3, 0.004, None, 7, None],
    "ResultMeasure/MeasureUnitCode": ["ug/l", "mg/l", "", "UG/L", ""],
    "DetectionQuantitationLimitMeasure/MeasureValue": [None, None, 0.002, None, 1],
    "DetectionQuantitationLimitMeasure/MeasureUnitCode": ["", "", "mg/L", "", "µg/L"],
}


def test_results_and_limits_each_have_their_own_units():
    condition, value, unit, limit, _ = WATER
    keywords = {"target": value, "qualifier": condition, "limit": limit}
    found = read(WATER, unit=unit, **keywords)
    assert pairs(found) == [(3, 3), (4, 4), (-inf, 2), (7, 7), (-inf, 1)]
    assert (found.unit, found.name) == ("ug/l", value)
    with pytest.raises(wl.InputError, match=r"mixes units.*--unit"):
        read(WATER, **keywords)


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        (["nM", "uM", "nM"], 2000),
        (["ug.mL-1", "mg.mL-1", "ug.mL-1"], 2000),
        (["ppb", "mg/kg", "ppb"], 2000),
        (["°C", "F", "C"], -50 / 3),
        (["Days", "weeks", "day"], 14),
        (["CFU/100mL", "cfu/ml", "cfu/100 mL"], 200),
        (["mg/L as N", "ug/L as N", "mg/l as N"], 0.002),
    ],
)
def test_units_are_converted_to_the_commonest(units, expected):
    for keywords in ({"target": "v"}, {"lower": "v", "upper": "v"}, {"interval": "v"}):
        found = read({"v": [1, 2, 3], "u": units}, unit="u", **keywords)
        assert found.upper == pytest.approx([1, expected, 3])


@pytest.mark.parametrize(
    ("units", "message"),
    [
        (["USD", "EUR", "USD"], '"EUR", which cannot be converted to "USD"'),
        (["nM", "ug.mL-1", "nM"], "row 1 .*cannot be converted"),
        (["mg/L as N", "mg/L as NO3", "mg/L as N"], "cannot be converted"),
        (["nM", "", "uM"], "gives no unit"),
        (["Year", "Hour", "Year"], "same period"),
    ],
)
def test_units_that_cannot_be_converted(units, message):
    with pytest.raises(wl.InputError, match=message):
        read({"wage": [1, 2, 3], "u": units}, target="wage", unit="u")


@pytest.mark.parametrize(
    "other",
    [{"dose": [1, 2], "dose_unit": ["mg", "g"]}, {"unit": ["ICU", "ER"]}, {"size": ["M", "L"]}],
)
def test_other_columns_units_are_not_the_labels(other):
    assert pairs(read({"v": [1, 2], **other}, target="v")) == [(1, 1), (2, 2)]


def test_units_are_known_under_any_name_and_a_state_is_no_nondetect():
    with pytest.raises(wl.InputError, match="mixes units"):
        read({"u": ["mg/L", "ug/L"], "v": [1, 2]}, target="v")
    assert pairs(read({"v": [1, None], "state": ["TX", "ND"]}, target="v")) == [(1, 1), (-inf, inf)]


def test_new_labels_are_read_in_the_unit_of_the_training_labels():
    table = wl.as_table({"v": ["2 µM", "<1 µM"]})
    table.label_unit = "nM"
    assert pairs(read_bounds(table, interval="v")) == [(2000, 2000), (-inf, 1000)]


def test_columns_that_label_keywords_name_are_no_features():
    columns = {"x": [1, 5, 2, 4], "v": ["ND", "1", "2", "ND"], "mdl": LIMITS, "u": ["g", "mg"] * 2}
    found = wl.inspect(columns, interval="v", limit="mdl", unit="u")
    assert [each["role"] for each in found["columns"]] == ["feature", "label", "label", "label"]


@pytest.mark.parametrize(
    ("side", "true_when_cut", "right"),
    [(1, True, "censored"), (1, False, "event"), (-1, True, "nondetect"), (-1, False, None)],
)
def test_a_flag_is_refused_unless_it_is_given_the_right_way(side, true_when_cut, right):
    random = np.random.default_rng(0)
    y, limit = random.normal(50, 10, 200), random.choice([45, 50, 55], 200)
    cut = side * y > side * limit
    columns = {"v": np.where(cut, limit, y), "cens": cut == true_when_cut}
    for keyword in ("event", "censored", "nondetect"):
        if keyword == right:
            found = read(columns, target="v", **{keyword: "cens"})
            assert ((found.lower <= y) & (y <= found.upper)).all()
            continue
        advice = f"Give it as --{right}" if right else "Swap its true and false"
        with pytest.raises(wl.InputError, match=advice):
            read(columns, target="v", **{keyword: "cens"})


def test_a_stock_column_shows_a_backwards_flag_where_no_value_repeats():
    demand, stock = np.random.default_rng(0).normal(50, 10, (2, 200))
    columns = {"stock": stock, "sold": np.minimum(demand, stock), "out": demand > stock}
    with pytest.raises(wl.InputError, match=r'equal "stock".*--censored'):
        read(columns, target="sold", event="out")
    assert (
        np.isinf(read(columns, target="sold", censored="out").upper).sum() == columns["out"].sum()
    )


def test_events_at_a_few_visits_are_not_taken_for_limits():
    random = np.random.default_rng(0)
    visit, left = random.choice([6, 12, 18, inf], 200), random.uniform(0, 30, 200)
    found = read({"t": np.minimum(visit, left), "e": visit < left}, target="t", event="e")
    assert (found.lower == found.upper).sum() == (visit < left).sum()


SCORES = np.random.default_rng(0).normal(50, 10, 200).round(1)
PAY = np.random.default_rng(0).lognormal(11, 0.6, 200).round()
RATINGS = np.arange(200) % 5 + 1


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (SCORES, [99998]),
        (SCORES, [997, 998, 999]),
        (SCORES, [-999]),
        (PAY, [99998] * 5),
        (PAY, [-1, -1, -8, -9]),
        (RATINGS, [99, 99]),
        (RATINGS, [-9, -9]),
    ],
)
def test_codes_among_values_are_refused(values, codes):
    column = {"y": np.r_[values, codes]}
    with pytest.raises(wl.InputError, match=f'"{codes[0]}" looks like a code'):
        read(column, target="y")
    assert read(column, lower="y", upper="y").upper[-1] == codes[-1]


@pytest.mark.parametrize(
    "values",
    [
        RATINGS,
        RATINGS - 2,
        np.r_[RATINGS - 1, 9],
        np.r_[SCORES, 99],
        np.r_[PAY, [99999] * 9],
        np.arange(100),
    ],
)
def test_ratings_counts_and_round_prices_are_values(values):
    np.testing.assert_array_equal(read({"y": values}, target="y").lower, values)


@pytest.mark.parametrize(
    ("cells", "keyword", "message"),
    [
        ([*RATINGS, 99], "interval", "codes of boxes"),
        (["$1,000-$2,000", "$2,000-$3,000"] * 9 + ["99"], "interval", "looks like a code"),
        (["1", "2", "3", "2,3"], "target", "several ticks"),
        (["None", "1", "2"], "target", "the answer 0 or a blank"),
    ],
)
def test_codes_are_not_brackets(cells, keyword, message):
    with pytest.raises(wl.InputError, match=message):
        read({"y": cells}, **{keyword: "y"})


def test_the_labels_name_and_currency():
    found = read(
        {"pay_low": ["$1", "$2"], "pay_high": ["$2", ""]}, lower="pay_low", upper="pay_high"
    )
    assert (found.name, found.unit) == ("pay", "$")
