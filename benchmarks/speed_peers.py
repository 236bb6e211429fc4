"""One fit against a peer's. Each side is timed from arrays to a fitted model, after its imports."""

import os
from functools import partial

import numpy as np
from scipy.stats import norm
from speed_outside import timed
from speed_tools import (
    Row,
    brackets,
    comparisons,
    duration,
    quartiles,
    rmse,
    sample,
)

import weaklabel as wl

#: Our fits take σ as given, in s.d.s of the labels, so that each is a single fit like the peer's.
SIGMA = 0.35


def _against(ours, theirs, peer):
    return f"{duration(ours)}; {peer} {duration(theirs)}"


def linear(bench):
    for rows, repeats in ((bench.rows(1000), 5), (bench.rows(100_000), 3)):
        X, y = sample(rows, curved=False)
        lower, upper = np.exp(brackets(y))
        fit = partial(wl.train, X, lower=lower, upper=upper, transform="log", params={"alpha": 0})
        ours, model = timed(fit, 2 * repeats)
        theirs, likelihood = bench.outside(
            "lifelines", X=X, lower=lower, upper=upper, repeats=repeats
        )
        gap = abs(model.summary["log_likelihood"] - likelihood)
        yield Row(
            f"`wl.train`, linear, {rows:,} intervals",
            f"{_against(ours, theirs, 'lifelines')}: {theirs / ours:.0f}×; "
            f"log-likelihoods differ by {gap:.1g}",
            "≥ 50×",
            theirs >= 50 * ours,
        )


def trees(bench, rounds=100):
    import xgboost

    params = {"rounds": rounds, "eta": 0.1, "depth": 6, "subsample": 1.0, "colsample": 1.0}
    new, truth = sample(20_000, seed=1)

    def native(X, lower, upper):
        matrix = xgboost.QuantileDMatrix(X, label_lower_bound=lower, label_upper_bound=upper)
        middle = np.log(lower * upper) / 2
        settings = {
            "objective": "survival:aft",
            "eval_metric": "aft-nloglik",
            "aft_loss_distribution_scale": SIGMA * middle.std(),
            "base_score": np.exp(middle.mean()),
            "eta": params["eta"],
            "max_depth": params["depth"],
        }
        return xgboost.train(settings, matrix, rounds)

    for rows, repeats, most in ((bench.rows(5000), 9, 1), (bench.rows(500_000), 2, 0.6)):
        X, y = sample(rows)
        lower, upper = np.exp(brackets(y))
        labels = {"lower": lower, "upper": upper, "transform": "log", "sigma": SIGMA}
        ours, model = timed(partial(wl.train, X, model="xgboost", params=params, **labels), repeats)
        theirs, peer = timed(partial(native, X, lower, upper), repeats)
        medians = model.predict_quantiles(new, [0.5])[:, 0], peer.inplace_predict(new)
        errors = [rmse(np.log(each), truth) for each in medians]
        yield Row(
            f"XGBoost, {rounds} trees of depth 6, {rows:,} intervals",
            f"{_against(ours, theirs, '`survival:aft`')}: {ours / theirs:.2f} of its time; "
            f"RMSE {errors[0]:.3f} and {errors[1]:.3f}",
            f"≤ {most} of its time",
            ours <= most * theirs,
        )


def pairs(bench, rounds=200):
    X, y = sample(bench.rows(100_000))
    judged = comparisons(y, 10 * len(y))
    new, truth = sample(20_000, seed=1)
    winners, losers = comparisons(truth, 200_000).T

    labels = {"pairs": judged, "quantiles": quartiles(y)}
    ours, model = timed(partial(wl.autotune, X, budget=bench.seconds(40), **labels))
    theirs, scores = bench.outside("catboost", X=X, pairs=judged, rounds=rounds, new=new)
    right = [np.mean(s[winners] > s[losers]) for s in (model.predict(new), scores)]
    yield Row(
        f"`autotune`, {len(y):,} rows and {len(judged):,} pairs",
        f"{_against(ours, theirs, f'CatBoost PairLogit, {rounds} trees,')}: "
        f"{ours / theirs:.2f} of its time; "
        f"new pairs right {right[0]:.2%} and {right[1]:.2%}",
        "its accuracy in ≤ 0.5 of its time",
        ours <= theirs / 2 and right[0] >= right[1],
    )


