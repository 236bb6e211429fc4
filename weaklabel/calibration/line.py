"""A second view of the rows: a line in the features as they stand, fitted to the labels.

The models take the skew out of features, and trees level off, so their scores say little about
how far past the last label a row lies. A target is often near proportional to some size, though.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.losses.newton import newton_fit

_COLUMNS, _ROWS, _RIDGE = 100, 5000, 10.0


@dataclass(frozen=True)
class Line:
    """An intercept and slopes, `coef`, in some `columns`."""

    columns: Ints
    coef: Floats

    @classmethod
    def fit(cls, problem: Problem, forecast: Forecast) -> Line:
        """A ridge fit on the fullest columns. Its scores have a median of 0 and an s.d. near 1."""
        objective = problem.objective(forecast.link, float(np.median(forecast.scale)))
        rows, objective = objective.thin(_ROWS, np.random.default_rng(0))
        X = problem.X[rows]
        columns = np.sort(np.argsort(-(X != 0).sum(axis=0), kind="stable")[:_COLUMNS])
        X = X[:, columns]
        basis = np.column_stack([np.ones(len(rows)), X.toarray() if sparse.issparse(X) else X])
        penalty = np.append(1e-3, np.full(len(columns), _RIDGE))
        fit = newton_fit(basis, objective, penalty, learn_sigma=True, tolerance=0.01)
        # The spread is that of the middle, so that a long tail shows as large scores.
        low, middle, high = np.quantile(fit.scores, [0.16, 0.5, 0.84])
        spread = (high - low) / 2 + 0.1 * fit.scores.std() + 1e-9
        return cls(columns, np.append(fit.coef[0] - middle, fit.coef[1:]) / spread)

    def scores(self, X: Matrix) -> Floats:
        chosen = X if len(self.columns) == X.shape[1] else X[:, self.columns]
        return np.asarray(self.coef[0] + chosen @ self.coef[1:])
