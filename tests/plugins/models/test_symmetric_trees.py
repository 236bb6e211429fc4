"""Symmetric trees, against an exhaustive search and scikit-learn's stumps."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

import weaklabel as wl
from weaklabel_plugins.models.trees.symmetric import SymmetricTrees

PLAIN = {"subsample": 1.0, "colsample": 1.0, "jitter": 0.0, "lambda": 0.0, "bins": 256}


def fitted(X, y, **params):
    term = wl.LabelTerm(np.ones(len(y), bool), wl.interval_loss, lower=y, upper=y)
    model = SymmetricTrees(**PLAIN | params)
    model.fit(X, wl.Objective((term,), len(y), scaled=False), wl.Context())
    return model


def table(seed):
    """Numbers, a rare flag, a constant, and a column whose commonest value is in its middle."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 5)).round(2)
    X[:, 1], X[:, 2], X[:, 3] = X[:, 1] > 1, 7, np.where(abs(X[:, 3]) < 0.8, 0, X[:, 3])
    return X, X[:, 0] * X[:, 1] + np.sin(X[:, 3]) + 0.3 * X[:, 4] + 0.1 * rng.normal(size=200)


@pytest.mark.parametrize("seed", range(3))
def test_stumps_match_those_of_scikit_learn(seed):
    X, y = table(seed)
    peer = GradientBoostingRegressor(n_estimators=15, max_depth=1, learning_rate=0.3).fit(X, y)
    ours = fitted(X, y, rounds=15, depth=1, eta=0.3)
    assert ours.predict(X) == pytest.approx(peer.predict(X), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_each_level_takes_the_split_that_leaves_least_error(seed):
    X, y = table(seed)

    def means(leaf):
        return (np.bincount(leaf, y) / np.bincount(leaf).clip(1))[leaf]

    leaf = np.zeros(len(y), int)
    for _ in range(3):
        tried = [2 * leaf + (column > cut) for column in X.T for cut in np.unique(column)]
        leaf = min(tried, key=lambda each: np.sum((y - means(each)) ** 2))
    assert fitted(X, y, rounds=1, depth=3, eta=1.0).predict(X) == pytest.approx(
        means(leaf), abs=1e-5
    )


def test_trees_that_name_a_missing_column_are_refused():
    X, y = table(0)
    model = fitted(X, y, rounds=2)
    model.trees[0][0, 0] = 5
    with pytest.raises(ValueError, match="do not fit"):
        model.predict(X)


def test_a_depth_that_would_fill_the_memory_is_refused():
    with pytest.raises(wl.InputError, match="depth must be from 1 to 12"):
        fitted(*table(0), depth=40)
