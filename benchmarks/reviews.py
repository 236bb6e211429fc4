"""Stars of unseen movie reviews, from people's comparisons and the quartiles of the stars.

The data is Carlson and Montgomery's (2017). FOLDER holds `items.csv` (item, text, stars) and
`pairs.csv` (winner, loser, judge). Both methods get the same folds, TF-IDF features and quantiles.

    python benchmarks/reviews.py FOLDER weaklabel|catboost [--trials 4]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import weaklabel as wl

LEVELS, BOUNDS = (0.25, 0.5, 0.75), (1, 5)


def ours(train, test, labels, trials):
    return wl.autotune(train, **labels, trials=trials, jobs=1).predict(test)


def pair_logit(train, test, labels, trials):
    """CatBoost at its defaults. A score's rank among the training scores picks its quantile."""
    import catboost

    features = wl.train(train, **labels, sigma=1.0).features
    X, new = (sparse.csr_matrix(features.transform(wl.as_table(rows))) for rows in (train, test))
    position = pd.Index(train["item"]).get_indexer
    pairs = np.column_stack([position(labels["pairs"][side]) for side in ("winner", "loser")])
    options = {"verbose": 0, "thread_count": 1, "random_seed": 0, "allow_writing_files": False}
    model = catboost.CatBoost({"loss_function": "PairLogit", **options})
    model.fit(catboost.Pool(X, group_id=np.zeros(len(train), int), pairs=pairs.tolist()))
    rank = np.searchsorted(np.sort(model.predict(X)), model.predict(new)) / len(train)
    return np.interp(rank, [0, *LEVELS, 1], [BOUNDS[0], *labels["quantiles"].values(), BOUNDS[1]])


def main():
    methods = {"weaklabel": ours, "catboost": pair_logit}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("method", choices=methods)
    parser.add_argument("--trials", type=int, default=4)
    options = parser.parse_args()
    items, pairs = (pd.read_csv(options.folder / name) for name in ("items.csv", "pairs.csv"))
    fold, errors = np.random.default_rng(0).permutation(len(items)) % 5, []
    for k in range(5):
        # The file is in order of stars, so the training rows are shuffled.
        train, test = items[fold != k].sample(frac=1, random_state=0), items[fold == k]
        inside = pairs["winner"].isin(train["item"]) & pairs["loser"].isin(train["item"])
        quantiles = dict(zip(LEVELS, train["stars"].quantile(LEVELS), strict=True))
        labels = {"id": "item", "text": "text", "pairs": pairs[inside], "quantiles": quantiles}
        seen = train[["item", "text"]], test[["item", "text"]]
        found = methods[options.method](*seen, labels | {"bounds": BOUNDS}, options.trials)
        errors.append(found - test["stars"].to_numpy())
        print(f"fold {k}: RMSE {np.sqrt(np.mean(errors[-1] ** 2)):.3f}", flush=True)
    rmse = np.sqrt(np.mean(np.concatenate(errors) ** 2))
    print(f"RMSE {rmse:.3f}; the stars' s.d. is {items['stars'].std(ddof=0):.3f}")


if __name__ == "__main__":
    main()
