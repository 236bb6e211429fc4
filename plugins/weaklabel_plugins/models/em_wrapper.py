"""Any scikit-learn regressor as a model for weak labels, by EM."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.utils.validation import has_fit_parameter

from weaklabel import Context, Floats, InputError, Matrix, Model, ModelRecord, Objective, hookimpl
from weaklabel_plugins.models.em import SIGMA_UPDATES, converge, iterate, label_mass


class WrappedRegressor(Model):
    """Refits `template` to imputed targets.

    σ stays at its held-out estimate by default, as a flexible regressor's own residuals would
    shrink it to nothing.
    """

    template: ClassVar[Any]
    defaults = {"sigma": "fixed", "iterations": 10, "tolerance": 1e-3}

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        params, regressor = self.params, clone(self.template)
        if params["sigma"] not in SIGMA_UPDATES:
            raise InputError(f"sigma must be one of {', '.join(SIGMA_UPDATES)}")
        settings = regressor.get_params()
        unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        self.regressor = regressor.set_params(**dict.fromkeys(unseeded, context.seed))
        mass = label_mass(objective)
        rows = np.flatnonzero(mass)
        features, weights = X[rows], mass[rows]
        weighted = has_fit_parameter(regressor, "sample_weight")
        scores: Floats = np.zeros(objective.size)

        def refit(targets: Floats, step: float) -> tuple[Floats, float]:
            nonlocal scores
            if weighted:
                regressor.fit(features, targets[rows], sample_weight=weights)
            else:  # a shorter move for a lighter row leads to the same end
                regressor.fit(features, (scores + (targets - scores) * mass / mass.max())[rows])
            scores = self.predict(X)
            return scores, 0.0

        iterates = iterate(objective, refit, params["sigma"])
        converge(iterates, params["iterations"], params["tolerance"], context)

    def predict(self, X: Matrix) -> Floats:
        return np.asarray(self.regressor.predict(X), float).reshape(X.shape[0])


class EMPlugin:
    """A plugin that offers a scikit-learn regressor as the model `name`.

    A predictor that uses it cannot be saved: `save` raises `InputError` and writes nothing, since a
    model file holds no pickles.

    Examples
    --------
    >>> forest = EMPlugin("forest", RandomForestRegressor(min_samples_leaf=5))
    >>> wl.train(X, lower=lower, upper=upper, model="forest", plugins=[forest])
    """

    def __init__(self, name: str, regressor: Any) -> None:
        if isinstance(regressor, type) or not (
            hasattr(regressor, "__sklearn_tags__") and is_regressor(regressor)
        ):
            raise InputError(
                f"EM needs a scikit-learn regressor, such as Ridge(); got {regressor!r}"
            )

        class Wrapped(WrappedRegressor):
            template = clone(regressor)

        self._record = ModelRecord(name, Wrapped, f"{type(regressor).__name__}, by EM")

    @hookimpl
    def weaklabel_models(self) -> Iterator[ModelRecord]:
        yield self._record
