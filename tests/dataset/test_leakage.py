import numpy as np
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.dataset.leakage import restating_columns

random = np.random.default_rng(0)
Y = random.lognormal(3, 0.5, 400)
NOISE = random.normal(size=400)
BOX = np.searchsorted([10, 20, 30, 40], Y)
EDGES = np.array([0, 10, 20, 30, 40, np.inf])
STOCK = random.integers(15, 40, 400)
SOLD = np.minimum(Y, STOCK)
LABELS = {
    "exact": (Y, Y),
    "rounded": (Y // 5, Y // 5),
    "brackets": (EDGES[BOX], EDGES[BOX + 1]),
    "capped": (SOLD, np.where(Y > STOCK, np.inf, Y)),
    "rarely capped": (np.minimum(Y, 65), np.where(Y > 65, np.inf, Y)),
    "yes or no": (np.where(Y > STOCK, STOCK, 0), np.where(Y > STOCK, np.inf, STOCK)),
}


def restating(label, **columns):
    bounds = np.column_stack(LABELS.get(label, label) if isinstance(label, str) else label)
    return restating_columns(wl.as_table(columns), columns, bounds.astype(float))


LEAKS = {
    "a copy": ("exact", Y),
    "another unit": ("exact", 1.8 * Y + 32),
    "a rounded logarithm": ("exact", (9 - np.log10(Y)).round(2)),
    "ranks": ("exact", Y.argsort().argsort()),
    "a flag": ("exact", Y > 25),
    "a flag in words": ("exact", np.where(Y > 40, "exceeds", "ok")),
    "classes": ("exact", np.array(list("vwxyz"))[BOX]),
    "a copy on some rows": ("exact", np.where(NOISE > 0, Y, np.nan)),
    "a logarithm or 0": ("exact", np.where(NOISE > 0, np.log(Y), 0)),
    "filled only for the high": ("exact", np.where(Y > 25, NOISE, np.nan)),
    "a flag of a rating": ("rounded", Y >= 20),
    "before rounding": ("rounded", Y),
    "a code": ("brackets", BOX + 1),
    "a code with a slip": ("brackets", np.r_[9, BOX[1:]]),
    "codes in no order": ("brackets", np.array([4, 1, 7, 2, 3])[BOX]),
    "names": ("brackets", np.array(["low", "low", "mid", "mid", "high"])[BOX]),
    "text": ("brackets", [f"${a:,.0f}+" for a in EDGES[BOX]]),
    "the value in the bracket": ("brackets", Y),
    "its logarithm": ("brackets", np.log(Y)),
    "the censoring flag": ("capped", np.where(Y > STOCK, "sold out", "in stock")),
    "what was left": ("capped", STOCK - SOLD),
    "the limit where it was reached": ("capped", np.where(Y > STOCK, STOCK, np.nan)),
    "the recorded value": ("capped", SOLD),
    "a nearly constant flag": ("rarely capped", np.where(Y > 65, 2, 1)),
    "the answer": ("yes or no", Y > STOCK),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_recoded_label_is_caught(kind):
    label, column = LEAKS[kind]
    assert restating(label, x=column, other=NOISE) == ["x"]


def test_the_parts_of_a_sum_or_a_ratio_are_caught():
    area = STOCK + 0.5
    assert restating("exact", a=NOISE, b=Y - NOISE, c=STOCK) == ["a", "b"]
    assert restating("exact", area=area, each=(Y / area).round(3), c=NOISE) == ["area", "each"]


def test_a_second_bid_and_the_answers_are_caught():
    first = 10.0 * 2 ** (STOCK % 3)
    second = np.where(first < Y, 2 * first, first / 2)
    bids = np.array([first, second])
    bounds = np.where(bids < Y, bids, 0).max(axis=0), np.where(bids < Y, np.inf, bids).min(axis=0)
    columns = {"first": first, "second": second, "yes": first < Y, "yes again": second < Y}
    assert restating(bounds, **columns) == ["second", "yes", "yes again"]


@pytest.mark.parametrize("label", LABELS)
def test_strong_features_and_limits_pass(label):
    gauge = Y + 0.5 * NOISE
    columns = {"gauge": gauge, "high": gauge + NOISE > 25, "stock": STOCK, "rare": NOISE > 2.5}
    assert not restating(label, **columns, site=[f"s{at // 4}" for at in range(400)])


@pytest.mark.parametrize("rows", [20, 60, 200])
def test_a_large_effect_is_no_recoding(rows):
    for seed in range(20):
        random = np.random.default_rng(seed)
        dose, x = random.integers(0, 2, rows), random.normal(size=rows)
        y = 8 * dose + x
        assert not restating((y, y), dose=dose, gauge=y + random.normal(0, 0.4, rows))


def test_two_series_that_only_grow_are_no_recoding():
    assert not restating((Y.cumsum(), Y.cumsum()), people=STOCK.cumsum() ** 2)


def test_a_groups_features_and_counted_rows_are_no_recoding():
    firm = np.arange(400) // 20
    assert not restating((Y[firm], Y[firm]), size=NOISE[firm])
    rows = {"x": [3, 1, 4, 2], "y": ["0-1", "1-2", "2-3", "3-4"], "n": [50, 60, 70, 80]}
    assert not wl.inspect(rows, interval="y", count="n")["problems"]


def test_a_fit_stops_unless_the_column_is_asked_for():
    frame = pd.DataFrame({"x": NOISE, "log": np.log(Y), "y": Y})
    with pytest.raises(wl.InputError, match='"log" of the data restates the label'):
        wl.train(frame, target="y")
    assert not wl.inspect(frame, target="y", features="x,log")["problems"]


def test_a_stock_is_kept_and_a_bid_is_left_out():
    for label, role, note in (("capped", "feature", "Kept"), ("yes or no", "not used", "Left out")):
        lower, upper = LABELS[label]
        found = wl.inspect({"limit": STOCK, "x": NOISE}, lower=lower, upper=upper)
        assert (found["columns"][0]["role"], found["problems"]) == (role, [])
        assert found["notes"][0].startswith(f'{note} "limit"')
