"""Every label type against every model: a known function must be recovered on new rows."""

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.registry.manager import Registry

inf = np.inf
ROWS = 200
INDEX = np.arange(ROWS)
BIDS = 15 + INDEX % 6 * 2.0
MODELS = [record for record in Registry().records("model") if record.name != "constant"]


def with_ties(d):
    left, right = d.pairs.T
    result = np.where(d.y[left] - d.y[right] < 0.3, "tie", "left")
    return pd.DataFrame({"left": left, "right": right, "result": result})


LABELS = {
    "exact": lambda d: {"target": d.y},
    "brackets": lambda d: {"lower": d.lower, "upper": d.upper},
    "right-censored": lambda d: {"target": np.minimum(d.y, BIDS + 2), "event": d.y < BIDS + 2},
    "detection limit": lambda d: {
        "target": np.maximum(d.y, 18),
        "qualifier": np.where(d.y < 18, "<", "="),
    },
    "yes or no": lambda d: {
        "lower": np.where(d.y > BIDS, BIDS, -inf),
        "upper": np.where(d.y > BIDS, inf, BIDS),
    },
    "pairs, ties and quantiles": lambda d: {"pairs": with_ties(d), "quantiles": d.quantiles},
    "pairs and a few values": lambda d: {
        "pairs": d.pairs,
        "target": np.where(INDEX < 30, d.y, np.nan),
    },
    # The rows of weight 0 have wrong labels, so a model that ignores weights fails.
    "all, weighted and grouped": lambda d: {
        "lower": np.where(INDEX % 3, d.lower, 39 - d.upper),
        "upper": np.where(INDEX % 3, d.upper, 39 - d.lower),
        "pairs": d.pairs,
        "quantiles": d.quantiles,
        "weight": INDEX % 3,
        "group": INDEX // 4,
    },
}


def unexplained(model, new):
    """The error against the known function, as a share of that function's s.d."""
    return np.sqrt(np.mean((model.predict(new.X) - new.truth) ** 2)) / new.truth.std()


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("record", MODELS, ids=lambda record: record.name)
def test_a_known_function_is_recovered(simulate, record, labels):
    if record.missing:
        pytest.skip(record.missing)
    data = simulate(ROWS)
    model = wl.train(data.X, model=record.name, **LABELS[labels](data))
    assert unexplained(model, simulate(seed=1)) < 0.45


@pytest.mark.parametrize("noise", ["logistic", "extreme"])
@pytest.mark.parametrize("labels", ["brackets", "pairs, ties and quantiles"])
def test_the_other_noises_recover_it_too(simulate, noise, labels):
    data = simulate(ROWS)
    model = wl.train(data.X, noise=noise, transform="log", **LABELS[labels](data))
    assert unexplained(model, simulate(seed=1)) < 0.25


@pytest.mark.parametrize("rule", ["best", "ensemble"])
def test_the_search_finds_a_curve_and_its_bands_hold(simulate, rule):
    data, new = simulate(ROWS), simulate(1000, seed=1)
    for each in (data, new):
        bend = 4 * np.cos(2 * each.X[:, 2])
        each.truth, each.y = each.truth + bend, each.y + bend
    lower = np.floor(data.y / 2) * 2
    model = wl.autotune(data.X, lower=lower, upper=lower + 2, rule=rule, trials=3, jobs=1)
    low, high = model.predict_quantiles(new.X, [0.05, 0.95]).T
    error = np.sqrt(np.mean((model.predict(new.X) - new.y) ** 2))
    assert unexplained(model, new) < 0.25  # a straight line leaves over 0.6
    assert 0.82 < np.mean((low <= new.y) & (new.y <= high)) < 0.97
    assert model.summary["estimated_rmse"] == pytest.approx(error, rel=0.25)
