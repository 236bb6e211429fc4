import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import weaklabel as wl

WEIGHTS = "weights are relative, and repeating rows changes the folds"
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": WEIGHTS,
    "check_sample_weight_equivalence_on_sparse_data": WEIGHTS,
}


def regressor(**options):
    return wl.WeakRegressor(**{"trials": 1, "models": ["linear"], "jobs": 1, **options})


@pytest.fixture
def X(data):
    return data[["a", "b"]]


@pytest.fixture
def bounds(data):
    y = data["y"].to_numpy()
    return np.column_stack(
        [np.where(y < 17, -np.inf, y // 1), np.where(y > 23, np.inf, y // 1 + 1)]
    )


@pytest.fixture
def pairs(data):
    ends = np.random.default_rng(0).integers(len(data), size=(900, 2))
    return np.take_along_axis(ends, np.argsort(-data["y"].to_numpy()[ends], axis=1), axis=1)


def test_scikit_learns_own_checks():
    results = estimator_checks.check_estimator(
        regressor(), expected_failed_checks=EXPECTED_FAILURES, on_skip=None
    )
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == {
        *EXPECTED_FAILURES
    }
    estimator_checks.check_dataframe_column_names_consistency("WeakRegressor", regressor())


def test_every_search_option_is_a_parameter():
    from weaklabel.contracts.options import SearchOptions

    run_folder = {"out", "resume", "overwrite"}  # clones would fight over one folder
    assert set(vars(SearchOptions())) - run_folder <= set(regressor().get_params())


def test_transform_is_a_parameter_and_not_a_method(X, data):
    model = clone(regressor(transform="sqrt")).set_params(transform="log")
    assert not hasattr(make_pipeline(model), "transform")
    assert "transform='log'" in repr(model)
    assert model.fit(X, data["y"]).predictor_.summary["transform"] == "log"


def test_a_grid_search_on_open_intervals_prefers_the_sound_model(X, bounds):
    pipeline = make_pipeline(StandardScaler(), regressor())
    grid = {"weakregressor__params": [{"linear.alpha": 1.0}], "weakregressor__seed": [0, 1]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, bounds)
    blind = cross_val_score(pipeline, X[["b"]], bounds, cv=2, error_score="raise")
    assert search.best_score_ > blind.max() + 0.3


def test_scores_are_r2_and_the_log_likelihood(X, data, bounds):
    model = regressor(noise="normal", transform="identity").fit(X, bounds)
    assert model.score(X, data["y"]) == pytest.approx(r2_score(data["y"], model.predict(X)))
    forecast, weights = model.predictor_.forecast(X), np.arange(len(X)) % 3
    chances = forecast.cdf(bounds[:, 1]) - forecast.cdf(bounds[:, 0])
    expected = np.average(np.log(chances), weights=weights)
    assert model.score(X, bounds, weights) == pytest.approx(expected, rel=1e-5)


def test_rows_of_no_weight_are_ignored(X, data):
    spoilt = np.arange(len(X)) % 3 == 0
    model = regressor().fit(X, np.where(spoilt, 40 - data["y"], data["y"]), sample_weight=~spoilt)
    assert model.score(X, data["y"]) > 0.8


def test_polars_and_pandas_agree(X, data):
    frame = X.assign(kind=np.where(data["b"] > 0, "up", "down"))
    polars = pl.DataFrame({name: column.tolist() for name, column in frame.items()})
    model = regressor().fit(polars, pl.Series(data["y"].to_numpy()))
    assert list(model.feature_names_in_) == ["a", "b", "kind"]
    np.testing.assert_allclose(
        model.predict(polars), regressor().fit(frame, data["y"]).predict(frame)
    )
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(frame), model.predict(polars)
    )


def test_columns_match_by_position_without_names(X, data):
    model = regressor().fit(X, data["y"])
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(model.predict(X.to_numpy()), model.predict(X))


@pytest.mark.parametrize("y", [None, np.ones((120, 3)), np.ones(7), ["a"] * 120])
def test_bad_labels_are_input_errors(X, y):
    with pytest.raises(wl.InputError):
        regressor().fit(X, y)


def test_pairs_cross_validate(X, pairs):
    model, cv = regressor(quantiles={0.25: 18, 0.75: 22}), KFold(2, shuffle=True, random_state=0)
    scores = cross_val_score(model, X, wl.PairLabels(X, pairs), cv=cv, error_score="raise")
    blind = cross_val_score(model, X[["b"]], wl.PairLabels(X, pairs), cv=cv, error_score="raise")
    assert scores.min() > -0.4
    assert blind.max() < np.log(0.5) + 0.05  # no better than a coin, so nothing leaks


def test_pairs_mix_with_exact_values(X, data, pairs):
    y = wl.PairLabels(X, pairs, data["y"].where(data.index % 4 == 0))
    model = regressor().fit(X, y)
    assert set(model.predictor_.summary["labels"]) == {"intervals", "pairs"}
    assert model.score(X, data["y"]) > 0.8
    assert np.isfinite(model.score(X[:1], y[:1]))


def test_pairs_keep_their_ids_ties_weights_and_judges():
    X = pd.DataFrame({"item": list("abcd"), "x": range(4)})
    table = {"left": list("abd"), "right": list("bdc"), "result": ["left", "tie", "right"]}
    table |= {"weight": [1, 2, 3], "judge": ["p", "q", "r"]}
    part = wl.PairLabels(X, table, id="item")[[3, 2, 1]]
    assert pd.DataFrame(part.pairs).values.tolist() == [
        [2, 0, "tie", 2, "q"],
        [0, 1, "right", 3, "r"],
    ]
    with pytest.raises(wl.InputError, match="no pair has both"):
        regressor().fit(X[["x"]][:2], part[[1, 2]])


ENDS = np.array([(i, j) for i in range(8) for j in range(i) if (i + j) % 3])


@settings(max_examples=20)
@given(st.lists(st.integers(0, 7), min_size=1, unique=True))
def test_a_part_holds_exactly_the_pairs_inside_it(rows):
    part = wl.PairLabels(np.zeros((8, 1)), ENDS)[rows].pairs
    found = [(rows[i], rows[j]) for i, j in zip(part["left"], part["right"], strict=True)]
    assert found == [(i, j) for i, j in ENDS if i in rows and j in rows]


@pytest.mark.parametrize("form", ["structured", "frame", "time first", "event first", "tuple"])
def test_the_survival_libraries_forms_of_y(form):
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 2))
    life, study = np.exp(3 + 0.3 * X[:, 0] + random.normal(0, 0.2, 80)), random.uniform(15, 40, 80)
    time, event = np.minimum(life, study), life < study
    y = {
        "structured": np.rec.fromarrays([event, time], names="cens,time"),
        "frame": pd.DataFrame({"duration": time, "status": event.astype(int)}),
        "time first": np.column_stack([time, event]),
        "event first": np.column_stack([event, time]),
        "tuple": (time, event),
    }[form]
    bounds = np.column_stack([time, np.where(event, time, np.inf)])
    fits = [
        wl.WeakRegressor(trials=1, models=["linear"], jobs=1).fit(X, each) for each in (y, bounds)
    ]
    np.testing.assert_allclose(fits[0].predict(X), fits[1].predict(X))
    assert fits[0].score(X, y) == pytest.approx(fits[1].score(X, bounds))


def test_two_columns_that_are_no_bounds_say_how_they_were_read():
    X, time = np.arange(8.0)[:, None], np.arange(8.0) + 5
    with pytest.raises(wl.InputError, match="read as lower and upper bounds"):
        wl.WeakRegressor().fit(X, np.column_stack([time, time % 2 + 1]))
    with pytest.raises(wl.InputError, match="censored=flag"):
        wl.WeakRegressor().fit(X, pd.DataFrame({"time": time, "censored": time % 2}))
