"""How many suggested comparisons reach the RMSE of random ones? All the data is synthetic.

Both arms start from the same random pairs, one for every two rows. One adds random pairs and the
other suggested ones, refitting after each batch. The ratio is the number of pairs, the starting
ones included, at which the suggested arm's mean RMSE falls to the random arm's last, over the
random arm's number.

    python benchmarks/suggest.py [--seeds 5] [--trials 3] [--scenarios linear,curved]
"""

import argparse
from typing import NamedTuple

import numpy as np

import weaklabel as wl

ROWS, NEW_ROWS = 300, 2000
STEPS = (150, 300, 450, 600, 900, 1200)
LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


class Scenario(NamedTuple):
    """The share of the target's variance that features explain, and each judgement's error s.d."""

    explained: float
    judge: float
    curved: bool = False


SCENARIOS = {
    "linear": Scenario(0.9, 0.0),
    "little noise": Scenario(0.99, 0.0),
    "curved": Scenario(0.9, 0.0, curved=True),
    "weak features": Scenario(0.5, 0.0),
    "careless judges": Scenario(0.9, 0.5),
}


def simulate(scenario, random):
    X = random.normal(size=(ROWS + NEW_ROWS, 8))
    signal = X @ np.linspace(1, 0, 8)
    if scenario.curved:
        signal += 2 * np.sin(2 * X[:, 0]) + X[:, 1] ** 2
    noise = np.sqrt(1 - scenario.explained) * random.normal(size=len(X))
    return X, np.sqrt(scenario.explained) * signal / signal.std() + noise


def errors(scenario, seed, suggested, trials):
    """(steps, 2): the RMSE of the compared rows' estimates, and of predictions for new rows."""
    random = np.random.default_rng(seed)
    X, y = simulate(scenario, random)
    quantiles = dict(zip(LEVELS, np.quantile(y[:ROWS], LEVELS), strict=True))
    shuffled = random.permutation(np.column_stack(np.triu_indices(ROWS, 1)))
    pairs, model, found = np.empty((0, 2), int), None, []
    for count in STEPS:
        asked = shuffled[len(pairs) : count]
        if suggested and model:
            asked = model.suggest(len(asked))[["left", "right"]].to_numpy()
        seen = y[asked] @ [1, -1] + scenario.judge * random.normal(size=len(asked))
        pairs = np.vstack([pairs, np.where(seen[:, None] > 0, asked, asked[:, ::-1])])
        models = None if scenario.curved else ["linear"]
        model = wl.autotune(
            X[:ROWS], pairs=pairs, quantiles=quantiles, models=models, trials=trials, jobs=1
        )
        misses = model.estimates["prediction"] - y[:ROWS], model.predict(X[ROWS:]) - y[ROWS:]
        found.append([np.sqrt(np.mean(miss**2)) for miss in misses])
    return found


def ratio(suggested, goal):
    """The share of the last step's pairs at which a curve first falls to `goal`."""
    if suggested.min() > goal:
        return "over 1"
    at = int(np.argmax(suggested <= goal))
    around = [at, max(at - 1, 0)]
    return f"{np.interp(goal, suggested[around], np.take(STEPS, around)) / STEPS[-1]:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--scenarios", default=",".join(SCENARIOS))
    options = parser.parse_args()
    print("pairs:", *STEPS)
    for name in options.scenarios.split(","):
        plain, chosen = (
            np.mean(
                [errors(SCENARIOS[name], s, arm, options.trials) for s in range(options.seeds)], 0
            )
            for arm in (False, True)
        )
        for k, what in enumerate(["compared rows", "new rows"]):
            print(f"{name}, {what}: ratio {ratio(chosen[:, k], plain[-1, k])}")
            print("  random   ", *(f"{value:.3f}" for value in plain[:, k]))
            print("  suggested", *(f"{value:.3f}" for value in chosen[:, k]), flush=True)


if __name__ == "__main__":
    main()
