"""How many suggested comparisons reach the RMSE of random ones? All the data is synthetic.

Both arms start from the same 150 random pairs. One adds random pairs and the
other suggested ones, refitting after each batch. The ratio is the number of pairs, the starting
ones included, at which the suggested arm's mean RMSE falls to the random arm's best, over the
random arm's number.

    python benchmarks/suggest.py [--seeds 8] [--scenarios linear,curved]
"""

import argparse
from typing import NamedTuple

import numpy as np

import weaklabel as wl

NEW_ROWS = 2000
STEPS = (150, 300, 450, 600, 900, 1200)
LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


class Scenario(NamedTuple):
    """The share of the target's variance that features explain, and each judgement's error s.d."""

    explained: float
    judge: float
    curved: bool = False
    rows: int = 300
    columns: int = 8


SCENARIOS = {
    "linear": Scenario(0.9, 0.0),
    "little noise": Scenario(0.99, 0.0),
    "curved": Scenario(0.9, 0.0, curved=True),
    "many features": Scenario(0.97, 0.0, rows=1000, columns=40),
    "weak features": Scenario(0.5, 0.0),
    "careless judges": Scenario(0.9, 0.5),
    "no features": Scenario(0.0, 0.5, rows=60, columns=0),
    "leaderboard": Scenario(0.0, 0.5, rows=20, columns=0),
}


def simulate(scenario, random):
    X = random.normal(size=(scenario.rows + NEW_ROWS, scenario.columns))
    if not scenario.columns:
        y = random.normal(size=len(X))
        return np.zeros((len(X), 1)), (y - y[: scenario.rows].mean()) / y[: scenario.rows].std()
    signal = X @ np.linspace(1, 0, scenario.columns)
    if scenario.curved:
        signal += 2 * np.sin(2 * X[:, 0]) + X[:, 1] ** 2
    noise = np.sqrt(1 - scenario.explained) * random.normal(size=len(X))
    return X, np.sqrt(scenario.explained) * signal / signal.std() + noise


def errors(scenario, seed, suggested):
    """(steps, 2): the RMSE of the compared rows' estimates, and of predictions for new rows."""
    random, rows = np.random.default_rng(seed), scenario.rows
    X, y = simulate(scenario, random)
    quantiles = dict(zip(LEVELS, np.quantile(y[:rows], LEVELS), strict=True))
    quantiles = quantiles if scenario.columns else None  # the target is then a standard score
    shuffled = random.permutation(np.column_stack(np.triu_indices(rows, 1)))
    if len(shuffled) < STEPS[-1]:
        shuffled = random.choice(shuffled, STEPS[-1])
    pairs, model, found = np.empty((0, 2), int), None, []
    for count in STEPS:
        asked = shuffled[len(pairs) : count]
        if suggested and model:
            asked = model.suggest(len(asked))[["left", "right"]].to_numpy()
        seen = y[asked] @ [1, -1] + scenario.judge * random.normal(size=len(asked))
        pairs = np.vstack([pairs, np.where(seen[:, None] > 0, asked, asked[:, ::-1])])
        models = ["splines" if scenario.curved else "linear"]
        model = wl.autotune(
            X[:rows], pairs=pairs, quantiles=quantiles, models=models, trials=1, jobs=1
        )
        misses = model.estimates["prediction"] - y[:rows], model.predict(X[rows:]) - y[rows:]
        found.append([np.sqrt(np.mean(miss**2)) for miss in misses])
    return found


def ratio(suggested, goal):
    """The share of the last step's pairs at which a curve falls to `goal` and stays there."""
    if suggested[-1] > goal:
        return "over 1"
    at = np.flatnonzero(suggested > goal).max(initial=-1) + 1
    around = [at, max(at - 1, 0)]
    return f"{np.interp(goal, suggested[around], np.take(STEPS, around)) / STEPS[-1]:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--scenarios", default=",".join(SCENARIOS))
    options = parser.parse_args()
    print("pairs:", *STEPS)
    for name in options.scenarios.split(","):
        plain, chosen = (
            np.mean([errors(SCENARIOS[name], s, arm) for s in range(options.seeds)], 0)
            for arm in (False, True)
        )
        for k, what in enumerate(["compared rows", "new rows"]):
            print(f"{name}, {what}: ratio {ratio(chosen[:, k], plain[:, k].min())}")
            print("  random   ", *(f"{value:.3f}" for value in plain[:, k]))
            print("  suggested", *(f"{value:.3f}" for value in chosen[:, k]), flush=True)


if __name__ == "__main__":
    main()
