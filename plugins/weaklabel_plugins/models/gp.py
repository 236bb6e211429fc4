"""A Gaussian process: additive splines, plus a Matérn kernel for their interactions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from weaklabel import Context, Objective, Range, Start
from weaklabel.arrays import Floats, Matrix
from weaklabel.newton import Solution
from weaklabel_plugins.models.evidence import SHARING_ROWS, Prior, fit_with_evidence
from weaklabel_plugins.models.kernels import dense, kernel_times, matern, nystroem
from weaklabel_plugins.models.length_scales import learn_length_scales
from weaklabel_plugins.models.splines import Splines
from weaklabel_plugins.models.warping import knots_of, soften


class GaussianProcess(Splines):
    """The posterior mode, with each feature's length scale learnt from the marginal likelihood.

    `warp` moves the kernel's coordinates from the features' values (0) towards their ranks (1).
    `landmarks` is the size of the Nyström approximation, and `sample` the number of rows on which
    the length scales are learnt, in `rounds` rounds.
    """

    defaults = {**Splines.defaults, "warp": 0.5, "landmarks": 600, "sample": 700, "rounds": 1}
    space = {**Splines.space, "warp": Range(0.0, 1.0)}
    starts = (Start(2.0),)
    max_rows = 40_000
    pilot = 0

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        X, rng = dense(X), np.random.default_rng(context.seed)
        additive, smooth, fit = self.fit_additive(X, objective, context)
        fixed = smooth[:, 1:] / np.sqrt(fit.penalty[1:])
        self._learn_coordinates(X)
        points = self._coordinates(X)
        logs = context.memo.get("length scales")
        rounds = self.params["rounds"] if logs is None else 0
        if logs is not None and len(X) < SHARING_ROWS:
            logs, rounds = None, self.params["rounds"]
        for turn in range(max(rounds, 1)):
            rows, targets, noise = _pseudo_observations(objective, fit, rng)
            if rounds:
                own = rows[: self.params["sample"]]
                covariance = (fixed[own] @ fixed[own].T).astype(float)
                logs = learn_length_scales(
                    points[own], targets[own], noise[own], covariance, logs, 25, context.deadline
                )
            self.scales = np.exp(logs[3:])
            self.landmarks = np.unique(
                points[rows[: self.params["landmarks"]]] * self.scales, axis=0
            )
            features, whitening = nystroem(matern, points * self.scales, self.landmarks)
            prior = additive.prior(context, self.params["shrink"])
            prior += Prior.single(len(whitening), float(np.exp(logs[0])))
            inner = context if turn >= rounds - 1 else replace(context, memo={})
            fit = fit_with_evidence(np.hstack([smooth, features]), objective, prior, inner)
        context.memo.setdefault("length scales", logs)
        self.keep(additive, fit.coef)
        self.weights = whitening @ fit.coef[smooth.shape[1] :]

    def _learn_coordinates(self, X: Floats) -> None:
        self.warps = []
        for j in range(X.shape[1]):
            knots, places = knots_of(X[:, j])
            if len(knots) > 2:
                self.warps.append(
                    (j, knots, (places - 0.5) / np.interp(X[:, j], knots, places).std())
                )

    def _coordinates(self, X: Floats) -> Floats:
        points, warp = soften(X.astype(float)), self.params["warp"]
        for j, knots, places in self.warps:
            points[:, j] += warp * (np.interp(X[:, j], knots, places) - points[:, j])
        return points

    def predict(self, X: Matrix) -> Floats:
        points = self._coordinates(dense(X)) * self.scales
        return super().predict(X) + kernel_times(matern, points, self.landmarks, self.weights)


def _pseudo_observations(
    objective: Objective, fit: Solution, rng: np.random.Generator
) -> tuple[np.ndarray, Floats, Floats]:
    """The objective near a fit, as a noisy observation of each row's score.

    Rows come in a random order that favours the informative ones.
    """
    at = objective.evaluate(fit.scores, fit.sigma)
    precision = np.maximum(at.curvature, np.abs(at.gradient) / (4 * fit.sigma))
    precision += 1e-4 * precision.mean() + 1e-12
    order = np.argsort(rng.exponential(size=objective.size) / precision)
    return order, fit.scores - fit.scores.mean() - at.gradient / precision, 1 / precision
