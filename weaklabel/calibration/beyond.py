"""Moves the rows that lie past an edge of the labels, where none told their values apart.

A row's distance past the edge is a compromise between its score's and two that its `Line` gives.
Each has errors of its own, so the compromise beats any one. A distance is in normal scores,
and an excess is in the target's units over its slope at the edge.
"""

from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Floats, Matrix, State
from weaklabel.calibration.line import Line

#: The scores of the line at which its opinions are kept. Past the last, they stay as they are.
KNOTS = np.sinh(np.linspace(-4, 4, 81))
#: Two distances are compared as a ratio once they exceed this.
NEAR = 0.3
#: The logarithm of the factor on a distance is held within this.
MOST = 1.0


def damped_log(ratio: Floats) -> Floats:
    """The logarithm, held within ±2 so that one wild guess cannot rule."""
    return np.asarray(2 * np.tanh(np.log(np.maximum(ratio, 1e-300)) / 2))


def opinions_at(scores: Floats, opinions: Floats) -> Floats:
    """(opinions, rows), for rows with these scores by the line."""
    return np.array([np.interp(scores, KNOTS, each) for each in opinions])


@dataclass(frozen=True)
class Beyond:
    """Each array has an entry for each side on which rows move.

    Attributes
    ----------
    edges, units : the edge's latent value, and the signed length of one normal score past it.
    curves : a polyline (2, k) from a row's distance to the excess that the transform gives it.
    opinions : (2, `KNOTS`): the distance and the excess that the line's scores suggest.
    weights : for the log of the factor on a row's distance. They are of a constant, of that
        distance's size, of how far each opinion lies above the row's own figure, and of
        `Line.hidden`.
    """

    line: Line
    edges: Floats
    units: Floats
    curves: Floats
    opinions: Floats
    weights: Floats

    def moved(self, location: Floats, X: Matrix) -> Floats:
        result = location.copy()
        for side, (edge, unit) in enumerate(zip(self.edges, self.units, strict=True)):
            rows = np.flatnonzero((location - edge) / unit > 0)
            past = (location[rows] - edge) / unit
            excess, others = np.interp(past, *self.curves[side]), self.opinions[side]
            own = np.array([past, excess])
            scores, hidden = self.line.scores(out := X[rows]), self.line.hidden(out)
            gaps = damped_log((opinions_at(scores, others) + NEAR) / (own + NEAR))
            terms = np.ones(len(rows)), np.log1p(past), gaps, hidden
            logs = self.weights[side] @ np.vstack(terms)
            result[rows] = edge + unit * past * np.exp(MOST * np.tanh(logs / MOST))
        return result

    def state(self) -> State:
        return vars(self) | {"line": vars(self.line)}

    @classmethod
    def restore(cls, state: State) -> Beyond:
        line: State = {"line": Line(**state["line"])}
        return cls(**state | line)
