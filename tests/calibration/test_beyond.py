from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import weaklabel as wl
from weaklabel.calibration.beyond import least_squares


@pytest.fixture(scope="module")
def harvests():
    """Output in proportion to a skewed area, in five brackets; trees level off in the top one."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.lognormal(0, 0.9, 3000), rng.normal(size=3000)])
    y = 100 * X[:, 0] * rng.lognormal(0, 0.15, 3000)
    edges = np.r_[0, np.quantile(y, [0.2, 0.4, 0.6, 0.8]), np.inf]
    box = np.searchsorted(edges, y[:1000])
    labels = {"lower": edges[box - 1], "upper": edges[box]}
    return wl.autotune(X[:1000], **labels, models="xgboost", trials=2, jobs=1), X[1000:], y[1000:]


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_the_line_is_a_ridge_regression(kind):
    rng = np.random.default_rng(1)
    X, values = rng.normal(3, 1, (50, 4)), rng.normal(size=50)
    expected = Ridge(1.0).fit(X, values)
    columns, coef = least_squares(kind(X), values)
    assert columns.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(coef, [expected.intercept_, *expected.coef_], rtol=1e-6)


def test_the_line_improves_the_top_bracket_and_leaves_the_rest(harvests):
    model, X, y = harvests
    without = replace(model, calibration=replace(model.calibration, beyond=None))
    inside = without.predict_quantiles(X, [0.5])[:, 0] < 0.95 * model.calibration.beyond.high
    ours, plain = model.predict(X), without.predict(X)
    np.testing.assert_allclose(ours[inside], plain[inside])
    assert np.mean((ours - y) ** 2) < 0.95 * np.mean((plain - y) ** 2)


def test_a_wild_feature_cannot_run_away_along_the_line(harvests):
    model, _, y = harvests
    assert model.predict_quantiles([[1e9, 0.0]], [0.5])[0, 0] < 3 * y.max()


def test_the_line_is_saved(harvests, tmp_path):
    model, X, _ = harvests
    model.save(tmp_path / "model.wlm")
    np.testing.assert_array_equal(wl.load(tmp_path / "model.wlm").predict(X), model.predict(X))
