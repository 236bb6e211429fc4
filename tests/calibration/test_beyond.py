from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression

import weaklabel as wl
from weaklabel.calibration.beyond import MOST
from weaklabel.calibration.line import Line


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
def test_the_line_is_least_squares_on_exact_labels(kind):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(600, 4))
    y = X @ [1, -2, 0, 0.5] + rng.normal(size=600)
    model = wl.autotune(kind(X), target=y, transform="identity", models="linear", trials=1, jobs=1)
    problem = model.training.problem
    scores = Line.fit(problem, model.training.forecast).scores(problem.X)
    assert np.corrcoef(scores, LinearRegression().fit(X, y).predict(X))[0, 1] > 0.9999
    assert np.median(scores) == pytest.approx(0, abs=1e-5)


def test_nothing_is_hidden_from_the_line_by_exact_labels():
    X = np.random.default_rng(0).normal(size=(300, 3))
    X = np.column_stack([X, X[:, 0]])
    model = wl.autotune(X, target=X[:, 1], transform="identity", models="linear", trials=1, jobs=1)
    problem = model.training.problem
    forecast = replace(model.training.forecast, link=problem.scale.link(1.0, "normal"))
    assert Line.fit(problem, forecast).hidden(problem.X) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_kind_of_row_that_is_always_under_the_limit_is_put_well_under_it(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=1500), rng.random(1500) < 0.25])
    y = np.where(X[:, 1], 40, 100) * np.exp(0.06 * X[:, 0] + 0.06 * rng.normal(size=1500))
    limit = np.median(y)
    labels = {"lower": np.where(y < limit, 0, y), "upper": np.maximum(y, limit)}
    model = wl.autotune(X, **labels, trials=1, jobs=1)
    beyond, small = model.calibration.beyond, X[:, 1] > 0
    hidden = beyond.line.hidden(model.training.problem.X)
    assert hidden[small].min() > hidden[~small].max() + 0.5
    blind = replace(beyond, weights=beyond.weights * [1, 1, 1, 1, 0])
    without = replace(model, calibration=replace(model.calibration, beyond=blind))
    errors = [np.mean((each.predict(X) - y) ** 2) for each in (model, without)]
    assert errors[0] < 0.8 * errors[1]


def test_the_line_improves_the_open_brackets_and_leaves_the_rest(harvests):
    model, X, y = harvests
    without = replace(model, calibration=replace(model.calibration, beyond=None))
    location, (low, high) = without.forecast(X).location, model.calibration.beyond.edges
    inside = (low < location) & (location < high)
    ours, plain = model.predict(X), without.predict(X)
    assert 0.4 < inside.mean() < 0.8
    np.testing.assert_allclose(ours[inside], plain[inside])
    assert np.mean((ours - y) ** 2) < min(np.mean((plain - y) ** 2), 0.1 * y.var())


@pytest.mark.parametrize("seed", range(20))
def test_a_row_stays_on_its_side_of_an_edge_and_moves_a_bounded_way(harvests, seed):
    beyond, rng = harvests[0].calibration.beyond, np.random.default_rng(seed)
    location, X = rng.normal(0, 4, 200), rng.standard_cauchy((200, 2)) ** 3
    moved = beyond.moved(location, X)
    edge = location.clip(*beyond.edges)
    out = location != edge
    assert np.all(np.abs(np.log((moved - edge)[out] / (location - edge)[out])) <= MOST + 1e-9)
    np.testing.assert_array_equal(moved[~out], location[~out])


@pytest.mark.parametrize("seed", range(3))
def test_an_open_bracket_keeps_its_tail_when_every_row_is_likeliest_in_it(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 2))
    y = 100 * np.exp(0.05 * X[:, 0] + 0.5 * rng.normal(size=2000))
    edges = np.r_[0, np.quantile(y, [0.1, 0.2, 0.35]), np.inf]
    box = np.searchsorted(edges, y)
    model = wl.autotune(X, lower=edges[box - 1], upper=edges[box], trials=1, jobs=1)
    found = model.predict_frame(X)
    assert np.mean((found["lower"] <= y) & (y <= found["upper"])) > 0.8
    assert found["prediction"].mean() == pytest.approx(y.mean(), rel=0.15)


def test_a_wild_feature_cannot_run_away_along_the_line(harvests):
    model, _, y = harvests
    assert model.predict_quantiles([[1e9, 0.0]], [0.5])[0, 0] < 3 * y.max()


def test_the_line_is_saved(harvests, tmp_path):
    model, X, _ = harvests
    model.save(tmp_path / "model.wlm")
    np.testing.assert_array_equal(wl.load(tmp_path / "model.wlm").predict(X), model.predict(X))
