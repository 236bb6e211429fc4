"""Boosted symmetric trees: every node of a level asks the same question.

Such a tree is a small table of a few features' interactions. It cannot chase a few rows into a
corner, which suits labels that each say little, and it grows in a fraction of a millisecond.
"""

from typing import Any

import numpy as np

from weaklabel import Context, Floats, InputError, Ints, Matrix, Range, Shape, Start
from weaklabel_plugins.models.columns import choose_columns, chosen, suits_dense_models
from weaklabel_plugins.models.trees.boosting import BASES, LARGE, MAX_STEP, SMALL, Boosted
lazy from weaklabel_plugins.models.trees.symmetric_loops import add_up, choose_splits


class SymmetricTrees(Boosted):
    """Each level takes the best of a random share of the columns.

    `jitter` is the s.d. of noise on each split's gain, in units of the gain that chance gives one
    node. It spreads the cuts, and so smooths the sum of the trees.
    """

    defaults = {
        "base": "constant",
        "rounds": None,
        "eta": 0.05,
        "depth": 6,
        "lambda": 3.0,
        "subsample": 0.7,
        "colsample": 0.4,
        "jitter": 3.0,
        "bins": 64,
    }
    space = {
        "base": tuple(BASES),
        "eta": Range(0.02, 0.15, log=True),
        "depth": Range(2, 8),
        "lambda": Range(0.3, 30.0, log=True),
        "colsample": Range(0.15, 1.0),
        "jitter": Range(0.5, 20.0, log=True),
    }
    starts = (
        Start(0.5, {"base": "splines", "eta": 0.04}, rows=SMALL),
        Start(1.5, rows=SMALL),
        Start(4.0, {"base": "splines", "eta": 0.15}, rows=LARGE),
    )
    concurrent = True

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        return suits_dense_models(shape) and shape.rows <= 200_000

    def grower(self, features: Matrix, held: Matrix | None, context: Context) -> _Grower:
        for name, low, high in (("depth", 1, 12), ("bins", 2, 256)):
            if not low <= self.params[name] <= high:
                raise InputError(f"symmetric.{name} must be from {low} to {high}")
        self.columns = choose_columns(features)
        held = self._chosen(features[:0] if held is None else held)
        return _Grower(self._chosen(features), held, self.params, context.seed)

    def _chosen(self, features: Matrix) -> Floats:
        return np.ascontiguousarray(chosen(features, self.columns), np.float32)

    def tree_scores(self, features: Matrix) -> Floats:

        X, (columns, cuts, values) = self._chosen(features), self.trees
        # The compiled loop checks no index, and these may come from a damaged file.
        shaped = cuts.shape == columns.shape and values.shape == (len(cuts), 2 ** cuts.shape[1])
        if not (shaped and 0 <= columns.min() <= columns.max() < X.shape[1]):
            raise ValueError("the trees do not fit these features")
        return add_up(X, columns, cuts, values)


class _Grower:
    """The binned training rows, and the trees so far."""

    def __init__(self, X: Floats, held: Floats, params: dict[str, float], seed: int) -> None:
        self.params, self.rng, self.held = params, np.random.default_rng(seed), held
        columns = np.ascontiguousarray(X.T)
        bins = int(params["bins"])
        cuts = [_cuts(column, bins, self.rng) for column in columns]
        self.sizes = np.array([len(own) + 1 for own in cuts])
        self.cuts = np.full((len(cuts), bins), np.inf, np.float32)
        self.codes = np.empty(columns.shape, np.uint8)
        for j, own in enumerate(cuts):
            self.cuts[j, : len(own)], self.codes[j] = own, np.searchsorted(own, columns[j])
        # Only the rows outside a column's commonest bin are visited, which makes flags cheap.
        self.usual = np.array([np.bincount(own).argmax() for own in self.codes], np.uint8)
        unusual = self.codes != self.usual[:, None]
        self.rows = np.concatenate([np.flatnonzero(own).astype(np.uint32) for own in unusual])
        self.starts = np.append(0, np.cumsum(unusual.sum(axis=1)))
        self.total, self.held_total, self.counted = np.zeros(len(X)), np.zeros(len(held)), 0
        self.grown: list[tuple[Ints, Floats, Floats]] = []

    def grow(self, gradient: Floats, curvature: Floats) -> None:

        params, rng, depth = self.params, self.rng, int(self.params["depth"])
        most = max(round(params["colsample"] * len(self.sizes)), 1)
        offered = rng.random((depth, len(self.sizes))).argsort()[:, :most]
        sampled = rng.random(len(gradient), np.float32) < params["subsample"]
        chance = float(gradient @ gradient) / max(float(curvature.sum()), 1e-12)
        columns, bins, leaf = choose_splits(
            self.codes, self.sizes, self.usual, self.starts, self.rows,
            gradient * sampled, curvature * sampled, np.ascontiguousarray(offered),
            float(params["lambda"]), params["jitter"] * chance, int(rng.integers(2**31)),
        )  # fmt: skip
        slope, bend = (np.bincount(leaf, each, 2**depth) for each in (gradient, curvature))
        steps = (slope / (bend + params["lambda"] + 1e-9)).clip(-MAX_STEP, MAX_STEP)
        values = -params["eta"] * steps
        self.total += values[leaf]
        self.grown.append((columns, self.cuts[columns, bins], values.astype(np.float32)))

    def scores(self) -> Floats:
        return self.total

    def held_scores(self) -> Floats:

        self.held_total += add_up(self.held, *_stacked(self.grown[self.counted :]))
        self.counted = len(self.grown)
        return self.held_total

    def trees(self, count: int) -> list[Any]:
        return _stacked(self.grown[:count])


def _stacked(trees: list[tuple[Ints, Floats, Floats]]) -> list[Any]:
    """The trees' columns, cuts and leaf values, each with a row for each tree."""
    return [np.array(part) for part in zip(*trees, strict=True)]


def _cuts(column: Floats, bins: int, rng: np.random.Generator) -> Floats:
    """Cuts between a column's values: all of them if they are few, and else at its quantiles."""
    ordered = np.sort(column[:: len(column) // 20_000 + 1])
    values = np.unique(ordered)
    below = np.arange(len(values) - 1)
    if len(values) > bins:
        places = (np.arange(bins - 1) + rng.random(bins - 1)) / (bins - 1) * len(ordered)
        below = np.unique(np.searchsorted(values[:-2], ordered[places.astype(int)]))
    return np.asarray(values[below] + (values[below + 1] - values[below]) / 2)
