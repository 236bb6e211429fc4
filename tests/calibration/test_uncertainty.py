"""Bands, tails and judges, on synthetic data whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl

QUICK = {"models": ["linear"], "trials": 1, "jobs": 1}


def test_bands_widen_where_the_noise_is_larger():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 1))
    y = 3 * x[:, 0] + np.exp(0.4 * x[:, 0]) * rng.normal(size=4000)
    model = wl.autotune(x, lower=np.floor(y), upper=np.floor(y) + 1, transform="identity", **QUICK)
    low, high = model.predict_quantiles([[-1.5], [0], [1.5]], [0.05, 0.95]).T
    assert high - low == pytest.approx(2 * 1.645 * np.exp([-0.6, 0, 0.6]), rel=0.15)


def test_bands_widen_under_a_detection_limit_only():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(1500, 1))
    y = x[:, 0] + 0.2 * rng.normal(size=1500)
    model = wl.autotune(x, lower=np.where(y < 0, -np.inf, y), upper=y.clip(0), **QUICK)
    below, above = np.ptp(model.predict_quantiles([[-2], [1]], [0.05, 0.95]), axis=1)
    assert above == pytest.approx(2 * 1.645 * 0.2, rel=0.15)
    assert below > 2 * above


@pytest.mark.parametrize("noise", ["normal", "logistic", "extreme"])
def test_the_mean_stays_in_reach_under_heavy_censoring(noise):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(800, 3))
    y = np.exp(X[:, 0] + 3 * rng.normal(size=800))
    limit = np.quantile(y, 0.15)
    model = wl.autotune(X, target=y.clip(max=limit), event=y < limit, noise=noise, **QUICK)
    assert model.predict(np.vstack([X, 1e3 * X])).max() < 100 * limit
    assert model.summary["extrapolated"]


def judged(careless):
    """Pairs among 150 items from 10 judges, of whom the first `careless` toss a coin."""
    rng = np.random.default_rng(3)
    y = rng.normal(50, 10, 150)
    left, right = rng.integers(150, size=(2, 3000))
    judge = rng.integers(10, size=3000)
    wins = np.where(judge < careless, rng.random(3000) < 0.5, y[left] > y[right])
    pairs = {"winner": np.where(wins, left, right), "loser": np.where(wins, right, left)}
    quantiles = dict(zip([0.1, 0.5, 0.9], np.quantile(y, [0.1, 0.5, 0.9]), strict=True))
    return y, pd.DataFrame(pairs | {"judge": judge}), quantiles


def test_careless_judges_do_not_shrink_predictions():
    y, pairs, quantiles = judged(careless=5)
    X = y[:, None] + np.random.default_rng(4).normal(0, 3, (150, 1))
    model = wl.autotune(X, pairs=pairs, quantiles=quantiles, **QUICK)
    assert np.polyfit(model.predict(X), y, 1)[0] == pytest.approx(1, abs=0.12)
    assert model.summary["estimated_rmse"] == pytest.approx(2.9, rel=0.15)


def test_naming_the_judges_sharpens_the_estimates():
    y, pairs, quantiles = judged(careless=5)
    items = pd.DataFrame({"item": np.arange(150)})

    def error(pairs):
        model = wl.autotune(items, id="item", pairs=pairs, quantiles=quantiles, **QUICK)
        return np.sqrt(np.mean((model.estimates["prediction"] - y) ** 2))

    assert error(pairs) < 0.8 * error(pairs.drop(columns="judge"))


def test_faultless_judges_are_left_alone():
    y, pairs, quantiles = judged(careless=0)
    X = y[:, None] + np.random.default_rng(5).normal(0, 10, (150, 1))
    model = wl.autotune(X, pairs=pairs, quantiles=quantiles, **QUICK)
    assert model.summary["inflation"] == {}
    assert model.summary["estimated_rmse"] == pytest.approx(10 / np.sqrt(2), rel=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_noisy_rows_cannot_make_the_means_run_away(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1500, 3))
    size = X[:, 0] = np.exp(0.8 * X[:, 0])
    y = size * np.exp(np.where(X[:, 1] > 1.5, 0.5, 0.005) * rng.normal(size=1500))
    model = wl.autotune(X, target=y, trials=1, jobs=1)
    X[:, 1] = 3
    assert np.max(model.predict(X) / size) < 4


@pytest.mark.parametrize("seed", range(3))
def test_a_few_wide_bands_on_a_log_scale_leave_the_estimated_rmse_usable(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 2))
    y = np.exp(X[:, 0] + np.where(X[:, 1] > 2.3, 2.0, 0.2) * rng.normal(size=2000))
    model = wl.autotune(X, target=y, trials=1, jobs=1)
    low, high = model.summary["estimated_rmse_range"]
    assert high / low < 15
    assert model.summary["estimated_rmse"] < 5 * np.std(model.predict(X) - y)
