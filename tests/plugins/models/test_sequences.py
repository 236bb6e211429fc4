"""Windows, folds in time, molecules and wide sparse input, from end to end."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import weaklabel as wl

SERIES = {"target": "y", "order": "time", "window": 4, "group": "site"}


@pytest.fixture(scope="module")
def series():
    """Two sites' shuffled rows. The target is the reading of three steps before."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": np.repeat(["a", "b"], 120), "time": np.tile(np.arange(120), 2)})
    table["reading"] = rng.normal(size=240)
    sites = table.groupby("site")["reading"]
    table["y"] = sites.shift(3).fillna(sites.transform("first")) + 0.05 * rng.normal(size=240)
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.fixture(scope="module")
def windowed(series):
    return wl.autotune(series, models=["linear"], trials=1, jobs=1, **SERIES)


def test_prediction_builds_the_same_windows(series, windowed, tmp_path):
    windowed.save(tmp_path / "m.wlm")
    shuffled = series.sample(frac=1, random_state=1)
    predictions = wl.load(tmp_path / "m.wlm").predict(shuffled.drop(columns="y"))
    np.testing.assert_allclose(predictions, shuffled["y"], atol=0.25)
    assert len(windowed.predict(series.head(1))) == 1
    assert len(windowed.estimates) == len(series)


def test_no_reading_is_on_both_sides_of_a_fold(series, windowed):
    problem, times = windowed.training.problem, series["time"].to_numpy()
    readings = problem.X[:, np.array(windowed.features.sources) == "reading"]
    assert readings.shape == (240, 4)
    assert problem.folds.count > 1
    for fold in range(problem.folds.count):
        held, training = problem.folds.held(fold), problem.folds.training(fold)
        assert np.ptp(times[held]) + 1 == len(set(times[held]))
        assert not set(readings[held].ravel()) & set(readings[training].ravel())


def test_the_lstm_reads_a_tables_windows(series):
    pytest.importorskip("torch")
    model = wl.train(series, model="lstm", params={"epochs": 80, "width": 8}, **SERIES)
    assert np.sqrt(np.mean((model.predict(series) - series["y"]) ** 2)) < 0.3


@pytest.mark.parametrize("model", ["linear", "kernel_ridge", "em", "xgboost", "mlp"])
def test_the_papers_59_by_13600_stays_sparse(model, monkeypatch):
    if model == "mlp":
        pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    active = np.arange(79) % 2
    chance = np.where(np.arange(13_600) < 400, 0.5 * active[:, None], 0.01)
    X = sparse.csr_array(rng.random(chance.shape) < chance, dtype=float)
    y = 2.0 * active + 0.2 * rng.normal(size=79)
    lower, upper = np.where(y < 0, -np.inf, y), np.maximum(y, 0)

    def guard(method):
        def guarded(self, *args, **keywords):
            assert self.shape[0] < 20 or self.shape[1] < 13_600, "the features were made dense"
            return method(self, *args, **keywords)

        return guarded

    for kind in (sparse.csr_array, sparse.csc_array):
        monkeypatch.setattr(kind, "toarray", guard(kind.toarray))
    params = {"mlp": {"epochs": 15, "width": 8}, "xgboost": {"rounds": 15}}.get(model)
    fitted = wl.train(X[:59], lower=lower[:59], upper=upper[:59], model=model, params=params)
    assert sparse.issparse(fitted.training.problem.X)
    assert np.corrcoef(fitted.predict(X[59:]), y[59:])[0, 1] > 0.8


def test_molecules_with_qualifiers(tmp_path):
    pytest.importorskip("rdkit")
    ends = {"O": 3.0, "N": 2.0, "Cl": 0.0, "Br": -1.0}
    table = pd.DataFrame(
        [("C" * n + end, value + 0.01 * n) for n in range(3, 13) for end, value in ends.items()],
        columns=["smiles", "y"],
    )
    table["relation"], table["y"] = np.where(table["y"] < 0, "<", "="), table["y"].clip(0)
    model = wl.train(table, smiles="smiles", target="y", qualifier="relation", model="em")
    model.save(tmp_path / "m.wlm")
    new = pd.DataFrame({"smiles": ["C" * 13 + end for end in ends]})
    predictions = wl.load(tmp_path / "m.wlm").predict(new)
    np.testing.assert_allclose(predictions[:3], [3.1, 2.1, 0.1], atol=0.3)
    assert predictions[3] < predictions[2]
