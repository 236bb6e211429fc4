"""`predict_frame` and `explain`."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import weaklabel as wl


@pytest.fixture(scope="module")
def model(world):
    return wl.train(world.table, id="item", target=world.y)


def test_levels_and_limits_agree_with_scipy_given_a_rows_own_bound(model, fresh):
    table = fresh.table[:50].assign(age=fresh.y[:50], limit=fresh.y[:50] + 2)
    forecast = model.forecast(table)
    mean, high = forecast.quantiles(stats.norm.cdf([0, 1])).T
    free = stats.norm(mean, high - mean)
    aged = stats.truncnorm((table["age"] - mean) / (high - mean), np.inf, mean, high - mean)
    for labels, truth in (({}, free), ({"lower": "age"}, aged)):
        out = model.predict_frame(table, levels=[0.95], above="limit", **labels)
        np.testing.assert_allclose(out["q0.95"], truth.ppf(0.95), rtol=1e-6)
        np.testing.assert_allclose(out["p_above"], truth.sf(table["limit"]), atol=1e-6)
        np.testing.assert_allclose(out["prediction"], truth.mean(), rtol=1e-3)


def test_the_chance_of_passing_a_limit_at_the_edges(model, fresh):
    low, high = [50, 50, 900, 40, np.nan], [50, 50, np.inf, 45, np.nan]
    out = model.predict_frame(
        fresh.table[:5], above=[49, 50, 900.01, 45, np.nan], lower=low, upper=high
    )
    assert out["p_above"][[0, 1, 3]].tolist() == [1, 0, 0]
    assert 0 < out["p_above"][2] < 1
    assert np.isnan(out["p_above"][4])


def test_a_comparison_moves_both_of_its_rows(model, fresh):
    table = fresh.table[:3].assign(a=0.0, kind="x", idle=0.5)
    pairs = pd.DataFrame({"winner": ["0000"], "loser": ["0001"]})
    first, second, apart = model.predict_frame(table, pairs=pairs)["prediction"]
    assert first - 1 > apart > second + 1


def test_kept_columns_and_the_index_come_through(model, fresh):
    table = fresh.table[:3].assign(lower=[1, 2, 3]).set_axis(["p", "q", "r"])
    out = model.predict_frame(table, keep=["kind", "lower", "item"])
    assert list(out) == ["item", "kind", "lower_input", "prediction", "median", "lower", "upper"]
    assert out["kind"].equals(table["kind"])
    assert model.explain(table).index.equals(table.index)


def test_a_linear_models_parts_are_its_terms_even_for_one_row_of_a_loaded_model(
    model, world, tmp_path
):
    model.save(tmp_path / "m.wlm")
    out = wl.load(tmp_path / "m.wlm").explain(world.table[:1]).iloc[0]
    assert list(out.index) == ["item", "baseline", "a", "idle", "kind", "prediction"]
    slope, a = model.coefficients["coefficient"]["a"], world.table["a"]
    assert out["a"] == pytest.approx(slope * (a[0] - a.mean()), abs=0.1)
    assert out["baseline"] == pytest.approx(world.y.mean(), abs=0.3)


def test_parts_are_near_the_exact_shapley_values_and_sum_to_the_prediction(world):
    table = world.table.drop(columns="item")
    model = wl.train(table, target=np.exp(world.y / 20), transform="log")
    rows = table[:6].assign(a=table["a"][:6].mask([True] + [False] * 5))
    out, sources = model.explain(rows), np.array(model.features.sources)
    np.testing.assert_allclose(out.drop(columns="prediction").sum(axis=1), model.predict(rows))
    X, exact = model.features.transform(wl.as_table(rows))[1], dict.fromkeys(table, 0.0)

    def worth(names):
        mixed = np.where(np.isin(sources, names), X, model.background)
        return model.forecast_encoded(mixed).prediction().mean()

    for order in permutations(table):
        for at, name in enumerate(order):
            exact[name] += (worth(order[: at + 1]) - worth(order[:at])) / 6
    np.testing.assert_allclose(
        out.loc[1, list(exact)].astype(float), list(exact.values()), atol=0.05
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X.reshape(-1, 2, 3)])
def test_arrays_sparse_matrices_and_windows_are_explained(form):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 6))
    out = wl.train(form(X), target=3 * X[:, 1] + random.normal(size=300)).explain(form(X[:20]))
    assert np.abs(out["x1"] - 3 * X[:20, 1]).max() < 0.8
    assert out["x0"].abs().max() < 0.5
