"""EM for intervals, against SciPy, Newton's method and scikit-learn."""

import itertools
from functools import partial

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline

import weaklabel as wl
from weaklabel.losses.newton import newton_fit
from weaklabel_plugins.models.em import iterate, label_mass
from weaklabel_plugins.models.em_ridge import KernelEM, RidgeStep
from weaklabel_plugins.models.em_wrapper import EMPlugin

ALPHA = 0.3
TIGHT = {"iterations": 5000, "tolerance": 1e-10}


def sample(seed=0, rows=60):
    """Exact values, brackets and both kinds of open interval."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    y = np.sin(X[:, 0]) + 0.5 * X[:, 1] + 0.3 * rng.normal(size=rows)
    kind = np.arange(rows) % 4
    lower = np.choose(kind, [y, np.floor(y), np.where(y > 0, 0, -np.inf), y])
    upper = np.choose(kind, [y, np.ceil(y), np.where(y > 0, np.inf, 0), y])
    return X, y, lower, upper


def objective_of(lower, upper, noise="normal", weights=None):
    loss, labelled = partial(wl.interval_loss, noise=noise), np.ones(len(lower), bool)
    term = wl.LabelTerm(labelled, loss, weights=weights, lower=lower, upper=upper)
    return wl.Objective((term,), len(lower), wl.Link(noise=noise))


def scipy_loss(f, sigma, lower, upper):
    normal, exact = stats.norm(f, sigma), lower == upper
    chance = np.where(exact, normal.pdf(lower), normal.cdf(upper) - normal.cdf(lower))
    return -np.log(chance).sum()


def test_the_e_step_is_the_truncated_mean():
    _, _, lower, upper = sample()
    seen, f = [], np.linspace(-1, 1, 60)

    def refit(targets, step):
        seen.append(targets)
        return f, 0.0

    first, _ = itertools.islice(iterate(objective_of(lower, upper), refit), 2)
    sigma = first.sigma
    wide = lower < upper
    a, b = ((side - f)[wide] / sigma for side in (lower, upper))
    np.testing.assert_allclose(seen[1][wide], stats.truncnorm.mean(a, b, f[wide], sigma))
    np.testing.assert_allclose(seen[1][~wide], lower[~wide])


@pytest.mark.parametrize("seed", range(5))
def test_it_never_lowers_the_penalised_likelihood(seed):
    X, _, lower, upper = sample(seed)
    objective, basis = objective_of(lower, upper), rbf_kernel(X, gamma=0.5)
    ridge = RidgeStep(basis, label_mass(objective))

    def refit(targets, step):
        scores, size = ridge.solve(targets, ALPHA * step)
        return scores, ALPHA * size

    losses = []
    for at in itertools.islice(iterate(objective, refit), 30):
        intercept, theta = ridge.solution()
        penalty = ALPHA * theta @ theta / (2 * at.sigma**2)
        losses.append(scipy_loss(intercept + basis @ theta, at.sigma, lower, upper) + penalty)
        assert at.loss == pytest.approx(losses[-1])
    assert np.diff(losses).max() < 1e-9
    assert losses[-1] < losses[0] - 1


@pytest.mark.parametrize("noise", ["normal", "logistic", "extreme"])
def test_it_ends_where_newton_does(noise, monkeypatch):
    X, _, lower, upper = sample()
    objective = objective_of(lower, upper, noise, np.linspace(0.5, 2, 60))
    calls, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: calls.append(1) or eigh(matrix))
    model = KernelEM(alpha=ALPHA, **TIGHT)
    model.fit(X, objective, wl.Context())
    assert len(calls) == 1
    basis = np.column_stack([np.ones(60), rbf_kernel(X, gamma=model.factor**2)])

    def by_newton(sigma):
        penalty = np.append(0, np.full(60, ALPHA / sigma**2))
        at = wl.Objective(objective.terms, 60, objective.link, sigma)
        fit = newton_fit(basis, at, penalty, tolerance=1e-12)
        return fit.loss + penalty @ fit.coef**2 / 2, fit.scores

    sigma = optimize.minimize_scalar(lambda s: by_newton(s)[0], bounds=(0.05, 1)).x
    assert model.sigma == pytest.approx(sigma, rel=1e-3)
    np.testing.assert_allclose(model.predict(X), by_newton(sigma)[1], atol=1e-4)


def test_exact_values_give_ridge_regression_on_the_basis():
    X, y, _, _ = sample()
    model = KernelEM(alpha=ALPHA)
    model.fit(X, objective_of(y, y), wl.Context())
    basis = rbf_kernel(X, gamma=model.factor**2)
    np.testing.assert_allclose(model.predict(X), Ridge(ALPHA).fit(basis, y).predict(basis))


def test_the_papers_update_shrinks_sigma():
    X, y, _, _ = sample(rows=300)
    sigmas = {}
    for update in ("likelihood", "paper"):
        model = KernelEM(alpha=ALPHA, sigma=update)
        model.fit(X, objective_of(np.floor(y), np.ceil(y)), wl.Context())
        sigmas[update] = model.sigma
    assert sigmas["likelihood"] == pytest.approx(0.3, rel=0.25)
    assert sigmas["paper"] < 0.5 * sigmas["likelihood"]


@pytest.mark.parametrize("regressor", [LinearRegression(), make_pipeline(LinearRegression())])
def test_a_wrapped_linear_regression_finds_the_maximum_likelihood(regressor, compare):
    X, y, lower, upper = sample()
    labels = {"lower": lower, "upper": upper, "pairs": compare(y, 40), "sigma": 0.4}
    plugin = EMPlugin("wrapped", regressor)
    wrapped = wl.train(X, model="wrapped", params=TIGHT, plugins=[plugin], **labels)
    direct = wl.train(X, model="linear", params={"alpha": 0}, **labels)
    np.testing.assert_allclose(wrapped.predict(X), direct.predict(X), atol=1e-4)


def test_a_wrapped_forest_learns_on_workers_and_is_not_saved(tmp_path):
    X, y, lower, upper = sample(rows=300)
    plugin = EMPlugin("forest", ExtraTreesRegressor(8, min_samples_leaf=3))
    options = {"models": ["forest"], "params": {"forest.iterations": 4}, "trials": 1, "jobs": 2}
    model = wl.autotune(X[:200], lower=lower[:200], upper=upper[:200], plugins=[plugin], **options)
    assert np.sqrt(np.mean((model.predict(X[200:]) - y[200:]) ** 2)) < 0.55 * y.std()
    with pytest.raises(wl.InputError, match="ExtraTreesRegressor"):
        model.save(tmp_path / "m.wlm")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("other", [LogisticRegression(), Ridge, "ridge"])
def test_only_a_regressor_is_wrapped(other):
    with pytest.raises(wl.InputError, match="needs a scikit-learn regressor"):
        EMPlugin("other", other)
