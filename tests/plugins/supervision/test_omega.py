"""The quantile regulariser, against the paper's formulas written out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_expit, log_ndtr

import weaklabel as wl
from weaklabel.tables import as_table
from weaklabel_plugins.supervision.omega import with_omega
from weaklabel_plugins.supervision.pairs.labels import Pairs


def papers_omega(scores, q):
    """Equation 3, where q is q₀ … q_m."""
    m, n, total = len(q) - 1, len(scores), 0.0
    for i, y in enumerate(sorted(scores), start=1):
        t = m * i // (n + 1)
        if y < q[t]:
            total += q[t] - y
        elif y > q[t + 1]:
            total += y - q[t + 1]
    return total


def papers_loss(f, pairs, q, strength, log_cdf=log_ndtr):
    """Equation 4."""
    order = -np.mean(log_cdf(f[pairs[:, 0]] - f[pairs[:, 1]]))
    return order + strength / (2 * len(pairs)) * papers_omega(f[pairs.ravel()], q)


def ours(pairs, rows, q, strength, noise="normal", levels=None):
    link = wl.Link(noise=noise, bounds=(q[0], q[-1]))
    term = Pairs(as_table(np.zeros((rows, 1))), pairs).term(link)
    objective = wl.Objective((term,), rows, link, scaled=False, levelled=False)
    levels = np.arange(1, len(q) - 1) / (len(q) - 1) if levels is None else levels
    return with_omega(objective, levels, q[1:-1], strength, raw=True)


@given(
    seed=st.integers(0, 999), m=st.integers(2, 10), count=st.integers(1, 40), is_open=st.booleans()
)
def test_the_loss_is_the_papers(compare, seed, m, count, is_open):
    rng = np.random.default_rng(seed)
    f, q = rng.normal(size=12).round(1), np.sort(rng.normal(size=m + 1))
    if is_open:
        q[[0, -1]] = -np.inf, np.inf
    pairs = compare(rng.normal(size=12), count, seed)
    loss = ours(pairs, 12, q, 0.7).evaluate(f).loss
    assert loss / count == pytest.approx(papers_loss(f, pairs, q, 0.7))


@pytest.fixture
def case(compare):
    rng = np.random.default_rng(1)
    return rng.normal(size=30), compare(rng.normal(size=30), 90), np.array([-1, 0.1, 0.3, 0.8])


@pytest.mark.parametrize("noise", ["logistic", "extreme"])
def test_other_noise_gives_the_logistic_loss(case, noise):
    f, pairs, q = case
    loss = ours(pairs, 30, q, 2.0, noise).evaluate(f).loss
    assert loss / 90 == pytest.approx(papers_loss(f, pairs, q, 2.0, log_expit))


def test_the_gradient_matches_finite_differences(case):
    f, pairs, q = case
    at = ours(pairs, 30, q, 2.0).evaluate(f)
    rises = [
        papers_loss(f + h, pairs, q, 2.0) - papers_loss(f - h, pairs, q, 2.0)
        for h in 1e-6 * np.eye(30)
    ]
    np.testing.assert_allclose(at.gradient / 90, np.array(rises) / 2e-6, atol=1e-7)
    assert (at.curvature >= 0).all()


def test_a_mini_batch_sorts_its_own_pairs(case):
    f, pairs, q = case
    batches = list(ours(pairs, 30, q, 2.0).batches(30, np.random.default_rng(0)))
    assert len(batches) == 3
    for rows, batch in batches:
        expected = papers_loss(f, rows.reshape(-1, 2), q, 2.0)
        assert batch.evaluate(f[rows]).loss / 30 == pytest.approx(expected)


def test_a_fold_sorts_only_the_pairs_inside_it(case):
    f, pairs, q = case
    rows, inside = np.arange(29, 9, -1), pairs[(pairs >= 10).all(axis=1)]
    loss = ours(pairs, 30, q, 2.0).take(rows).evaluate(f[rows]).loss
    assert loss / len(inside) == pytest.approx(papers_loss(f, inside, q, 2.0))


def test_uneven_levels():
    # Ten scores have the places 1/11 … 10/11: one is below the level 0.1, and two above 0.8.
    pairs, q = np.arange(10).reshape(5, 2), np.array([-np.inf, -3.0, 4.0, np.inf])
    omega = ours(pairs, 10, q, 2.0, levels=np.array([0.1, 0.8])).terms[-1]
    assert omega.evaluate(np.zeros(10), 1.0).loss == pytest.approx(3 + 2 * 4)


@pytest.mark.parametrize("model", ["linear", "kernel_ridge", "xgboost", "mlp", "em"])
def test_it_gives_every_model_the_targets_units(ranked, model):
    X, y, labels = ranked
    if model == "mlp":
        pytest.importorskip("torch")
    fitted = wl.train(X, model=model, params={"quantiles.lambda": 2.0}, **labels)
    member = fitted.blend.members[0]
    own = member.link.value(member.scores(fitted.training.problem.X))
    assert np.sqrt(np.mean((own - y) ** 2)) < 0.5 * y.std()  # trees: 0.36 to 0.48, by seed
    known = labels["quantiles"]
    np.testing.assert_allclose(np.quantile(own, list(known)), list(known.values()), atol=2.5)


def test_lambda_does_not_depend_on_the_units(ranked):
    X, _, labels = ranked
    predictions = []
    for unit in (1.0, 2.0**20):
        quantiles = {level: unit * value for level, value in labels["quantiles"].items()}
        fitted = wl.train(
            X, params={"quantiles.lambda": 1.0}, pairs=labels["pairs"], quantiles=quantiles
        )
        member = fitted.blend.members[0]
        predictions.append(member.link.value(member.scores(fitted.training.problem.X)) / unit)
    np.testing.assert_allclose(*predictions, rtol=1e-6)


def test_optuna_searches_lambda_and_the_batch_size(ranked):
    pytest.importorskip("torch")
    X, _, labels = ranked
    params = {"quantiles.lambda": "0.01..10", "mlp.batch": "128..512", "mlp.epochs": 2}
    study = wl.autotune(X, models=["mlp"], params=params, trials=4, jobs=1, **labels).study
    assert len({trial.params["quantiles.lambda"] for trial in study.trials}) == 4
    assert len({trial.params["mlp.batch"] for trial in study.trials}) > 1
