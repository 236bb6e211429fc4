"""Moves the rows that lie past an edge of the labels, where none told their values apart.

A row's distance past the edge is a compromise between its score's and three that its `Line` gives.
Each has errors of its own, so the compromise beats any one. Distances are in normal scores.
"""

from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Floats, Matrix, State
from weaklabel.calibration.line import Line

#: The scores of the line at which its opinions are kept. Past the last, they stay as they are.
KNOTS = np.sinh(np.linspace(-4, 4, 81))
#: Two distances are compared as a ratio once they exceed this.
_NEAR = 0.3
#: The logarithm of the factor on a distance is held within this.
MOST = 1.0


def damped_log(ratio: Floats) -> Floats:
    """The logarithm, held within ±2 so that one wild guess cannot rule."""
    return np.asarray(2 * np.tanh(np.log(np.maximum(ratio, 1e-300)) / 2))


def row_terms(past: Floats, scores: Floats, opinions: Floats) -> Floats:
    """(terms, rows): a constant, the size of the distance, and how far each opinion is above it."""
    others = np.array([np.interp(scores, KNOTS, each) for each in opinions])
    gaps = damped_log((others + _NEAR) / (past + _NEAR))
    return np.vstack([np.ones(len(past)), np.log1p(past), gaps])


@dataclass(frozen=True)
class Beyond:
    """Each array has an entry for each side on which rows move.

    Attributes
    ----------
    edges, units : the edge's latent value, and the signed length of one normal score past it.
    opinions : (sides, opinions, `KNOTS`): the distances that the line's scores suggest.
    weights : of `row_terms`, for the logarithm of the factor on a row's own distance.
    """

    line: Line
    edges: Floats
    units: Floats
    opinions: Floats
    weights: Floats

    def moved(self, location: Floats, X: Matrix) -> Floats:
        scores, result = self.line.scores(X), location.copy()
        for edge, unit, opinions, weights in zip(
            self.edges, self.units, self.opinions, self.weights, strict=True
        ):
            past = (location - edge) / unit
            rows = np.flatnonzero(past > 0)
            logs = weights @ row_terms(past[rows], scores[rows], opinions)
            result[rows] = edge + unit * past[rows] * np.exp(MOST * np.tanh(logs / MOST))
        return result

    def state(self) -> State:
        return vars(self) | {"line": vars(self.line)}

    @classmethod
    def restore(cls, state: State) -> Beyond:
        return cls(**state | {"line": Line(**state["line"])})
