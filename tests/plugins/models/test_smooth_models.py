"""The maths inside the smooth models, against closed forms, quadrature and finite differences."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import weaklabel as wl
from weaklabel_plugins.models.neural import networks
from weaklabel_plugins.models.smooth.contrasts import find_contrasts
from weaklabel_plugins.models.smooth.evidence import Prior
from weaklabel_plugins.models.smooth.kernels import whitening
from weaklabel_plugins.models.smooth.propagation import Sites
from weaklabel_plugins.models.smooth.warping import find_bends, straighten


def intervals(lower, upper, sigma):
    term = wl.LabelTerm(np.ones(len(lower), bool), wl.interval_loss, lower=lower, upper=upper)
    return wl.Objective((term,), len(lower), sigma=sigma, scaled=False)


def converge(objective, basis, penalty):
    sites = Sites(objective)
    for _ in range(30):
        sites.refresh(sites.fit(basis, penalty), Prior.single(len(penalty) - 1, 1.0))
    return sites, sites.fit(basis, penalty)


def test_ep_finds_the_mean_of_a_lopsided_posterior():
    x = np.linspace(-1, 1, 12)
    lower, upper = np.where(x > 0.1, 0, -np.inf), np.where(x > 0.1, np.inf, 0)
    basis, penalty = np.column_stack([np.ones(12), x]), np.ones(2)
    objective = intervals(lower, upper, 0.05)
    grid = np.stack(np.meshgrid(*[np.linspace(-6, 6, 601)] * 2), -1).reshape(-1, 2)
    margins = grid @ basis.T * np.sign(x - 0.1) / 0.05
    weights = np.exp(stats.norm.logcdf(margins).sum(axis=1) - (grid**2).sum(axis=1) / 2)
    mean = weights @ grid / weights.sum()
    assert converge(objective, basis, penalty)[1].coef == pytest.approx(mean, rel=0.06)
    assert wl.newton_fit(basis, objective, penalty).coef[1] < mean[1] - 0.3  # the mode is far off


def test_the_evidence_slopes_match_the_gaussian_marginal_likelihood():
    rng = np.random.default_rng(0)
    smooth, outer, y = rng.normal(size=(15, 2)), rng.normal(size=(15, 3)), rng.normal(size=15)
    inner, penalty = np.cov(rng.normal(size=(3, 9))), np.array([1.0, 3.0, 2.0, 2.0, 2.0])
    white = whitening(inner, 0.0)
    basis = np.hstack([smooth, outer @ white])
    sites, posterior = converge(intervals(y, y, 0.7), basis, penalty)

    def evidence(outer, inner):
        prior = smooth / penalty[:2] @ smooth.T + outer @ np.linalg.solve(2 * inner, outer.T)
        return stats.multivariate_normal(cov=prior + 0.49 * np.eye(15)).logpdf(y)

    by_outer, by_inner = sites.evidence_slopes(posterior, white)
    step, bump = 1e-5 * rng.normal(size=(15, 3)), 1e-5 * np.cov(rng.normal(size=(3, 4)))
    expected = (evidence(outer + step, inner) - evidence(outer - step, inner)) / 2
    assert np.sum(by_outer * step) == pytest.approx(expected, 1e-4)
    expected = (evidence(outer, inner + bump) - evidence(outer, inner - bump)) / 2
    assert np.sum(by_inner * bump) == pytest.approx(expected, 1e-4)


def test_conjugate_gradients_reach_the_mean_of_a_fresh_fit():
    rng = np.random.default_rng(8)
    basis, penalty = rng.normal(size=(400, 30)), np.ones(30)
    lower = np.floor(basis @ rng.normal(size=30))
    sites = Sites(intervals(lower, lower + 1, 0.2))
    stale = sites.fit(basis, penalty)
    penalty = sites.refresh(stale, Prior.single(29, 1.0))
    fresh = sites.fit(basis, penalty)
    coefs = stale.coef, sites.mean(stale, penalty)
    before, after = (np.linalg.norm(np.linalg.solve(fresh.root, c - fresh.coef)) for c in coefs)
    assert after < 0.2 < 2 < before  # in posterior s.d.s


@pytest.mark.parametrize("noise", ["normal", "logistic", "extreme"])
def test_the_gp_finds_an_interaction_among_idle_features(noise):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(900, 8))
    y = np.sin(2 * X[:, 0]) * X[:, 1] + 0.1 * rng.normal(size=900)
    lower = np.floor(y[:500] * 2) / 2
    model = wl.train(X[:500], lower=lower, upper=lower + 0.5, model="gp", noise=noise, sigma=0.3)
    assert np.std(model.predict(X[500:]) - y[500:]) < 0.4 * y.std()
    scales = model.blend.members[0].model.scales[:8]
    assert scales[:2].min() > 2 * scales[2:].max()


def test_the_networks_gradient_matches_finite_differences():
    rng = np.random.default_rng(2)
    shapes = [(2, 4, 5), (2, 3, 1), (2, 5, 5), (2, 1, 5), (2, 5, 1), (2, 1, 1)]
    flat = rng.normal(size=np.prod(shapes, axis=1).sum())
    owner, x, y = np.eye(3)[[0, 1, 2, 2]], rng.normal(size=(9, 4)), rng.normal(size=9)
    objective, slope = intervals(y, y + 1, 2.0), np.zeros_like(flat)
    layers = [networks._Layers.of(vector, shapes) for vector in (flat, slope)]
    networks._backpropagate(*layers, owner, x, objective, 1.0)

    def loss(flat):
        net = networks._Layers.of(flat, shapes)
        return sum(
            objective.evaluate(s).loss for s in networks._forward(net, owner @ net.gates, x)[2]
        )

    numeric = [(loss(flat + step) - loss(flat - step)) / 2e-6 for step in 1e-6 * np.eye(len(flat))]
    assert slope == pytest.approx(numeric, rel=1e-4, abs=1e-4)


def test_only_skewed_features_are_straightened():
    rng = np.random.default_rng(3)
    X = stats.zscore(np.column_stack([rng.lognormal(0, 0.7, 999), rng.normal(size=999)]))
    bends = find_bends(X)
    straight = straighten(X, bends)
    assert [bend[0] for bend in bends] == [0]
    assert abs(stats.skew(straight[:, 0])) < 0.6 < 2 < stats.skew(X[:, 0])
    assert stats.spearmanr(straight[:, 0], X[:, 0]).statistic == pytest.approx(1)


@pytest.mark.parametrize("model", ["splines", "gp", "networks", "symmetric"])
def test_a_category_with_many_levels_does_not_shut_out_a_dense_model(model):
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"x": rng.normal(size=1200), "town": rng.integers(300, size=1200)})
    table["town"] = "town " + table["town"].astype(str)
    y = np.sin(2 * table["x"]) + 0.1 * rng.normal(size=1200)
    fitted = wl.train(table[:900], target=y[:900], model=model, sigma=0.3)
    shape = fitted.training.problem.shape
    assert shape.sparse
    assert type(fitted.blend.members[0].model).applies(shape)
    assert np.std(fitted.predict(table[900:]) - y[900:]) < 0.3


def test_a_warm_start_leads_to_the_same_linear_fit():
    rng = np.random.default_rng(6)
    X = np.column_stack([rng.normal(size=(30_000, 2)), np.arange(30_000) < 3])
    y = X @ [1.0, -2.0, 5.0] + rng.normal(size=30_000)
    basis = np.column_stack([np.ones(30_000), X])
    expected = basis[:5] @ np.linalg.lstsq(basis, y, rcond=None)[0]
    assert wl.train(X, target=y, params={"alpha": 0}).predict(X[:5]) == pytest.approx(
        expected, 1e-4
    )


def test_a_categorys_effect_puts_its_grades_in_order():
    rng = np.random.default_rng(7)
    x, grade = rng.normal(size=400), rng.integers(6, size=400)
    table = pd.DataFrame({"x": x, "grade": np.array(list("dafbec"))[grade]})
    y = grade * (1 + 0.3 * x) + 0.2 * rng.normal(size=400)
    fitted = wl.train(table, target=y, model="gp", params={"effects": True}, sigma=0.2)
    coordinate = fitted.training.problem.X @ fitted.blend.members[0].model.effects
    assert coordinate.shape == (400, 1)
    assert stats.spearmanr(coordinate[:, 0], grade).statistic == pytest.approx(1)


def test_a_contrast_is_the_residual_of_least_squares():
    rng = np.random.default_rng(0)
    trend, noise = rng.uniform(-1, 1, (1000, 1)), rng.uniform(-1, 1, (1000, 4))
    X = np.column_stack([trend + 0.5 * noise[:, :3], noise[:, 3], trend > 0])
    slopes = find_contrasts(X)
    own = np.abs(slopes).argmax(axis=0)
    assert sorted(own) == [0, 1, 2]  # not the lone feature, and not the flag
    for contrast, j in zip((X @ slopes).T, own, strict=True):
        others = np.column_stack([np.ones(1000), np.delete(X[:, :4], j, axis=1)])
        residual = X[:, j] - others @ np.linalg.lstsq(others, X[:, j])[0]
        assert np.corrcoef(contrast, residual)[0, 1] > 0.99
        assert contrast.std() == pytest.approx(1)


def test_contrasts_let_the_gp_follow_the_gap_between_features_that_rise_together():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 1)) + 0.1 * rng.normal(size=(1500, 4))
    truth = np.cos(10 * (X[:, 0] - X[:, 1]))
    y = truth[:400] + 0.3 * rng.normal(size=400)
    errors = [
        np.std(wl.train(X[:400], target=y, model="gp", params=params).predict(X) - truth)
        for params in ({}, {"contrasts": False})
    ]
    assert errors[0] < 0.75 * errors[1]
