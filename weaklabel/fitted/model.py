"""A fitted model: its members, their blend, and all else that a prediction needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from weaklabel.base.types import Bools, Floats, Matrix, State
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.spread import Conditions
from weaklabel.contracts.model import Model
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import polyline
from weaklabel.execution.job import checked_scores
from weaklabel.features.feature_map import FeatureMap
from weaklabel.fitted.familiar import Familiar, widened
from weaklabel.fitted.rows import Training
from weaklabel.registry.manager import Registry
from weaklabel.tables.loading import as_table


@dataclass(frozen=True)
class Member:
    """One fitted model.

    Attributes
    ----------
    name : its registered name.
    centring : what to subtract from its scores, and what then to divide them by.
    link : the link that it was trained with.
    conversion : knots (2, k) of the polyline from its latent scale to the blend's.
    covariance : of a linear model's coefficients, where weights or groups rule out its own.
    """

    name: str
    model: Model
    weight: float
    centring: tuple[float, float]
    link: Link
    conversion: Floats
    covariance: Floats | None = None

    def scores(self, X: Matrix) -> Floats:
        """Its scores on its own scale."""
        return (checked_scores(self.model, X) - self.centring[0]) / self.centring[1]


@dataclass(frozen=True)
class Blend:
    """A weighted sum of members."""

    members: Sequence[Member]
    intercept: float = 0.0

    def scores(self, X: Matrix) -> Floats:
        total = np.full(X.shape[0], self.intercept)
        for member in self.members:
            total += member.weight * polyline(member.scores(X), *member.conversion)
        return total


@dataclass(eq=False, repr=False)
class Fitted:
    """The state of a fitted model.

    Attributes
    ----------
    id : the name of the id column, if there was one.
    scaled : whether the members' scores are tied to the target's units.
    learnt : each label type's nuisance parameters, as far as they apply to new labels.
    calibrated : if False, `predict` gives the one member's own output, not the mean.
    summary : what was fitted and how good it is, as in `summary.json`. No prediction reads it.
    training : the training rows with their out-of-fold forecast; None on a loaded model, as a
        model file holds no rows or labels.
    background, familiar : made-up encoded rows that are spread like the training rows, and those
        rows' limits. A file of format 1 has neither.
    """

    features: FeatureMap
    blend: Blend
    calibration: Calibration
    registry: Registry
    id: str | None = None
    scaled: bool = True
    learnt: dict[str, State] = field(default_factory=dict)
    calibrated: bool = True
    summary: dict[str, Any] = field(default_factory=dict)
    trials: list[dict[str, Any]] = field(default_factory=list)
    training: Training | None = None
    background: Matrix = None
    familiar: Familiar | None = None

    def forecast(self, data: Any) -> Forecast:
        """The predictive distribution of each row. A `Table` gets notes on unfamiliar columns."""
        table, features = as_table(data), self.features
        X = features.transform(table)
        forecast, notes = self._forecast(X, features.unknown(table), features.clock(table))
        table.notes += [note for note in notes if note not in table.notes]
        return forecast

    def forecast_encoded(self, X: Matrix) -> Forecast:
        """`forecast`, for features that are already encoded, and so have no blank and no time."""
        return self._forecast(X, {}, None)[0]

    def _forecast(
        self, X: Matrix, unknown: Mapping[str, Bools], times: Floats | None
    ) -> tuple[Forecast, list[str]]:
        calibration, notes = self.calibration, list[str]()
        rows = self.familiar.conditions(X, times) if self.familiar else Conditions(X)
        scores = self.blend.scores(X)
        forecast = calibration.blurred(calibration.forecast(scores, rows))
        if self.familiar:
            forecast, notes = widened(
                self.familiar,
                forecast,
                rows,
                self.features.sources,
                unknown,
                self.background,
                self._locate,
            )
        if not self.calibrated:
            member = self.blend.members[0]
            forecast = replace(forecast, point=member.link.value(member.scores(X)))
        return forecast, notes

    def _locate(self, X: Matrix) -> Floats:
        return self.calibration.line(self.blend.scores(X), X)
