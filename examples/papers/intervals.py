"""The methods that Kashima and others compare, shared by boston.py and compounds.py."""

import argparse
import itertools

import numpy as np
from printing import print_table
from scipy.stats import sem

import weaklabel as wl
from weaklabel_plugins.models.em_ridge import KernelEM

ALPHAS = (1e-4, 1e-3, 0.01, 0.1, 1.0)


def parser(description, splits):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--splits", type=int, default=splits, help="how many random splits")
    parser.add_argument("--only", default="", help="run the methods whose name contains this")
    return parser


def em(X, lower, upper, new, cache=None, reach=np.inf, **params):
    """Fit ridge regression on the Gaussian basis by EM, and predict `new`.

    A finite `reach` closes each interval [l, ∞) at that many s.d.s of the target above l.
    """
    exact = lower[lower == upper]
    centre, spread = exact.mean(), exact.std()
    labelled = np.isfinite(lower) | np.isfinite(upper)
    low, high = ((side[labelled] - centre) / spread for side in (lower, upper))
    if reach < np.inf:
        high = np.where(high == np.inf, low + reach, high)
    term = wl.LabelTerm(labelled, wl.interval_loss, lower=low, upper=high)
    model = KernelEM(tolerance=1e-3, **params)
    model.fit(
        X, wl.Objective((term,), len(lower)), wl.Context(cache={} if cache is None else cache)
    )
    return centre + spread * model.predict(new)


def tuned(X, lower, upper, new, groups, gammas, reaches=(np.inf,), **params):
    """`em`, with the width, penalty and reach that cross-validate best on exact rows."""
    fold = np.unique(groups, return_inverse=True)[1] % 5
    squares = dict.fromkeys(itertools.product(gammas, ALPHAS, reaches), 0.0)
    for k in range(5 if len(lower) < 500 else 1):  # with many rows, one fold is enough
        inner, held, cache = fold != k, (fold == k) & (lower == upper), {}
        labels = X[inner], lower[inner], upper[inner], X[held], cache
        for gamma, alpha, reach in squares if held.any() else ():
            errors = em(*labels, gamma=gamma, alpha=alpha, reach=reach, **params) - lower[held]
            squares[gamma, alpha, reach] += errors @ errors
    gamma, alpha, reach = min(squares, key=squares.get)
    return em(X, lower, upper, new, gamma=gamma, alpha=alpha, reach=reach, **params)


def baselines(X, lower, upper, new, groups, gammas):
    """The two baselines, as functions that return predictions."""
    exact = lower == upper
    # Filling a row with the model's own prediction, until that settles, leaves it without a label.
    # It still centres a basis function.
    blank = np.where(exact, lower, -np.inf), np.where(exact, upper, np.inf)
    dropped = X[exact], lower[exact], upper[exact], new, groups[exact]
    return {
        "baseline 1: drop the intervals": lambda: tuned(*dropped, gammas),
        "baseline 2: fill with predictions": lambda: tuned(X, *blank, new, groups, gammas),
    }


def report(title, splits, options):
    """Print each method's MSE. A split is the methods, and the test rows' lower and upper bounds.

    Censored test rows are scored apart, by their squared distance from the bound that they break.
    """
    found = {}
    for methods, lower, upper in itertools.islice(splits, options.splits):
        kinds = [rows for rows in (lower == upper, lower != upper) if rows.any()]
        for name in (name for name in methods if options.only in name):
            predictions = methods[name]()
            squares = (predictions - predictions.clip(lower, upper)) ** 2
            found.setdefault(name, []).append([squares[rows].mean() for rows in kinds])
    columns = ["MSE ± standard error", "on censored rows"][: len(kinds)]
    print_table([title, *columns], found, sem)
