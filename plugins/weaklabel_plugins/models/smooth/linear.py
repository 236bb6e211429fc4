"""Linear regression on any labels."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from weaklabel import (
    DENSE_LIMIT,
    Context,
    Floats,
    Matrix,
    Model,
    Objective,
    Range,
    Solution,
    Start,
    newton_fit,
)
from weaklabel_plugins.models.smooth.evidence import Prior, fit_with_evidence
from weaklabel_plugins.models.smooth.kernels import dense, whitening

_WIDE, _WARMING_ROWS = 600, 4000


def with_intercept(X: Matrix) -> Matrix:
    ones = np.ones((X.shape[0], 1), X.dtype)
    return sparse.hstack([ones, X], "csr") if sparse.issparse(X) else np.hstack([ones, X])


class Linear(Model):
    """Minimises the objective plus ½·alpha·‖slopes‖², and learns σ in the same Newton steps.

    `alpha=0` is maximum likelihood. Left unset, it is learnt from the marginal likelihood.
    """

    defaults = {"alpha": None}
    space = {"alpha": Range(1e-2, 1e5, log=True)}
    starts = (Start(1.0),)
    pilot = 1
    learns_sigma = True

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        rows, columns = X.shape
        self.covariance = None
        if columns > max(rows, _WIDE) and rows < DENSE_LIMIT:
            self._fit_in_row_space(X, objective, context)
            return
        fit = self._solve(with_intercept(X), objective, context)
        self.coef = fit.coef
        if self.params["alpha"] == 0 or 10 * columns <= objective.count:
            self.sigma = fit.sigma
        if fit.hessian is not None and columns <= _WIDE:
            root = whitening(fit.hessian, 1e-11)
            self.covariance = root @ root.T

    def _solve(self, basis: Matrix, objective: Objective, context: Context) -> Solution:
        rows, columns = basis.shape
        alpha = self.params["alpha"]
        if alpha is None:
            # A prior under which the scores vary about as much as the target does.
            sample = basis[:: rows // 2000 + 1]
            alpha = max(2 * float((sample * sample).sum() / sample.shape[0] - 1), 1e-3)
            if columns <= DENSE_LIMIT:
                prior = Prior.single(columns - 1, 1 / alpha)
                return fit_with_evidence(basis, objective, prior, context)
        penalty = np.append(1e-9, np.full(columns - 1, max(alpha, 1e-9)))
        learn_sigma, start = alpha == 0 or 4 * columns < objective.count, None
        if rows > 5 * (few := max(_WARMING_ROWS, 100 * columns)):
            # A sample takes the long first steps. Its ridge holds back columns that it barely sees.
            kept, sample = objective.thin(few, np.random.default_rng(0))
            rough = newton_fit(
                basis[kept], sample, penalty + 1, learn_sigma=learn_sigma, tolerance=1
            )
            start, objective = rough.coef, replace(objective, sigma=rough.sigma)
        return newton_fit(
            basis,
            objective,
            penalty,
            start=start,
            learn_sigma=learn_sigma,
            # The last step squares the error that is left.
            tolerance=0.03 if columns > _WIDE else 1e-6 if start is None else 1e-2,
            deadline=context.deadline,
        )

    def _fit_in_row_space(self, X: Matrix, objective: Objective, context: Context) -> None:
        """With more columns than rows, the slopes lie in the span of the rows."""

        def decompose() -> tuple[Floats, Floats]:
            values, vectors = np.linalg.eigh(dense(X @ X.T).astype(float))
            keep = values > 1e-8 * values[-1]
            return np.sqrt(values[keep]), vectors[:, keep]

        roots, vectors = context.cached("row space", decompose)
        coef = self._solve(with_intercept(vectors * roots), objective, context).coef
        self.coef = np.append(coef[0], X.T @ (vectors @ (coef[1:] / roots)))

    def predict(self, X: Matrix) -> Floats:
        return np.asarray(X @ self.coef[1:].astype(X.dtype) + self.coef[0], float)

    def coefficients(self) -> tuple[Floats, Floats | None]:
        return self.coef, self.covariance
