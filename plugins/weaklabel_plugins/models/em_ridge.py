"""Ridge regression on the Gaussian basis of Kashima and others, fitted by EM."""

import copy

import numpy as np

from weaklabel import Context, Floats, Matrix, Objective, Range, Start
from weaklabel_plugins.models.em import SIGMA_UPDATES, converge, iterate, label_mass
from weaklabel_plugins.models.smooth.kernel_ridge import KernelRidge
from weaklabel_plugins.models.smooth.kernels import gaussian, squared_distances


class RidgeStep:
    """The M-step θ = (αI + ΦᵀΦ)⁻¹Φᵀy, with row weights and a free intercept.

    ΦᵀΦ is factorised once, into eigenvectors, which serve every iteration and every α.
    """

    def __init__(self, basis: Floats, mass: Floats) -> None:
        self.mass, self.centre = mass, np.average(basis, axis=0, weights=mass)
        basis = basis - self.centre
        values, self.vectors = np.linalg.eigh(basis.T @ (basis * mass[:, None]))
        self.values, self.rotated = values.clip(0), basis @ self.vectors

    def solve(self, targets: Floats, alpha: float) -> tuple[Floats, float]:
        """The fitted scores, and ‖θ‖²."""
        self.level = float(np.average(targets, weights=self.mass))
        self.coef = (self.mass * (targets - self.level)) @ self.rotated / (self.values + alpha)
        return self.level + self.rotated @ self.coef, float(self.coef @ self.coef)

    def solution(self) -> tuple[float, Floats]:
        """The last solve's intercept and θ."""
        theta = self.vectors @ self.coef
        return self.level - float(self.centre @ theta), theta


class KernelEM(KernelRidge):
    """Minimises the objective plus alpha·‖θ‖²/(2σ²), over φᵢ(x) = exp(−a·‖x − xᵢ‖²).

    There is a basis function for each training row, up to `landmarks`. `gamma` is a times the
    mean squared distance between rows. `sigma` names the update of σ, as for `em.iterate`.
    """

    defaults = {
        "gamma": 1.0,
        "alpha": 0.01,
        "sigma": "likelihood",
        "landmarks": 1000,
        "iterations": 500,
        "tolerance": 1e-4,
    }
    space = {
        "gamma": Range(0.05, 8.0, log=True),
        "alpha": Range(1e-5, 10.0, log=True),
        "sigma": SIGMA_UPDATES,
    }
    starts = (Start(7.0),)
    max_rows = 20_000

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        X, params = self._place_landmarks(X, context.seed), self.params
        key = params["gamma"], params["landmarks"], context.seed
        known, ridge = context.cache.get("em", (None, None))
        if known != key:  # only the last is kept, for a path of alphas
            ridge = RidgeStep(gaussian(squared_distances(X, self.landmarks)), label_mass(objective))
            context.cache["em"] = key, ridge
        ridge = copy.copy(ridge)  # it remembers its last solution, and other fits may share it
        alpha = max(params["alpha"], 1e-9)

        def refit(targets: Floats, step: float) -> tuple[Floats, float]:
            scores, size = ridge.solve(targets, alpha * step)
            return scores, alpha * size

        iterates = iterate(objective, refit, params["sigma"])
        self.sigma = converge(iterates, params["iterations"], params["tolerance"], context).sigma
        self.intercept, self.weights = ridge.solution()
