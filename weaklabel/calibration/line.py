"""A second view of the rows: a line in the features as they stand, fitted to the labels.

The models take the skew out of features, and trees level off, so their scores say little about
how far past the last label a row lies. A target is often near proportional to some size, though.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.losses.newton import gram, newton_fit

_COLUMNS, _ROWS, _RIDGE = 100, 5000, 10.0
#: A ridge so slight that a slope which no label pins down stays plainly unknown.
_SLIGHT = 0.3


@dataclass(frozen=True)
class Line:
    """An intercept and slopes, `coef`, in some `columns`.

    Exact labels would leave the coefficients an s.d. of 1 along each of the `axes`. The labels as
    they are leave `variances`, in units that make the usual row's 1.
    """

    columns: Ints
    coef: Floats
    axes: Floats
    variances: Floats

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
        coef = np.append(fit.coef[0] - middle, fit.coef[1:]) / spread
        exact = basis.T @ basis / fit.sigma**2
        slight = np.diag(np.minimum(penalty, _SLIGHT) + 1e-10 * exact.diagonal())
        known = gram(basis, objective.evaluate(fit.scores, fit.sigma)) + slight
        if not objective.levelled:  # the level is a convention, and no cause for doubt
            known += len(rows) * np.outer(*[basis.mean(axis=0)] * 2)
        shares, axes = linalg.eigh(known, exact + slight)
        variances = 1 / np.maximum(shares, 1e-9)
        usual = np.median(cls(columns, coef, axes, variances).hidden(problem.X[rows]))
        return cls(columns, coef, axes, variances / np.exp(2 * usual))

    def _affine(self, X: Matrix, weights: Floats) -> Floats:
        chosen = X if len(self.columns) == X.shape[1] else X[:, self.columns]
        return np.asarray(weights[0] + chosen @ weights[1:])

    def scores(self, X: Matrix) -> Floats:
        return self._affine(X, self.coef)

    def hidden(self, X: Matrix) -> Floats:
        """The log of each row's score's s.d., over what exact labels would leave.

        It is large for a kind of row whose labels all lie on an open side. They set no limit to how
        far out it is, and a penalised fit then puts it only just past the edge.
        """
        squares = np.square(self._affine(X, self.axes))
        return np.asarray(np.log(squares @ self.variances / squares.sum(axis=1)) / 2)
