"""The error to expect on new rows, from the same distributions that give the bands."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from weaklabel.base.types import Bools, Floats
from weaklabel.calibration.fit import Calibrated
from weaklabel.calibration.spread import Conditions
from weaklabel.calibration.tails import tail_priors, through
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast

_ROWS = 5000


class Errors(NamedTuple):
    """Root mean squared errors, in the target's units.

    Attributes
    ----------
    model, baseline : of the predictions, and of one value for every row.
    spreads : s.d.s of the log of the first: from the noise's size, from the unseen tails, and
        from the luck of a few large errors among as many rows as these.
    newcomers : of the predictions for subjects that the model has not seen, if it has subjects.
    """

    model: float
    baseline: float
    spreads: Floats
    newcomers: float | None

    @property
    def range(self) -> list[float]:
        """Two numbers that should hold the true RMSE nine times in ten."""
        prior = tail_priors()["rmse"]
        low, high = self.model * np.exp(ndtri([0.05, 0.95]) * self.sds(prior))
        return [float(low), float(max(high, self.newcomers or 0))]

    def sds(self, prior: Floats) -> Floats:
        """The log RMSE's s.d. down and up, given for each a floor and the `spreads`' factors."""
        return np.asarray(np.linalg.norm(np.append(1, self.spreads) * prior, axis=1))


def expected_errors(
    problem: Problem, calibrated: Calibrated, scores: Floats, point: Floats | None = None
) -> Errors:
    """The errors for rows like those held out. `point` replaces the means as predictions."""
    # With one held-out set, the other rows' scores are in-sample and spread too widely.
    rows = np.flatnonzero(problem.folds.part >= 0)
    size, rows = (
        len(rows),
        rows[np.argsort(scores[rows])][len(rows) // _ROWS // 2 :: len(rows) // _ROWS + 1],
    )
    calibration, conditions = calibrated.calibration, Conditions.held_out(problem).take(rows)
    weights = None if problem.scale.weights is None else problem.scale.weights[rows] + 1e-300

    def forecast(newcomer: Bools | None) -> Forecast:
        return calibration.blurred(
            calibration.forecast(scores[rows], conditions._replace(newcomer=newcomer))
        )

    def mean_square(truth: Forecast, predicted: Floats | None = None) -> float:
        ((values, chances),) = truth.nodes()
        centre = values @ chances if predicted is None else predicted
        return average(np.square(values - centre[:, None]) @ chances)

    def average(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    newcomers = alone = None
    if subjects := problem.folds.subjects:
        # A new row is of a new subject about as often as a training row is its subject's only one.
        alone = (np.bincount(subjects.codes)[subjects.codes] == 1)[rows]
        newcomers = mean_square(forecast(np.ones(len(rows), bool))) ** 0.5
    own = forecast(alone)
    ((values, chances),) = own.nodes()
    mean = np.clip(values @ chances, *own.link.bounds)
    predicted = mean if point is None else point[rows]
    squares = np.square(values - predicted[:, None])
    square = average(squares @ chances) or 1e-300
    heavier = mean_square(through(own, calibrated.heavier), predicted) or square
    tails = abs(np.log(heavier / square)) / 2
    # However large an error is, one row can hold no more than the whole sum of squares.
    count = size * problem.scale.effective_share
    kurtosis = average(np.square(np.minimum(squares / square, count)) @ chances)
    luck = np.log1p(np.sqrt(kurtosis / count)) / 2
    baseline = average(np.square(values - average(mean)) @ chances)
    spreads = np.array([calibrated.error, tails, luck])
    return Errors(square**0.5, baseline**0.5, spreads, newcomers)
