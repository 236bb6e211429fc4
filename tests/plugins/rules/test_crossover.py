"""The crossover rule."""

import numpy as np
import pytest

import weaklabel as wl
from weaklabel_plugins.rules.crossover import crossover

SWEEP = {"rule": "crossover", "models": ["linear"], "trials": 7, "jobs": 1}


@pytest.mark.parametrize(
    ("rmse", "pair_error", "expected"),
    [
        pytest.param([9, 7, 2, 1], [0.1, 0.12, 0.3, 0.4], (2, True), id="one crossing"),
        pytest.param([9e6, 7e6, 2e6, 1e6], [0.1, 0.12, 0.3, 0.4], (2, True), id="other units"),
        pytest.param([9, 2, 8, 1, 1], [0.1, 0.3, 0.2, 0.4, 0.5], (1, True), id="several"),
        pytest.param([3, 2, 1], [0.1, 0.2, 0.3], (1, True), id="a tie on the grid"),
        pytest.param([3, 2, 1], [0.3, 0.2, 0.1], (2, False), id="none: both fall"),
        pytest.param([1, 2, 3], [0.1, 0.2, 0.3], (0, False), id="none: both rise"),
        pytest.param([1, 1.1, 3], [0.3, 0.11, 0.1], (1, False), id="none: the wrong way"),
        pytest.param([3, 1, 2], [0.2, 0.2, 0.2], (1, True), id="a flat pair error"),
        pytest.param([2, 2, 2], [0.2, 0.2, 0.2], (0, False), id="both flat"),
        pytest.param([2], [0.2], (0, False), id="one point"),
    ],
)
def test_the_choice(rmse, pair_error, expected):
    assert crossover(np.array(rmse), np.array(pair_error)) == expected


@pytest.fixture(scope="module")
def swept(ranked):
    return wl.autotune(ranked[0], **ranked[2], **SWEEP)


def test_the_sweep_is_recorded_and_runs_as_optuna_trials(swept):
    summary, decades = swept.summary, [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
    assert [point["lambda"] for point in summary["sweep"]] == decades
    assert sorted(trial.params["quantiles.lambda"] for trial in swept.study.trials) == decades
    curves = ([point[name] for point in summary["sweep"]] for name in ("rmse", "pair_error"))
    assert summary["lambda"] == decades[crossover(*curves)[0]]
    assert summary["sweep_rmse"] == "estimated"


def test_the_label_free_rmse_is_near_the_true_one(swept, ranked):
    true = np.sqrt(np.mean((swept.training.forecast.prediction() - ranked[1]) ** 2))
    chosen = next(p for p in swept.summary["sweep"] if p["lambda"] == swept.summary["lambda"])
    assert chosen["rmse"] == pytest.approx(true, rel=0.25)
    assert true < 0.45 * ranked[1].std()


def test_the_shipped_model_is_not_calibrated(swept, ranked, tmp_path):
    X = ranked[0]
    swept.save(tmp_path / "m.wlm")
    predictions = wl.load(tmp_path / "m.wlm").predict(X)
    np.testing.assert_allclose(predictions, swept.predict(X))
    # A linear model's own output is linear in the features, which a calibrated mean is not.
    design = np.column_stack([np.ones(len(X)), X])
    line = design @ np.linalg.lstsq(design, predictions, rcond=None)[0]
    np.testing.assert_allclose(line, predictions, atol=1e-6)


@pytest.mark.parametrize(("count", "source"), [(29, "estimated"), (30, "exact")])
def test_enough_exact_values_give_the_rmse(ranked, count, source):
    X, y, labels = ranked
    model = wl.autotune(X, target=np.where(np.arange(200) < count, y, np.nan), **labels, **SWEEP)
    assert model.summary["sweep_rmse"] == source
    if source == "exact":
        errors = (model.training.forecast.prediction() - y)[:count]
        chosen = next(p for p in model.summary["sweep"] if p["lambda"] == model.summary["lambda"])
        assert chosen["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_a_short_sweep_spans_the_range_and_says_so(ranked):
    summary = wl.autotune(ranked[0], **ranked[2], **SWEEP | {"trials": 3}).summary
    assert [point["lambda"] for point in summary["sweep"]] == [0.001, 1.0, 1000.0]
    assert any("only 3 of its 7" in note for note in summary["notes"])


def test_a_whole_sweep_beats_part_of_another(ranked):
    options = SWEEP | {"models": ["em", "linear"], "trials": 8}
    summary = wl.autotune(ranked[0], **ranked[2], **options).summary
    assert (summary["model"], len(summary["sweep"]), summary["trials"]) == ("linear", 7, 8)


def test_it_needs_pairs_and_quantiles(ranked):
    X, y, labels = ranked
    with pytest.raises(wl.InputError, match="needs --quantiles"):
        wl.autotune(X, target=y, pairs=labels["pairs"], **SWEEP)
