"""The protocol of Nambu, Kohjima and Yamamoto, shared by synthetic.py and appliances.py."""

import argparse

import numpy as np
from printing import print_table
from scipy import sparse
from scipy.stats import tstd

import weaklabel as wl
from weaklabel_plugins.rules.crossover import LAMBDAS, crossover
from weaklabel_plugins.supervision.omega import with_omega
from weaklabel_plugins.supervision.pairs import pair_loss

#: Plain Adam, as in the paper.
ADAM = {"rate": 0.001, "decay": 0.0, "average": False, "batch": 256}
#: The paper's choice of λ, held while m and the batch size vary.
PAPERS_LAMBDA = 0.1
PARTS = ("lambda", "m", "batch", "converged", "compare")


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to run")
    parser.add_argument("--folds", type=int, default=5, help="how many of the 5 folds to run")
    parser.add_argument("--epochs", type=int, help="in place of the paper's, for a quick look")
    parser.add_argument("--trials", type=int, default=5, help="for autotune")
    parser.add_argument(
        "--strength", type=float, default=1.0, help="the converged λ, if its sweep is left out"
    )
    return parser


def draw_pairs(y, count, rng):
    """Random pairs of rows whose targets differ, as (winner, loser)."""
    drawn = rng.integers(len(y), size=(3 * count, 2))
    drawn = drawn[y[drawn[:, 0]] != y[drawn[:, 1]]][:count]
    return np.where((y[drawn[:, 0]] > y[drawn[:, 1]])[:, None], drawn, drawn[:, ::-1])


def known(y, m):
    """What the method is told about the target: its m-quantiles, and its range."""
    levels = np.arange(1, m) / m
    return levels, np.quantile(y, levels), (y.min(), y.max())


def errors(predictions, y, pairs):
    """The RMSE over the members of these pairs, and 1 − ACC."""
    rmse = np.sqrt(np.mean((predictions[pairs] - y[pairs]) ** 2))
    return rmse, np.mean(predictions[pairs[:, 0]] <= predictions[pairs[:, 1]])


class Experiment:
    """A data set, its pairs and a network. `X` is (rows, features) or (rows, steps, features)."""

    def __init__(self, X, y, pairs, network, params, options):
        self.X, self.y, self.pairs, self.network, self.options = X, y, pairs, network, options
        self.params = ADAM | params
        fold = np.arange(len(pairs)) % 5
        self.splits = [(pairs[fold != k], pairs[fold == k]) for k in range(options.folds)]
        self.done = {}

    def fit(self, pairs, told, strength, seed, **params):
        """Train the paper's model in raw units, and predict every row."""
        (levels, values, bounds), rows = told, len(self.y)
        entries = np.tile([1.0, -1.0], len(pairs)), pairs.ravel(), np.arange(len(pairs) + 1) * 2
        term = wl.LabelTerm(sparse.csr_array(entries, shape=(len(pairs), rows)), pair_loss)
        order = wl.Objective((term,), rows, wl.Link(bounds=bounds), scaled=False, levelled=False)
        params = self.params | params
        model = self.network(**params | {"epochs": self.options.epochs or params["epochs"]})
        flat, steps = self.X.reshape(rows, -1), self.X.shape[1] if self.X.ndim == 3 else 1
        objective = with_omega(order, levels, values, strength, raw=True)
        model.fit(flat, objective, wl.Context(seed, steps=steps))
        return model.predict(flat)

    def cross_validate(self, strength=PAPERS_LAMBDA, m=3, **params):
        """Each fold's RMSE and pair error."""
        key = strength, m, *sorted((self.params | params).items())
        if key not in self.done:
            self.done[key] = [
                errors(self.fit(train, known(self.y, m), strength, k, **params), self.y, test)
                for k, (train, test) in enumerate(self.splits)
            ]
        return self.done[key]

    def sweep_lambda(self, title, **params):
        """Print the sweep, and return the λ at the crossover."""
        found = {value: self.cross_validate(value, **params) for value in sorted(LAMBDAS)}
        chosen, crossed = crossover(*np.mean(list(found.values()), axis=1).T)
        chosen = sorted(LAMBDAS)[chosen]
        mark = " (crossover)" if crossed else " (chosen; no crossing)"
        rows = {f"{value:g}{mark * (value == chosen)}": own for value, own in found.items()}
        show(title, {"0": self.cross_validate(0.0, **params)} | rows)
        return chosen

    def autotune(self, rows, pairs, told):
        """The default search, given only these rows."""
        levels, values, bounds = told
        labels = {"quantiles": dict(zip(levels, values, strict=True)), "bounds": bounds}
        pairs = np.searchsorted(rows, pairs)
        model = wl.autotune(self.X[rows], pairs=pairs, **labels, trials=self.options.trials, jobs=1)
        return model.predict(self.X)

    def compare(self, settings, unseen):
        """The paper's method beside `autotune`: on the first fold, then with `unseen` rows out."""
        everything, rng = np.arange(len(self.y)), np.random.default_rng(1)
        seen = np.setdiff1d(everything, unseen)
        train, test = self.splits[0]
        for title, rows, own, held in (
            ("first fold of the pairs", everything, train, test),
            (
                "unseen rows",
                seen,
                seen[draw_pairs(self.y[seen], len(train), rng)],
                unseen[draw_pairs(self.y[unseen], len(self.pairs), rng)],
            ),
        ):
            told = known(self.y[rows], 3)
            found = {"constant": np.full(len(self.y), self.y[rows].mean())}
            for name, (strength, params) in settings.items():
                found[f"{name}, λ = {strength:g}"] = self.fit(own, told, strength, 0, **params)
            found["autotune"] = self.autotune(rows, own, told)
            show(title, {name: [errors(each, self.y, held)] for name, each in found.items()})

    def run(self, batches, converged, unseen):
        """Print the tables that the options ask for."""
        parts, strength = self.options.parts, self.options.strength
        print(f"A constant, the target's mean, has an RMSE of {self.y.std():.3f}.")
        if "lambda" in parts:
            self.sweep_lambda("λ")
        if "m" in parts:
            show("m", {m: self.cross_validate(m=m) for m in range(2, 6)})
        if "batch" in parts:
            show("batch size", {size: self.cross_validate(batch=size) for size in batches})
        if "converged" in parts:
            strength = self.sweep_lambda("λ, converged", **converged)
        if "compare" in parts:
            self.compare({"paper": (PAPERS_LAMBDA, {}), "converged": (strength, converged)}, unseen)


def show(title, rows):
    """A table of the mean RMSE and pair error, ± the s.d. over folds."""
    print_table([title, "RMSE", "1 − ACC"], rows, tstd)
