"""`WeakRegressor`: `autotune` as a scikit-learn estimator."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from weaklabel.api.autotune import autotune
from weaklabel.api.targets import event_column, label_keywords
from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats
from weaklabel.tables import Table, as_table


class _Hidden:
    """A parameter that `hasattr` does not see.

    scikit-learn takes anything that has a `transform` for a transformer.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self.name] = value

    def __get__(self, instance: object, owner: type) -> Any:
        raise AttributeError(f"{self.name} is a parameter here; read it with get_params()")


class WeakRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn regressor that learns from exact values, intervals or pairs.

    Parameters
    ----------
    budget, trials, seed, models, rule, params, noise, transform, bounds, quantiles, jobs, device,
    scheduler, in_flight, progress, sampler, pruner, storage, callbacks, plugins : as for
        `autotune`.

    Attributes
    ----------
    predictor_ : the fitted `Predictor`, with its leaderboard, its study and `save`.
    n_features_in_, feature_names_in_ : as everywhere in scikit-learn.
    """

    transform = _Hidden()

    def __init__(
        self,
        budget: float | str | None = None,
        *,
        trials: int | None = None,
        seed: int = 0,
        models: Sequence[str] | None = None,
        rule: str = "ensemble",
        params: Mapping[str, Any] | None = None,
        noise: str | None = None,
        transform: str | float | None = None,
        bounds: tuple[float, float] | None = None,
        quantiles: Mapping[float, float] | None = None,
        jobs: int | None = None,
        device: str = "cpu",
        scheduler: Any = None,
        in_flight: int | None = None,
        progress: bool = False,
        sampler: Any = None,
        pruner: Any = None,
        storage: Any = None,
        callbacks: Sequence[Any] | None = None,
        plugins: Sequence[Any] | None = None,
    ) -> None:
        self.budget, self.trials, self.seed = budget, trials, seed
        self.models, self.rule, self.params = models, rule, params
        self.noise, self.transform, self.bounds = noise, transform, bounds
        self.quantiles, self.plugins, self.in_flight = quantiles, plugins, in_flight
        self.jobs, self.device, self.scheduler, self.progress = jobs, device, scheduler, progress
        self.sampler, self.pruner = sampler, pruner
        self.storage, self.callbacks = storage, callbacks

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name. None of them is an estimator."""
        return {name: vars(self)[name] for name in self._get_param_names()}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **keywords: Any) -> Self:
        """Search, and keep the chosen model.

        Parameters
        ----------
        X : a pandas or Polars frame, a 2-D array, a sparse matrix or a 3-D array of windows.
        y : (rows,) exact values; (rows, 2) lower and upper bounds, with ±inf or NaN for an open
            side; a time and an event flag, as a structured array, a frame, (rows, 2) or a tuple;
            or `PairLabels`. A row of NaN is unlabelled.
        sample_weight : (rows,) relative weights.
        **keywords : other label and column keywords of `autotune`, such as `group` or `text`.
        """
        with _as_input_error():
            X, self._event = self._checked(X, reset=True), event_column(y)
            labels = label_keywords(y, self._event)
        if not labels and not keywords:
            raise InputError("WeakRegressor requires y to be passed, but the target y is None")
        options = self.get_params() | {"weight": _weights(sample_weight)}
        given = {name: value for name, value in options.items() if value is not None}
        table = as_table(X, "X")
        self.predictor_ = autotune(table, **(given | labels | keywords))
        if self._event is not None:
            self.predictor_.summary["notes"].append(
                f"y was read as a time and an event flag, which is its column {self._event}."
            )
        self._columns = table.columns
        return self

    def predict(self, X: Any) -> Floats:
        """Each row's expected value: an array (rows,)."""
        features = self._features(X)
        return self.predictor_.predict(features)

    def predict_quantiles(self, X: Any, levels: Sequence[float]) -> Floats:
        """Quantiles of each row's value: an array (rows, levels)."""
        features = self._features(X)
        return self.predictor_.predict_quantiles(features, levels)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² for exact values, and the mean log-likelihood per label for bounds or pairs.

        Higher is better for both, but only scores on the same labels can be compared.
        """
        with _as_input_error():
            # A fold may have too few rows to show which column is the flag.
            event = getattr(self, "_event", None)
            labels = label_keywords(y, event_column(y) if event is None else event)
            weights = _weights(sample_weight)
        if set(labels) == {"target"}:
            known = ~np.isnan(labels["target"])
            weights = None if weights is None else weights[known]
            predicted = self.predict(X)[known]
            return float(r2_score(labels["target"][known], predicted, sample_weight=weights))
        features = self._features(X)
        return -float(self.predictor_.evaluate(features, weight=weights, **labels)["loss"])

    def _checked(self, X: Any, reset: bool) -> Any:
        # A frame keeps its text, categories and dates, which weaklabel encodes itself.
        text = hasattr(X, "columns") or getattr(X, "dtype", np.dtype(float)).kind in "OUS"
        return validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=hasattr(X, "columns"),
            dtype=None if text else "numeric",
            accept_sparse="csr",
            allow_nd=True,
            ensure_all_finite=False,
            ensure_min_samples=2 if reset else 1,
        )

    def _features(self, X: Any) -> Any:
        """X with the names of the training columns, as scikit-learn matches them by position."""
        check_is_fitted(self)
        with _as_input_error():
            table = as_table(self._checked(X, reset=False), "X")
        if table.columns == self._columns:
            return table
        pairs = zip(self._columns, table.columns, strict=True)
        return Table(table.origin, len(table), [replace(table.column(b), name=a) for a, b in pairs])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictor_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.non_deterministic = self.trials is None or self.budget is not None
        return tags


def _weights(sample_weight: Any) -> Floats | None:
    return None if sample_weight is None else np.asarray(sample_weight)


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None
