"""Held-out figures are honest, and each row's own estimate uses its own labels."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import weaklabel as wl
from weaklabel.dataset.splitting import shuffled_folds
from weaklabel.search.pilot import run_pilot

QUICK = {"models": ["linear"], "trials": 1, "jobs": 1}


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def test_pair_accuracy_stays_at_chance_on_pure_noise(simulate):
    """With 20 pairs a row, trees learn each row by heart, which folds over pairs would reward."""
    reported, in_sample = [], []
    for seed in range(3):
        data = simulate(200, seed, pairs_per_row=20)
        X = np.random.default_rng(100 + seed).normal(size=(200, 8))
        labels = {"pairs": data.pairs, "quantiles": data.quantiles}
        model = wl.autotune(X, **labels, models=["xgboost", "kernel_ridge"], trials=4, jobs=1)
        reported.append(model.summary["heldout"]["pair_accuracy"])
        assert model.summary["estimated_rmse"] > 0.9 * data.y.std()
        memorised = wl.train(X, **labels, model="xgboost", sigma=0.5).predict(X)
        in_sample.append(np.mean(memorised[data.pairs[:, 0]] > memorised[data.pairs[:, 1]]))
    assert np.mean(reported) == pytest.approx(0.5, abs=0.04)
    assert np.mean(in_sample) > 0.8


def test_pair_accuracy_matches_that_on_new_rows(simulate):
    data, new = simulate(300), simulate(1000, seed=1)
    model = wl.autotune(data.X, pairs=data.pairs, quantiles=data.quantiles, **QUICK)
    fresh = model.evaluate(new.X, pairs=new.pairs)["pair_accuracy"]
    assert model.summary["heldout"]["pair_accuracy"] == pytest.approx(fresh, abs=0.04)


def test_groups_stay_in_one_fold():
    groups = np.random.default_rng(0).integers(12, size=100)
    folds = shuffled_folds(np.ones(100, bool), 0, 1000, groups)
    for fold in range(folds.count):
        assert not set(groups[folds.held(fold)]) & set(groups[folds.training(fold)])
    assert sorted(np.concatenate([folds.held(k) for k in range(folds.count)])) == list(range(100))


def test_estimates_lie_inside_their_own_brackets(simulate):
    data = simulate(200)
    lower, upper = data.lower.copy(), data.upper.copy()
    lower[0], upper[0] = 40, 41  # far from what its features suggest
    lower[1], upper[2] = -np.inf, np.inf
    lower[3] = upper[3] = data.y[3]
    model = wl.autotune(data.X, lower=lower, upper=upper, **QUICK)
    for name in ("prediction", "median", "lower", "upper"):
        assert model.estimates[name].between(lower, upper).all()
    error = rmse(model.estimates["prediction"].to_numpy()[4:], data.y[4:])
    assert error < rmse(model.predict(data.X)[4:], data.y[4:])
    assert error < rmse((lower + upper)[4:] / 2, data.y[4:])


def test_pairs_alone_value_the_compared_items(simulate):
    data = simulate(150, pairs_per_row=10)
    model = wl.autotune(np.empty((150, 0)), pairs=data.pairs, quantiles=data.quantiles, **QUICK)
    estimates = model.estimates
    assert spearmanr(estimates["prediction"], data.y).statistic > 0.95
    assert rmse(estimates["prediction"], data.y) < 0.35 * data.y.std()
    assert np.mean((estimates["lower"] <= data.y) & (data.y <= estimates["upper"])) > 0.8


@pytest.mark.parametrize("rows", [8000, 20_000])
def test_the_pilots_sample_spans_the_folds(rows):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    model = wl.autotune(X, lower=np.floor(X[:, 0]), upper=np.floor(X[:, 0]) + 1, **QUICK)
    problem = model.training.problem
    sample = problem.objective(wl.Link()).thin(4000, np.random.default_rng(0))[0]
    assert np.bincount(problem.folds.part[sample], minlength=5).min() > 700


def test_a_late_pilot_stops_after_one_fold_and_still_finds_the_noise():
    rng, fits = np.random.default_rng(0), []
    X = rng.normal(size=(2000, 2))
    y = X[:, 0] + 0.5 * rng.normal(size=2000)
    model = wl.autotune(X, target=y, transform="identity", **QUICK)

    class Counted(type(model.blend.members[0].model)):
        def fit(self, *args):
            fits.append(self)
            super().fit(*args)

    pilot = run_pilot(model.training.problem, Counted, None, deadline=0)[0]
    assert len(fits) == 1
    assert pilot.sigma == pytest.approx(0.5 / y.std(), rel=0.1)


def test_the_pilot_finds_the_power_of_a_truncated_table_without_bias():
    errors = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(6000, 1))
        y = 0.5 + 2 * X[:, 0] + rng.normal(size=6000)
        model = wl.autotune(X[y > 0], target=y[y > 0], truncated_below=0, **QUICK)
        errors.append(model.trials[0]["power"] - 1)
    assert np.mean(errors) == pytest.approx(0, abs=0.04)


def test_bands_narrow_where_the_last_fifth_of_the_rows_helps():
    """With 40 slopes from 150 rows, a fold's error is √(1.5 / 1.37) times the final fit's."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 40))
    model = wl.autotune(X, target=X.sum(axis=1) + rng.normal(size=150), **QUICK)
    ratio = (
        model.training.forecast.scale.mean()
        / model.calibration.forecast(model.blend.scores(model.training.problem.X)).scale.mean()
    )
    assert ratio == pytest.approx(1.047, abs=0.025)
