"""Many rows take compiled loops and threads, and must get the scores that a few rows get."""

import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xgboost

import weaklabel as wl
from weaklabel.execution.job import checked_scores
from weaklabel.execution.threads import limited
from weaklabel_plugins.models.smooth.tables import MANY_ROWS, Places, lines
from weaklabel_plugins.models.trees.heaps import Heaps


def table(kind, rows, rng):
    frame = pd.DataFrame({"flag": rng.random(rows) < 0.3, "other": rng.random(rows) < 0.5})
    if kind != "flags":
        frame["x"], frame["size"] = rng.normal(size=rows), rng.lognormal(0, 2, rows)
        frame["count"], frame["grade"] = rng.integers(4, size=rows), rng.choice([*"abcd"], rows)
    return frame


@pytest.mark.parametrize("kind", ["mixed", "flags"])
@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("splines", {}),
        ("gp", {"effects": True, "landmarks": 150}),
        ("networks", {"steps": 40}),
        ("xgboost", {"rounds": 20, "base": "splines", "depth": 7}),
        ("xgboost", {"rounds": 2, "min_weight": 1e6}),
    ],
)
def test_many_rows_score_as_a_few_do(model, params, kind):
    rng = np.random.default_rng(0)
    known, new = table(kind, 200, rng), table(kind, MANY_ROWS + 7, rng)
    y = known["flag"] * (known["other"] + np.sin(2 * known.get("x", 1))) + rng.normal(0, 0.1, 200)
    fitted = wl.train(known, target=y, model=model, params=params, sigma=0.2)
    if kind == "mixed":
        new.loc[:3, "x"] = [-1e12, 1e12, 9, -9]
    own, X = fitted.blend.members[0].model, fitted.features.transform(wl.as_table(new))
    few = np.concatenate([own.predict(part) for part in np.array_split(X, 2)])
    assert own.predict(X) == pytest.approx(few, rel=1e-4, abs=2e-4)


@pytest.mark.parametrize("count", [2, 3, 48])
def test_places_interpolate_as_numpy_does(count):
    rng = np.random.default_rng(count)
    knots, heights = 5 + np.cumsum(10.0 ** rng.uniform(-10, 0, count)), rng.normal(size=count)
    x = np.r_[knots, (knots[1:] + knots[:-1]) / 2, rng.uniform(4, knots[-1] + 1, 700)]
    curves = [(0, knots, heights)]
    found = Places(x[:, None], curves).total(lines(curves))
    assert found == pytest.approx(np.interp(x, knots, heights), abs=1e-6)


def test_a_damaged_curve_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        Places(np.zeros((3, 1)), [(0, np.arange(5.0), np.zeros(3))])


class Witness(wl.Constant):
    def predict(self, X):
        self.threads.add(threading.get_ident())
        return X[:, 0]


@pytest.mark.parametrize(("concurrent", "limit"), [(True, 2), (True, 1), (False, 2)])
def test_threads_need_the_models_consent_and_keep_to_the_limit(concurrent, limit):
    model, X = Witness(), np.arange(100_001.0)[:, None]
    model.threads, model.concurrent = set(), concurrent
    with limited(limit):
        assert (checked_scores(model, X) == X[:, 0]).all()
    assert (model.threads == {threading.get_ident()}) == (not concurrent or limit == 1)


@pytest.mark.parametrize("depth", [3, 14])
def test_heaps_agree_with_xgboost_on_the_cuts_themselves_or_decline(depth):
    rng = np.random.default_rng(1)
    X = rng.integers(20, size=(2000, 4)).astype(np.float32)
    data = xgboost.DMatrix(X, rng.normal(size=2000))
    booster = xgboost.train({"max_depth": depth, "base_score": 0, "nthread": 1}, data, 5)
    heaps = Heaps.of(booster)
    assert (heaps is None) == (depth == 14)
    if heaps:
        assert heaps.scores(X) == pytest.approx(booster.predict(data), abs=1e-6)
        with pytest.raises(ValueError, match="do not fit"):
            heaps.scores(X[:, :2])


def test_threads_share_the_gradient_and_grow_the_same_trees():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(110_000, 2))
    lower = np.floor(np.abs(X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=len(X)))
    upper, lower[::7] = np.where(np.arange(len(X)) % 7, lower + 1, np.nan), np.nan
    fit = partial(wl.train, X, lower=lower, upper=upper, model="xgboost", sigma=0.3)
    params = {"rounds": 8, "eta": 0.5, "subsample": 1.0, "colsample": 1.0}
    one, two = (fit(params=params, jobs=jobs).predict(X[:500]) for jobs in (1, 2))
    assert two == pytest.approx(one, abs=1e-4)
    assert np.std(two - np.abs(X[:500, 0]) - X[:500, 1]) < 0.3


@pytest.mark.parametrize("bounded", [False, True])
def test_a_forecast_of_many_rows_keeps_each_rows_own_figures(bounded):
    rng = np.random.default_rng(3)
    location, scale = rng.normal(size=20_000), rng.lognormal(-1, 0.3, 20_000)
    within = (np.exp(np.floor(location)), np.exp(np.ceil(location))) if bounded else None
    knots = np.linspace(-9, 9, 300)
    forecast = wl.Forecast(location, scale, wl.Link(wl.Curve(knots, np.exp(knots))), within)
    rows = rng.permutation(20_000)[:50]
    for name, values in forecast.take(rows).summary().items():
        assert forecast.summary()[name][rows] == pytest.approx(values, rel=1e-12)
