"""What each column does to the prediction, in the target's units.

The report is paid for from the search's budget, so both measures use a few rows and one call.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from weaklabel.answers.shapley import input_codes, mix
from weaklabel.base.types import Bools, Floats, Matrix
from weaklabel.features.parts.categories import Categories
from weaklabel.fitted.model import Fitted
from weaklabel.report.checks import sample
lazy from weaklabel.fitted.rows import Training

MOST_COLUMNS, MOST_EFFECTS = 20, 6
_SWAPS, _BACKGROUND, _POINTS = 2000, 24, 9
#: Dense matrices that are built here hold about this many numbers at most.
_CELLS = 2_000_000


class Grid(NamedTuple):
    """Values to give a column, and the encoded rows (values, width) that hold them."""

    values: list[Any]
    columns: Bools
    rows: Matrix


class Probe:
    """Asks a model about altered copies of some training rows."""

    def __init__(self, fitted: Fitted, training: Training) -> None:
        self.fitted, self.features, X = fitted, fitted.features, training.problem.X
        self.room = _CELLS // (1 if sparse.issparse(X) else max(X.shape[1], 1))
        size, rng = int(np.clip(self.room, 50, 2000)), np.random.default_rng(0)
        if (weights := training.problem.scale.weights) is None:
            rows = rng.permutation(sample(np.ones(X.shape[0], bool), size))
        else:
            rows = rng.choice(len(weights), size, p=weights / weights.sum())
        self.X, self.location = X[rows], training.forecast.location[rows]
        self.source = input_codes(fitted)

    def importance(self) -> pd.DataFrame:
        """For each `feature`, the mean `change` in a prediction when it is another row's."""
        codes = self._screened()
        size = int(np.clip(min(_SWAPS, self.room) // (len(codes) + 1), 8, 300))
        rows = np.arange(size) % self.X.shape[0]
        base, donors = self.X[rows], self.X[self._donors(size)]
        blocks = [base, *(mix(base, donors, self.source == code) for code in codes)]
        predictions = self._predict(blocks).reshape(len(blocks), size)
        names = [self.features.inputs[code] for code in codes]
        change = np.abs(predictions[1:] - predictions[0]).mean(axis=1)
        found = pd.DataFrame({"feature": names, "change": change})
        return found.sort_values("change", ascending=False, kind="stable", ignore_index=True)

    def effects(self, ranked: list[str]) -> dict[str, pd.DataFrame]:
        """For the first few columns that have values: the mean `prediction` at each `value`."""
        sweeps: dict[str, Grid] = {}
        for name in ranked:
            if len(sweeps) < MOST_EFFECTS and (sweep := self._sweep(name)):
                sweeps[name] = sweep
        if not sweeps:
            return {}
        size = int(np.clip(self.room // (len(sweeps) * _POINTS), 3, _BACKGROUND))
        # Rows spread evenly over the ranks of the forecast have about the mean of them all.
        ranks = ((np.arange(size) + 0.5) / size * len(self.location)).astype(int)
        background, blocks = np.argsort(self.location, kind="stable")[ranks], []
        for values, columns, rows in sweeps.values():
            base = self.X[np.tile(background, len(values))]
            blocks.append(mix(base, rows[np.repeat(np.arange(len(values)), size)], columns))
        means = iter(self._predict(blocks).reshape(-1, size).mean(axis=1))
        return {
            name: pd.DataFrame([(v, next(means)) for v in values], columns=["value", "prediction"])
            for name, (values, _, _) in sweeps.items()
        }

    def _donors(self, size: int) -> Any:
        return np.random.default_rng(1).integers(self.X.shape[0], size=size)

    def _predict(self, blocks: list[Matrix]) -> Floats:
        X = sparse.vstack(blocks, "csr") if sparse.issparse(self.X) else np.vstack(blocks)
        return self.fitted.forecast_encoded(X).prediction()

    def _screened(self) -> list[int]:
        """Every input or, among many, those that go with the forecast or with its extremes."""
        count = len(self.features.inputs)
        if count <= MOST_COLUMNS:
            return list(range(count))
        centred, strength = self.location - self.location.mean(), np.zeros(count)
        for X in (self.X, self.X * self.X):
            variance = (X * X).mean(axis=0) - X.mean(axis=0) ** 2
            np.maximum.at(strength, self.source, (X.T @ centred) ** 2 / np.maximum(variance, 1e-9))
        return list(np.argsort(-strength, kind="stable")[:MOST_COLUMNS])

    def _sweep(self, name: str) -> Grid | None:
        """A column's typical values, each held through the whole of a window."""
        features = self.features
        kind = next(each["kind"] for each in features.readings if each["name"] == name)
        columns = self.source == features.inputs.index(name)
        own = np.flatnonzero(columns).reshape(features.steps, -1)
        if kind == "category":
            values, cells = self._levels(name, own[-1])
        elif kind in ("number", "flag", "date") and features.names[own[-1, 0]] != (
            f"{name} is missing"
        ):
            values, cells = self._numbers(kind, own[-1])
            if kind == "date":  # the trend moves, and each row keeps its season
                columns = np.isin(np.arange(len(columns)), own[:, 0])
        else:
            return None
        rows = np.zeros((len(values), len(columns)), self.X.dtype)
        rows[:, own.ravel()] = np.tile(cells, features.steps)
        rows = sparse.csr_array(rows) if sparse.issparse(self.X) else rows
        return Grid(values, columns, rows) if len(values) > 1 else None

    def _levels(self, name: str, own: Any) -> tuple[list[Any], Floats]:
        part = next(p for p in self.features.parts if isinstance(p, Categories) and p.name == name)
        if len(own) < len(part.shown):  # two levels share one column
            return list(part.shown), np.array([[0.0], [1.0]])
        commonest = np.argsort(-self.X[:, own].sum(axis=0), kind="stable")[: _POINTS - 1]
        return [part.shown[k] for k in commonest], 1.0 * (commonest[:, None] == np.arange(len(own)))

    def _numbers(self, kind: str, own: Any) -> tuple[list[Any], Floats]:
        if kind == "flag":
            return ["no", "yes"], np.outer([0.0, 1.0], own == own[0])
        block = self.X[:, own]
        block = block.toarray() if sparse.issparse(block) else block
        present = block[:, -1] == 0 if kind == "number" and len(own) > 1 else slice(None)
        seen = block[present, 0].astype(float)
        levels = np.linspace(0.02, 0.98, _POINTS)
        x = np.unique(np.quantile(seen, levels, method="nearest")) if len(seen) else seen
        x = np.unique(seen)[[0, -1]] if len(x) == 1 else x
        raw = self.features.centre[own[0]] + self.features.spread[own[0]] * x
        values = list(pd.to_datetime(raw, unit="D")) if kind == "date" else raw.tolist()
        return values, np.outer(x, own == own[0])
