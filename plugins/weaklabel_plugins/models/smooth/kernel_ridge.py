"""Kernel ridge regression on any labels."""

from typing import ClassVar

import numpy as np
from scipy import sparse

from weaklabel import (
    Context,
    Floats,
    InputError,
    Matrix,
    Model,
    Objective,
    Range,
    Shape,
    Space,
    Start,
    newton_fit,
)
from weaklabel_plugins.models.columns import is_small_and_dense
from weaklabel_plugins.models.smooth.evidence import Prior, fit_with_evidence
from weaklabel_plugins.models.smooth.kernels import gaussian, kernel_times, nystroem
from weaklabel_plugins.models.smooth.linear import with_intercept


class KernelRidge(Model):
    """A Gaussian kernel: exact up to `landmarks` rows, and by Nyström's method above.

    `gamma` is in units of the inverse mean squared distance between rows. `alpha` is the ridge
    penalty; left unset, it is learnt from the marginal likelihood.
    """

    defaults = {"gamma": 0.5, "alpha": None, "landmarks": 600}
    space: ClassVar[Space] = {"gamma": Range(0.02, 8.0, log=True)}
    starts = (Start(7.0),)
    max_rows = 50_000
    concurrent = True

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        return not is_small_and_dense(shape)

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        X = self._place_landmarks(X, context.seed)
        features, whitening = nystroem(gaussian, X, self.landmarks)
        basis, alpha = with_intercept(features), self.params["alpha"]
        if alpha is None:
            fit = fit_with_evidence(basis, objective, Prior.single(len(whitening), 2.0), context)
        else:
            penalty = np.append(1e-3, np.full(len(whitening), max(alpha, 1e-6)))
            fit = newton_fit(basis, objective, penalty, tolerance=1e-4, deadline=context.deadline)
        self.intercept, self.weights = float(fit.coef[0]), whitening @ fit.coef[1:]

    def _place_landmarks(self, X: Matrix, seed: int) -> Matrix:
        """Set the kernel's width and its centres. Returns the features in units of that width."""
        count = self.params["landmarks"]
        if count < 1 or count % 1:
            raise InputError(f"landmarks must be a whole number, 1 or more; got {count}")
        rows = np.random.default_rng(seed).permutation(X.shape[0])
        sample = X[rows[:2000]].astype(float)
        spread = (sample * sample).sum() / sample.shape[0] - np.sum(sample.mean(axis=0) ** 2)
        self.factor = float(np.sqrt(self.params["gamma"] / (2 * spread + 1e-12)))
        X = self._scaled(X)
        self.landmarks = X[np.sort(rows[: int(count)])]
        return X

    def _scaled(self, X: Matrix) -> Matrix:
        return (X if sparse.issparse(X) else np.asarray(X)).astype(float) * self.factor

    def predict(self, X: Matrix) -> Floats:
        return self.intercept + kernel_times(
            gaussian, self._scaled(X), self.landmarks, self.weights
        )
