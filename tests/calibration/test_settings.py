"""Bands hold in the settings that users really have. The data is synthetic."""

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl

QUICK = {"models": ["linear"], "trials": 1, "jobs": 1}


def boxes(y, width):
    return {"lower": y // width * width, "upper": y // width * width + width}


def cover(frame, y):
    return np.mean((frame["lower"].to_numpy() <= y) & (y <= frame["upper"].to_numpy()))


def width(frame):
    return (frame["upper"] - frame["lower"]).to_numpy()


def test_noise_is_learnt_from_a_feature_that_does_not_move_the_mean():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=1500), "lab": rng.choice(["p", "q", "r"], 1500)})
    y = 80 + 9 * X["a"] + X["lab"].map({"p": 2, "q": 2, "r": 10}) * rng.normal(size=1500)
    model = wl.autotune(X, **boxes(y, 4), **QUICK)
    found = width(model.predict_frame({"a": [0, 0], "lab": ["p", "r"]})) / 3.29
    assert found == pytest.approx([2, 10], rel=0.15)


def test_features_that_say_nothing_of_the_noise_leave_it_alone():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(600, 12))
    model = wl.autotune(X, target=X[:, 0] + rng.normal(size=600), **QUICK)
    assert np.log(model.training.forecast.scale).std() < 0.1


def test_the_transform_finds_a_target_with_two_humps():
    def two_humps(z):
        return 20 + z + 4 * np.tanh(2 * z)

    rng = np.random.default_rng(1)
    x = rng.normal(size=(2000, 1))
    y = two_humps(x[:, 0] + 0.5 * rng.normal(size=2000))
    new, levels = np.array([[-1.0], [-0.3], [0.3], [1.0]]), [0.1, 0.5, 0.9]
    truth = two_humps(new + 0.5 * np.array([-1.2816, 0, 1.2816]))

    def error(**options):
        found = wl.autotune(x, target=y, **options, **QUICK).predict_quantiles(new, levels)
        return np.abs(found - truth).mean()

    assert error() < 0.3
    assert error() < error(transform="identity") / 2  # a given transform is left as it is


def test_a_series_keeps_its_trend_and_level_and_is_validated_forward():
    rng = np.random.default_rng(2)
    X = pd.DataFrame({"week": np.arange(130).repeat(3), "store": np.tile([7, 8, 9], 130)})
    y = (
        50 + 0.3 * X["week"] + X["store"].map({7: 0, 8: 25, 9: 5}) + rng.normal(size=390)
    ).to_numpy()
    model = wl.autotune(X[:360], order="week", group="store", **boxes(y[:360], 2), **QUICK)
    assert np.sqrt(np.mean((model.predict(X[360:]) - y[360:]) ** 2)) < 1.6
    folds = model.training.problem.folds
    for fold in range(folds.count):
        assert X["week"][folds.training(fold)].max() < X["week"][folds.held(fold)].min()


def test_bands_widen_with_the_horizon_of_a_random_walk(tmp_path):
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"t": np.arange(400.0), "a": rng.normal(size=400)})
    y = 3 * X["a"] + np.cumsum(rng.normal(size=400))
    wl.autotune(X, order="t", features=["a"], target=y, **QUICK).save(tmp_path / "m.wlm")
    near, far = width(wl.load(tmp_path / "m.wlm").predict_frame({"t": [401, 600], "a": [0, 0]}))
    assert far > 1.5 * near


def test_bands_hold_for_new_subjects_and_stay_narrow_for_known_ones(tmp_path):
    rng = np.random.default_rng(4)
    people, visits = rng.normal(size=(1100, 3)), np.arange(100).repeat(6)
    y = 40 + 4 * people[:, 0] + rng.normal(0, 6, 1100)
    noisy = y[visits] + rng.normal(size=600)
    model = wl.autotune(people[visits], target=noisy, models=["xgboost"], trials=2, jobs=1)
    model.save(tmp_path / "m.wlm")
    known, new = map(wl.load(tmp_path / "m.wlm").predict_frame, (people[:100], people[100:]))
    assert 0.82 < cover(new, y[100:]) < 0.98
    assert width(known).mean() < width(new).mean() / 2
    assert any("repeat 100 subjects" in note for note in model.summary["notes"])


@pytest.fixture(scope="module")
def houses():
    rng = np.random.default_rng(5)
    X = pd.DataFrame({"area": rng.uniform(50, 150, 900), "town": rng.choice(list("abcdef"), 900)})
    level = X["town"].map(dict(zip("abcdef", range(0, 120, 20), strict=True)))
    y = (200 + 2 * X["area"] + level + rng.normal(0, 8, 900)).to_numpy()
    return X, y, wl.autotune(X, **boxes(y, 10), **QUICK)


@pytest.mark.parametrize(
    ("column", "change", "shift"),
    [("area", lambda x: np.nan, 0), ("town", lambda x: "z", 0), ("area", lambda x: x + 90, 180)],
    ids=["blank", "unseen level", "out of range"],
)
def test_an_unfamiliar_value_widens_the_band_and_is_named(houses, column, change, shift):
    X, y, model = houses
    table = wl.as_table(X.assign(**{column: change(X[column])}))
    assert cover(model.predict_frame(table), y + shift) > 0.85
    assert any(column in note and "wider" in note for note in table.notes)


def test_familiar_rows_get_no_note_and_one_distribution_gives_bands_and_rmse(houses):
    X, y, model = houses
    table = wl.as_table(X)
    assert 0.87 < cover(model.predict_frame(table), y) < 0.94
    assert not table.notes
    rmse, (low, high) = (model.summary[f"estimated_rmse{end}"] for end in ("", "_range"))
    assert rmse == pytest.approx(np.sqrt(model.forecast(X).variance().mean()), rel=0.01)
    assert low < 8 < high < 1.6 * low


def test_the_range_is_wide_where_the_labels_say_little(houses):
    X, y, model = houses
    edges = np.r_[0, np.quantile(y, [0.1, 0.25, 0.4]), np.inf]
    box = np.searchsorted(edges, y, "right")
    coarse = wl.autotune(X, lower=edges[box - 1], upper=edges[box], **QUICK)
    fine, rough = (np.divide(*m.summary["estimated_rmse_range"][::-1]) for m in (model, coarse))
    assert rough > 1.3 * fine


def test_a_few_heavy_rows_count_as_a_few(houses):
    X, y, model = houses
    weights = np.where(np.arange(900) < 12, 1e4, 1)
    heavy = wl.autotune(X, **boxes(y, 10), weight=weights, **QUICK)
    assert cover(heavy.predict_frame(X), y) > 0.85
    assert heavy.summary["estimated_rmse"] > model.summary["estimated_rmse"]