def _refitting_em(X, lower, upper, gamma, limit, tolerance):
    """EM as one would write it around scikit-learn. Returns its predictor and its iterations."""
    from sklearn.kernel_ridge import KernelRidge

    regressor = KernelRidge(alpha=0.3, kernel="rbf", gamma=gamma)
    scores, sigma, moved, done = np.zeros(len(X)), 1.0, np.inf, 0
    while done < limit and moved >= tolerance:
        a, b = (lower - scores) / sigma, np.minimum((upper - scores) / sigma, 1e3)
        mass = np.maximum(norm.sf(a) - norm.sf(b), 1e-300)
        targets = scores + sigma * (norm.pdf(a) - norm.pdf(b)) / mass
        inside = 1 + (a * norm.pdf(a) - b * norm.pdf(b)) / mass - ((targets - scores) / sigma) ** 2
        before, scores = scores, regressor.fit(X, targets).predict(X)
        sigma = np.sqrt(np.mean((targets - scores) ** 2 + sigma**2 * inside))
        moved, done = np.abs(scores - before).max(), done + 1
    return regressor, done


def kernel(bench, limit=200, tolerance=1e-4):
    X, y = sample(bench.rows(2000))
    new, truth = sample(5000, seed=1)
    X, new = X[:, :9].astype(float), new[:, :9].astype(float)
    lower, upper = brackets(y)
    upper[::2] = np.inf  # half the rows say only "at least"
    params = {"gamma": 1.0, "iterations": limit, "tolerance": tolerance}
    fit = partial(wl.train, X, model="em", params=params, lower=lower, upper=upper, sigma=SIGMA)
    ours, model = timed(fit, 2)
    gamma = 1 / (2 * X.var(axis=0).sum())
    theirs, (peer, done) = timed(partial(_refitting_em, X, lower, upper, gamma, limit, tolerance))
    yield Row(
        f"Kernel EM to a tolerance of {tolerance:g}, {len(y):,} rows, half open-ended",
        f"{_against(ours, theirs, f'{done} refits of KernelRidge')}: {theirs / ours:.1f}×; "
        f"RMSE {rmse(model.predict(new), truth):.3f} and {rmse(peer.predict(new), truth):.3f}",
        "≥ 10×",
        theirs >= 10 * ours,
    )


def lstm(bench, epochs=10, width=24, batch=256):
    import torch

    rng = np.random.default_rng(0)
    X = rng.standard_normal((bench.rows(20_000), 12, 8), np.float32)
    lower, upper = brackets(X[:, -3:, 0].sum(axis=1) + 0.5 * rng.standard_normal(len(X)))

    def by_hand():
        torch.set_num_threads(os.cpu_count())
        cell, head = torch.nn.LSTM(8, width, batch_first=True), torch.nn.Linear(width, 1)
        adam = torch.optim.AdamW([*cell.parameters(), *head.parameters()], 0.01)
        windows, low, high = (torch.tensor(a, dtype=torch.float32) for a in (X, lower, upper))
        for _ in range(epochs):
            for rows in torch.randperm(len(X)).split(batch):
                scores = head(cell(windows[rows])[0][:, -1])[:, 0]
                below = torch.special.ndtr(low[rows] - scores)
                mass = torch.special.ndtr(high[rows] - scores) - below
                adam.zero_grad()
                (-mass.clamp_min(1e-12).log().mean()).backward()
                adam.step()

    params = {"epochs": epochs, "width": width, "batch": batch}
    fit = partial(wl.train, X, model="lstm", params=params, lower=lower, upper=upper, sigma=SIGMA)
    ours, theirs = timed(fit, 2)[0] / epochs, timed(by_hand, 2)[0] / epochs
    yield Row(
        f"LSTM epoch, {len(X):,} windows of 12 × 8, with `wl.train`'s other costs",
        f"{_against(ours, theirs, 'a plain torch loop')}: {ours / theirs:.2f} of its time",
        "≤ 1.2 of its time",
        ours <= 1.2 * theirs,
    )
