"""The Boston housing experiment of Kashima, Yamasaki, Saigo and Inokuchi.

The data (Harrison and Rubinfeld, 1978) is `Boston` in the R package MASS: 13 features and `medv`.
The paper's MSEs are 14.18 and 13.84 for the baselines, 12.03 one-sided and 11.37 two-sided.
"""

import itertools
from functools import partial

import numpy as np
import pandas as pd
from intervals import baselines, parser, report, tuned

import weaklabel as wl

GAMMAS, REACHES = (0.3, 1.0, 3.0), (0.25, 1.0, np.inf)
arguments = parser(__doc__, splits=10)
arguments.add_argument("data", help="the path of the table, as CSV")
arguments.add_argument("--trials", type=int, default=5, help="for autotune")
options = arguments.parse_args()
table = pd.read_csv(options.data)
y = table.pop("medv").to_numpy(float)
X = ((table - table.mean()) / table.std()).to_numpy()


def autotune(X, lower, upper, new):
    return wl.autotune(X, lower=lower, upper=upper, trials=options.trials, jobs=1).predict(new)


def split(seed):
    """Five splits make a 5-fold cross-validation. Half of the training rows become intervals."""
    fold = np.random.default_rng(seed // 5).permutation(len(y)) % 5
    train, test, rng = fold != seed % 5, fold == seed % 5, np.random.default_rng([1, seed])
    truth, groups = y[train], rng.permutation(train.sum())
    vague = rng.permutation(len(truth)) % 2 == 0
    lower, upper = (truth * (1 + vague * side * rng.random(len(truth))) for side in (-0.1, 0.1))
    methods = baselines(X[train], lower, upper, X[test], groups, GAMMAS)
    for name, top in (("one-sided", np.where(vague, np.inf, truth)), ("two-sided", upper)):
        labels = X[train], lower, top, X[test]
        methods[f"EM, {name}"] = partial(tuned, *labels, groups, GAMMAS)
        methods[f"EM, {name}, the paper's σ"] = partial(
            tuned, *labels, groups, GAMMAS, sigma="paper"
        )
        if name == "one-sided":
            methods["EM, one-sided, closed"] = partial(tuned, *labels, groups, GAMMAS, REACHES)
        methods[f"autotune, {name}"] = partial(autotune, *labels)
    return methods, y[test], y[test]


report("Boston housing", map(split, itertools.count()), options)
