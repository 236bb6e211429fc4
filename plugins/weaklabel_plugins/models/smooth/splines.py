"""An additive model: a straight line plus a penalised curve for each feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from weaklabel import Context, Floats, Ints, Matrix, Model, Objective, Range, Shape, Start
from weaklabel_plugins.models.columns import choose_columns, chosen, suits_dense_models
from weaklabel_plugins.models.smooth.evidence import Prior, fit_with_evidence
from weaklabel_plugins.models.smooth.tables import MANY_ROWS, Places, in_runs, lines
from weaklabel_plugins.models.smooth.warping import find_bends, knots_of, soften, straighten

_WAVES, _ALL_WAVES = 14, 280


@dataclass(frozen=True)
class AdditiveBasis:
    """An intercept, each feature itself, and cosine waves over each feature's range.

    The waves fade with their frequency, which makes a ridge penalty one on roughness. They are
    flat at the ends, so beyond the data only the straight line continues.

    Attributes
    ----------
    curves : for each feature with three or more values: its column, its knots, and the waves'
        heights (knots, waves).
    """

    columns: int
    curves: list[tuple[int, Floats, Floats]]

    @classmethod
    def over(cls, X: Floats, decay: float) -> AdditiveBasis:
        places = {j: found for j in range(X.shape[1]) if len((found := knots_of(X[:, j]))[0]) > 2}
        most = min(_ALL_WAVES // max(len(places), 1), _WAVES)
        curves: list[tuple[int, Floats, Floats]] = []
        for j, (knots, place) in places.items() if most else ():
            frequency = np.arange(1, min(most, len(knots) - 1) + 1)
            heights = np.cos(np.pi * place[:, None] * frequency) * (2 / (1 + frequency)) ** decay
            curves.append((j, knots, heights))
        return cls(X.shape[1], curves)

    def expand(self, X: Floats) -> Floats:
        blocks = [np.ones((len(X), 1), np.float32), soften(X).astype(np.float32)]
        for j, knots, heights in self.curves:
            position = np.interp(X[:, j], knots, np.arange(len(knots)))
            cell = np.minimum(position.astype(int), len(knots) - 2)
            table, within = heights.astype(np.float32), (position - cell).astype(np.float32)
            blocks.append(table[cell] + within[:, None] * np.diff(table, axis=0)[cell])
        return np.hstack(blocks)

    def prior(self, sources: Ints, shrink: float) -> Prior:
        """A group for each input column's slopes, and one for each curve."""
        slopes = Prior(sources, np.zeros(sources.max() + 1, int), np.array([0.3 / self.columns]))
        sizes = [heights.shape[1] for _, _, heights in self.curves]
        groups = np.repeat(np.arange(len(sizes)), sizes)
        waves = Prior(groups, np.zeros(len(sizes), int), np.array([0.1 / self.columns]))
        both = slopes + waves
        return Prior(both.groups, both.pools, both.variances, shrink)

    def collapse(self, coef: Floats) -> list[tuple[int, Floats, Floats]]:
        """Each curve's height at its knots, given the basis's coefficients."""
        ends = 1 + self.columns + np.cumsum([heights.shape[1] for _, _, heights in self.curves])
        return [
            (j, knots, heights @ coef[end - heights.shape[1] : end])
            for (j, knots, heights), end in zip(self.curves, ends, strict=True)
        ]


class Splines(Model):
    """Each feature's smoothness is learnt from the marginal likelihood.

    `decay` is how fast the waves fade, and `shrink` a factor on the learnt penalties.
    `straighten` takes the skew out of features first.
    """

    defaults = {"decay": 1.25, "shrink": 1.0, "straighten": True}
    space = {
        "decay": Range(0.5, 3.0),
        "shrink": Range(0.3, 3.0, log=True),
        "straighten": (True, False),
    }
    starts: ClassVar[Sequence[Start]] = (Start(0.0),)
    max_rows = 200_000
    pilot = 2
    concurrent = True

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        return suits_dense_models(shape)

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        X = self.learn_inputs(X)
        additive = AdditiveBasis.over(X, self.params["decay"])
        prior = additive.prior(self.sources(X, context), self.params["shrink"])
        fit = fit_with_evidence(additive.expand(X), objective, prior, context, "splines")
        self.keep(additive, fit.coef)

    def learn_inputs(self, X: Matrix) -> Floats:
        self.columns = choose_columns(X)
        X = chosen(X, self.columns)
        self.bends = find_bends(X) if self.params["straighten"] else []
        return straighten(X, self.bends)

    def sources(self, inputs: Floats, context: Context) -> Ints:
        """For each of the inputs, the table's column that it came from, numbered from 0."""
        if context.sources is None:
            return np.arange(inputs.shape[1])
        own = context.sources if self.columns is None else context.sources[self.columns]
        return np.unique(own, return_inverse=True)[1]

    def inputs(self, X: Matrix) -> Floats:
        return straighten(chosen(X, self.columns), self.bends)

    def keep(self, additive: AdditiveBasis, coef: Floats) -> None:
        self.line, self.curves = coef[: additive.columns + 1], additive.collapse(coef)

    def predict(self, X: Matrix) -> Floats:
        X = self.inputs(X)
        return self.scores(X) if len(X) < MANY_ROWS else in_runs(self.tabled_scores, X)

    def scores(self, X: Floats) -> Floats:
        scores: Floats = self.line[0] + soften(X) @ self.line[1:]
        for j, knots, heights in self.curves:
            scores += np.interp(X[:, j], knots, heights)
        return scores

    def tabled_scores(self, X: Floats) -> Floats:
        """The same scores, by a route that is quicker on many rows."""
        curves = Places(X, self.curves).total(lines(self.curves))
        return np.asarray(self.line[0] + soften(X) @ self.line[1:] + curves)
