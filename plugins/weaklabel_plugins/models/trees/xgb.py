"""Boosted trees: XGBoost on our own gradient."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
lazy import xgboost

from weaklabel import Context, Floats, InputError, Matrix, Range, Start
from weaklabel_plugins.models.smooth.tables import MANY_ROWS
from weaklabel_plugins.models.trees.boosting import BASES, LARGE, MAX_STEP, SMALL, Boosted
lazy from weaklabel_plugins.models.trees.heaps import Heaps

#: This many rows place the bins' edges as well as any more would.
_EDGE_ROWS = 50_000


class XGBoost(Boosted):
    """XGBoost's trees, which choose each node's split apart."""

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
        "base": tuple(BASES),
        "eta": Range(0.02, 0.2, log=True),
        "depth": Range(2, 8),
        "lambda": Range(0.3, 100.0, log=True),
        "min_weight": Range(0.1, 30.0, log=True),
        "subsample": Range(0.4, 1.0),
        "colsample": Range(0.15, 1.0),
    }
    starts = (
        Start(3.0, {"base": "splines", "eta": 0.04, "depth": 6, "colsample": 0.25}, rows=SMALL),
        Start(5.5, {"eta": 0.06, "depth": 6, "colsample": 0.35}, rows=SMALL),
        Start(0.5, {"base": "splines", "eta": 0.2, "depth": 7}, rows=LARGE),
        Start(3.0, {"base": "linear", "eta": 0.1, "depth": 8, "lambda": 30.0}, rows=LARGE),
    )
    concurrent = True

    def grower(self, features: Matrix, held: Matrix | None, context: Context) -> _Grower:
        bins, plain = self.params["bins"], self.base[0] == "constant"

        def binned() -> xgboost.DMatrix:
            make, edges = (
                partial(xgboost.QuantileDMatrix, max_bin=bins, nthread=context.threads),
                None,
            )
            if not sparse.issparse(features) and len(features) > 2 * _EDGE_ROWS:
                edges = make(np.random.default_rng(0).choice(features, _EDGE_ROWS, replace=False))
            return make(features, ref=edges)

        matrices = [context.cached(("binned", bins), binned) if plain else binned()]
        if held is not None:
            matrices.append(xgboost.DMatrix(held, nthread=context.threads))
        return _Grower(xgboost.Booster(self._settings(context), matrices), matrices, context.device)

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
            "max_delta_step": MAX_STEP,
            "seed": context.seed,
            "seed_per_iteration": True,
            "nthread": context.threads,
            "device": context.device,
            "disable_default_eval_metric": True,
        }

    def keep(self, trees: xgboost.Booster) -> None:
        # A booster read back from its bytes would forget the fit's number of threads.
        self.trees, self._booster = bytes(trees.save_raw("ubj")), trees
        vars(self).pop("_heaps", None)

    @cached_property
    def _booster(self) -> xgboost.Booster:
        return xgboost.Booster(model_file=bytearray(self.trees))

    @cached_property
    def _heaps(self) -> Heaps | None:
        return Heaps.of(self._booster)

    def tree_scores(self, features: Matrix) -> Floats:
        if sparse.issparse(features):  # XGBoost takes only the older sparse class here
            features = sparse.csr_matrix(features)
        elif len(features) >= MANY_ROWS and self._heaps:
            return self._heaps.scores(features)
        return np.asarray(self._booster.inplace_predict(features, predict_type="margin"))


class _Grower:
    """A booster, with its training rows and then its held-out rows."""

    def __init__(self, booster: xgboost.Booster, matrices: list[xgboost.DMatrix], device: str):
        self.booster, self.matrices, self.device, self.count = booster, matrices, device, 0

    def grow(self, gradient: Floats, curvature: Floats) -> None:
        self.booster.boost(self.matrices[0], self.count, grad=gradient, hess=curvature)
        self.count += 1

    def scores(self, which: int = 0) -> Floats:
        """From XGBoost's running cache."""
        return self.booster.predict(
            self.matrices[which], output_margin=True, training=True, validate_features=False
        )

    def held_scores(self) -> Floats:
        return self.scores(1)

    def trees(self, count: int) -> xgboost.Booster:
        if self.device == "cuda" and '"device":"cuda' not in self.booster.save_config():
            raise InputError(
                "XGBoost found no GPU that it can use. Check NVIDIA's driver, or use --device cpu"
                if xgboost.build_info()["USE_CUDA"]
                else "this XGBoost was built without CUDA. Install xgboost, not xgboost-cpu"
            )
        booster = self.booster[:count] if count < self.count else self.booster
        booster.set_param({"device": "cpu"})
        return booster
