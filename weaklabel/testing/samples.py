"""Small synthetic problems with a known answer, labelled in each installed way."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from weaklabel.api.predictor import Predictor, load
from weaklabel.api.train import train
from weaklabel.base.types import Floats
from weaklabel.contracts.model import Shape
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.supervision import Supervision
from weaklabel.dataset.reading import read_dataset
from weaklabel.registry.manager import Registry
from weaklabel.registry.records import PluginError, Record
from weaklabel.testing.suite import require, require_close

#: Makes label keywords from the rows' true values and a random generator.
type Example = Callable[[Floats, np.random.Generator], Mapping[str, Any]]
ROWS, COLUMNS = 240, 3


def _intervals(y: Floats, rng: np.random.Generator) -> dict[str, Any]:
    """Exact values and brackets, with the ends of the range left open."""
    exact = rng.random(len(y)) < 0.5
    lower, upper = np.where(exact, y, np.floor(y)), np.where(exact, y, np.floor(y) + 1)
    return {
        "lower": np.where(y < 15, -np.inf, lower.clip(max=25)),
        "upper": np.where(y > 25, np.inf, upper.clip(min=15)),
    }


def _pairs(y: Floats, rng: np.random.Generator) -> dict[str, Any]:
    """Three comparisons for each row, with the quantiles that give them units."""
    ends = rng.integers(len(y), size=(3 * len(y), 2))
    ends = ends[ends[:, 0] != ends[:, 1]]
    pairs = np.take_along_axis(ends, np.argsort(-y[ends], axis=1), axis=1)
    levels = [0.1, 0.25, 0.5, 0.75, 0.9]
    return {"pairs": pairs, "quantiles": dict(zip(levels, np.quantile(y, levels), strict=True))}


_BUILT_IN: dict[str, Example] = {"intervals": _intervals, "pairs": _pairs, "quantiles": _pairs}


def example_of(record: Record) -> Example | None:
    """A label type's own way to make up labels, if it has one."""
    own: Example = record.load().example
    return _BUILT_IN.get(record.name) if own is Supervision.example else own


def examples(registry: Registry) -> dict[str, Example]:
    """The distinct examples of the usable label types, by name."""
    found: dict[str, Example] = {}
    for record in registry.records("supervision"):
        with suppress(PluginError):  # somebody else's broken plugin is not this one's fault
            if not record.missing and (each := example_of(record)) and each not in found.values():
                found[record.name] = each
    return found


@dataclass(frozen=True)
class Sample:
    """Features, the true values (about 20 ± 4), and labels made from those."""

    X: Floats
    y: Floats
    labels: Mapping[str, Any]

    @classmethod
    def make(cls, example: Example = _intervals, model: Any = None) -> Sample:
        """Rows that suit this class of model: windows in time if it takes nothing else."""
        rng = np.random.default_rng(0)
        X = rng.normal(size=(ROWS, COLUMNS))
        y = np.clip(20 + 3 * X[:, 0] - 2 * np.tanh(2 * X[:, 1]) + rng.normal(size=ROWS), 2, None)
        labels = example(y, rng)
        if model and not model.applies(Shape(ROWS, COLUMNS)):
            windows = model.applies(Shape(ROWS, 2 * COLUMNS, steps=2))
            X = np.stack([rng.normal(size=X.shape), X], axis=1) if windows else X
        return cls(X, y, labels)

    def problem(self, registry: Registry) -> Problem:
        return read_dataset(self.X, registry, self.labels).problem(seed=0)

    def require_trains(self, model: str, plugins: list[Any], **options: Any) -> None:
        """Fail the check unless one fit of this model learns the truth and can be saved."""
        options |= {"sigma": 0.5, "jobs": 1, **self.labels}
        fitted = train(self.X, model=model, plugins=plugins, **options)
        self.require_learnt(fitted, plugins)

    def require_learnt(self, fitted: Predictor, plugins: list[Any]) -> None:
        """Fail the check unless a predictor beats the best constant, before and after saving."""
        predicted = fitted.predict(self.X)
        ratio = np.sqrt(np.mean((predicted - self.y) ** 2)) / self.y.std()
        require(ratio < 0.9, f"its error on easy data is {ratio:.2f} times that of the plain mean")
        with tempfile.TemporaryDirectory() as folder:
            fitted.save(path := Path(folder, "model.wlm"))
            again = load(path, plugins).predict(self.X)
        require_close(again, predicted, "the loaded model predicts differently", 1e-4)
