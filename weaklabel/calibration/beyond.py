"""A second opinion on the rows past the top label: a line in the features as they stand.

The models take the skew out of features, and trees level off, so their scores say little about
how far out a row lies. A target is often near proportional to some size, though. The line has
errors of its own, unlike the prior's, so a compromise between the two beats either.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.distributions.forecast import Forecast
from weaklabel.losses.linalg import solve

_COLUMNS, _LEAST_ROWS, _MOST_ROWS = 100, 30, 5000
#: Distances past the edge are compared as ratios once they exceed this share of the labels' span.
_NEAR = 0.15


def least_squares(X: Matrix, values: Floats) -> tuple[Ints, Floats]:
    """The fullest columns; and the intercept and slopes of a light ridge regression on them."""
    columns = np.sort(np.argsort(-(X != 0).sum(axis=0), kind="stable")[:_COLUMNS])
    X = np.asarray(X[:, columns].toarray() if sparse.issparse(X) else X[:, columns], float)
    centred = X - (centre := X.mean(axis=0))
    gram = centred.T @ centred + np.eye(len(columns))
    slopes = solve(gram, centred.T @ values) if X.size else centre
    return columns, np.append(values.mean() - centre @ slopes, slopes)


def damped_log(ratio: Floats) -> Floats:
    """The logarithm, held within ±2 so that one wild guess cannot rule."""
    return np.asarray(2 * np.tanh(np.log(np.maximum(ratio, 1e-300)) / 2))


@dataclass(frozen=True)
class RawLine:
    """The line that best follows the predictions between two edges.

    Attributes
    ----------
    columns, coef : as from `least_squares`.
    low, high : the edges, in the target's units.
    share : its weight in the compromise.
    """

    columns: Ints
    coef: Floats
    low: float
    high: float
    share: float

    @classmethod
    def through(
        cls, X: Matrix, forecast: Forecast, low: float, high: float, share: float
    ) -> RawLine | None:
        """Fit it to the rows whose forecasts lie inside, if there are enough."""
        values = forecast.link.value(forecast.location)
        rows = np.flatnonzero((low < values) & (values < high))
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        if len(rows) < _LEAST_ROWS or not X.shape[1]:
            return None
        return cls(*least_squares(X[rows], values[rows]), low, high, share)

    def pull(self, forecast: Forecast, X: Matrix) -> Forecast:
        """The forecast, with the rows past the edge moved some way to the line."""
        transform, location = forecast.link.transform, forecast.location.copy()
        rows = np.flatnonzero(location > transform.forward(np.array([self.high])))
        near, own = _NEAR * (self.high - self.low), transform.inverse(location[rows]) - self.high
        line = X[rows][:, self.columns] @ self.coef[1:] + self.coef[0] - self.high
        gap = damped_log((np.maximum(line, 0) + near) / (own + near))
        moved = (own + near) * np.exp(self.share * gap * own / (own + near)) - near
        location[rows] = transform.forward(self.high + moved)
        return replace(forecast, location=location)
