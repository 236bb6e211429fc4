"""Boosted trees: XGBoost on our own gradient."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from weaklabel import Context, InputError, Model, Objective, Range, Start
from weaklabel.arrays import Floats, Matrix
from weaklabel.model import Constant, Shape
from weaklabel.noise import NOISES
from weaklabel_plugins.models.linear import Linear
from weaklabel_plugins.models.splines import Splines

if TYPE_CHECKING:
    import xgboost

_BASES: dict[str, type[Model]] = {"constant": Constant, "linear": Linear, "splines": Splines}
_SMALL, _LARGE = (0, 20_000), (20_001, np.inf)
_MAX_ROUNDS, _CHECK_EVERY = 3000, 5


class XGBoost(Model):
    """Trees that start from a `base` model's scores, which they may also split on.

    `lambda` and `min_weight` count rows with an exact label, whatever the labels and their noise.
    Left unset, `rounds` is found by early stopping.
    """

    defaults = {
        "base": "constant",
        "rounds": None,
        "eta": 0.08,
        "depth": 5,
        "lambda": 5.0,
        "min_weight": 1.0,
        "subsample": 0.7,
        "colsample": 0.5,
        "bins": 256,
    }
    space = {
        "base": tuple(_BASES),
        "eta": Range(0.02, 0.2, log=True),
        "depth": Range(2, 8),
        "lambda": Range(0.3, 100.0, log=True),
        "min_weight": Range(0.1, 30.0, log=True),
        "subsample": Range(0.4, 1.0),
        "colsample": Range(0.15, 1.0),
    }
    starts = (
        Start(3.0, {"base": "splines", "eta": 0.04, "depth": 6, "colsample": 0.25}, rows=_SMALL),
        Start(6.0, {"base": "linear", "depth": 3, "subsample": 0.5}, rows=_SMALL),
        Start(8.0, {"eta": 0.06, "depth": 6, "colsample": 0.35}, rows=_SMALL),
        Start(0.5, {"base": "splines", "eta": 0.2, "depth": 7}, rows=_LARGE),
        Start(3.0, {"base": "linear", "eta": 0.1, "depth": 8, "lambda": 30.0}, rows=_LARGE),
    )

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        import xgboost

        base = self._fit_base(X, objective, context)
        start, features = self._inputs(X)
        bins = self.params["bins"]

        def binned() -> xgboost.DMatrix:
            return xgboost.QuantileDMatrix(features, max_bin=bins, nthread=context.threads)

        matrix = context.cached(("binned", bins), binned) if base == "constant" else binned()
        rounds = self.params["rounds"] or context.memo.get("rounds")
        stopper, matrices = None, [matrix]
        if rounds is None and context.validation:
            held_start, held = self._inputs(context.validation[0])
            matrices.append(xgboost.DMatrix(held, nthread=context.threads))
            stopper = _Stopper(matrices[1], held_start, context.validation[1], self.params["eta"])
        booster = xgboost.Booster(self._settings(context), matrices)
        unit = (objective.sigma * NOISES[objective.link.noise].sd) ** 2
        gradient, curvature = np.empty((2, len(start)), np.float32)
        for done in range(1, (rounds or (_MAX_ROUNDS if stopper else 200)) + 1):
            at = objective.evaluate(start + _margin(booster, matrix))
            np.multiply(at.gradient, unit, out=gradient)
            np.multiply(at.step_curvature(), unit, out=curvature)
            booster.boost(matrix, done - 1, grad=gradient, hess=curvature)
            if (stopper and stopper.should_stop(booster, done)) or context.expired:
                break
        if stopper and stopper.best_round:
            done, booster = stopper.best_round, booster[: stopper.best_round]
        context.memo.setdefault("rounds", done)
        if context.device == "cuda" and '"device":"cuda' not in booster.save_config():
            raise InputError("this XGBoost cannot use CUDA. Install xgboost, not xgboost-cpu")
        booster.set_param({"device": "cpu"})
        self.trees, self._booster = bytes(booster.save_raw("ubj")), booster

    def _fit_base(self, X: Matrix, objective: Objective, context: Context) -> str:
        name = self.params["base"]
        if not _BASES[name].applies(Shape(X.shape[0], X.shape[1], sparse.issparse(X))):
            name = "linear"
        rows, thinned = objective.thin(50_000, np.random.default_rng(0))
        model = _BASES[name]()
        model.fit(X if len(rows) == X.shape[0] else X[rows], thinned, context)
        self.base = name, model.state()
        return str(name)

    def _inputs(self, X: Matrix) -> tuple[Floats, Matrix]:
        """The base model's scores, and the trees' features."""
        name, state = self.base
        start = _BASES[name].restore(state).predict(X)
        if name == "constant":
            return start, X
        column = start[:, None].astype(X.dtype)
        stacked = (
            sparse.hstack([X, column], "csr") if sparse.issparse(X) else np.hstack([X, column])
        )
        return start, stacked

    def _settings(self, context: Context) -> dict[str, Any]:
        return {
            "base_score": 0.0,
            "tree_method": "hist",
            "max_bin": self.params["bins"],
            "eta": self.params["eta"],
            "max_depth": self.params["depth"],
            "lambda": self.params["lambda"],
            "min_child_weight": self.params["min_weight"],
            "subsample": self.params["subsample"],
            "colsample_bynode": self.params["colsample"],
            "max_delta_step": 3.0,  # in s.d.s of the target, for tails where curvature vanishes
            "seed": context.seed,
            "seed_per_iteration": True,
            "nthread": context.threads,
            "device": context.device,
            "disable_default_eval_metric": True,
        }

    @cached_property
    def _booster(self) -> xgboost.Booster:
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.trees))

    def predict(self, X: Matrix) -> Floats:
        start, features = self._inputs(X)
        if sparse.issparse(features):  # XGBoost takes only the older sparse class here
            features = sparse.csr_matrix(features)
        return np.asarray(start + self._booster.inplace_predict(features, predict_type="margin"))


def _margin(booster: xgboost.Booster, matrix: xgboost.DMatrix) -> Floats:
    """The trees' scores, from XGBoost's running cache."""
    return booster.predict(matrix, output_margin=True, training=True, validate_features=False)


class _Stopper:
    """Early stopping on held-out labels.

    The loss is taken at the best of a few noise scales. At a fixed one, scores that are well
    ordered but a little too confident would stop the training early.
    """

    def __init__(self, matrix: xgboost.DMatrix, start: Floats, objective: Objective, eta: float):
        self.matrix, self.start, self.objective = matrix, start, objective
        self.patience, self.sigma = max(20, 3 / eta), objective.sigma
        self.best_loss, self.best_round = np.inf, 0

    def should_stop(self, booster: xgboost.Booster, done: int) -> bool:
        if done % _CHECK_EVERY:
            return False
        scores = self.start + _margin(booster, self.matrix)
        tried = self.sigma * np.array([0.96, 1.0, 1.04])
        losses = [self.objective.evaluate(scores, sigma).loss for sigma in tried]
        self.sigma = tried[np.argmin(losses)]
        if min(losses) < self.best_loss - 1e-4 * self.objective.weight:
            self.best_loss, self.best_round = min(losses), done
        return done - self.best_round > max(self.patience, 0.1 * done)
