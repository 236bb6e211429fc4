"""What the training rows were like, so that a band can widen for a row that is not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from weaklabel.base.text import listing
from weaklabel.base.types import Bools, Floats, Ints, Matrix
from weaklabel.calibration.spread import Conditions
from weaklabel.contracts.folds import fingerprints
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.features.feature_map import FeatureMap

#: A column is named in a note once it adds this share to some row's variance.
_NOTICEABLE = 0.1


@dataclass(frozen=True)
class Familiar:
    """The limits of a model's experience. It holds no row.

    Attributes
    ----------
    low, high : each feature's range; infinite for flags and levels, and for the time.
    variance : the target's, on the latent scale. No row is taken to be less known than this.
    subjects : the columns that identify a subject, and the `fingerprints` of those seen.
    clock : the last time, and the unit of horizons.
    """

    low: Floats
    high: Floats
    variance: float
    subjects: Sequence[Ints] | None = None
    clock: Sequence[float] | None = None

    @classmethod
    def of(cls, problem: Problem, features: FeatureMap, forecast: Forecast) -> Familiar:
        X, folds = problem.X, problem.folds
        numbers = (features.centre != 0) | ((features.spread != 1) & (not features.sparse))
        scaled = np.flatnonzero(numbers & (np.array(features.sources) != features.order))
        low, high = np.full(X.shape[1], -np.inf), np.full(X.shape[1], np.inf)
        if len(scaled):
            values = _dense(X[:, scaled]) if sparse.issparse(X) else X
            chosen = slice(None) if sparse.issparse(X) else scaled
            low[scaled], high[scaled] = (_down(f, values)[chosen] for f in (np.minimum, np.maximum))
        mean, variance, _ = forecast.moments()
        subjects = clock = None
        if folds.subjects:
            subjects = folds.subjects.columns, np.unique(fingerprints(X, folds.subjects.columns))
        if folds.clock is not None:
            clock = float(folds.clock.max()), folds.block
        return cls(low, high, float(mean.var() + variance.mean()), subjects, clock)

    def conditions(self, X: Matrix, times: Floats | None) -> Conditions:
        """Which of these rows are of new subjects, and how far ahead each lies."""
        new = ahead = None
        if self.subjects:
            new = ~np.isin(fingerprints(X, self.subjects[0]), self.subjects[1])
        if self.clock and times is not None:
            ahead = np.maximum(times - self.clock[0], 0) / self.clock[1]
        return Conditions(X, new, ahead)

    def outside(
        self, X: Matrix, location: Floats, locate: Callable[[Matrix], Floats]
    ) -> tuple[Ints, Floats, Bools]:
        """The rows that lie out of range, the variance that each gains, and which columns are out.

        Out there an effect may stop, or go on as it was heading. The variance is the mean square
        distance from the row's `location` to those two.
        """
        ranged = np.flatnonzero(np.isfinite(self.low))
        low, high = self.low[ranged], self.high[ranged]
        values = _dense(X if len(ranged) == X.shape[1] else X[:, ranged])
        rows = np.flatnonzero(((values < low) | (values > high)).any(axis=1))
        past, out = (
            values[rows] - values[rows].clip(low, high),
            np.zeros((len(rows), X.shape[1]), bool),
        )
        out[:, ranged] = past != 0
        if not len(rows):
            return rows, np.empty(0), out
        share = 1 / np.maximum((np.abs(past) / (high - low)).max(axis=1), 1)
        place = sparse.eye_array(X.shape[1], format="csr", dtype=X.dtype)[ranged]

        shift = (
            sparse.csr_array(np.vstack([past, past * (1 + share[:, None])]), dtype=X.dtype) @ place
        )
        moved = X[np.tile(rows, 2)] - (shift if sparse.issparse(X) else shift.toarray())
        flat, within = locate(moved).reshape(2, -1)
        onward = flat + (flat - within) / share
        return rows, ((flat - location[rows]) ** 2 + (onward - location[rows]) ** 2) / 2, out


def guessed(
    X: Matrix,
    unknown: Matrix,
    location: Floats,
    background: Matrix,
    locate: Callable[[Matrix], Floats],
) -> Floats:
    """The mean square change in each row's location, as its `unknown` cells take typical values."""
    total = np.zeros(X.shape[0])
    for row in range(background.shape[0]):
        change = unknown.multiply(_dense(background[[row]])) - unknown.multiply(X)
        change = sparse.csr_array(change, dtype=X.dtype)
        total += (locate(X + (change if sparse.issparse(X) else change.toarray())) - location) ** 2
    return np.asarray(total / background.shape[0])


def widened(
    familiar: Familiar,
    forecast: Forecast,
    rows: Conditions,
    sources: Sequence[str],
    unknown: Mapping[str, Bools],
    background: Matrix,
    locate: Callable[[Matrix], Floats],
) -> tuple[Forecast, list[str]]:
    """The forecast, allowing for features that are out of range or `unknown`; and notes on them."""
    X, location, names = rows.X, forecast.location, np.array(sources)
    extra, enough, notes = np.zeros(len(location)), _NOTICEABLE * forecast.scale**2, []
    far, variance, out = familiar.outside(X, location, locate)
    extra[far] = variance
    if (wide := variance > enough[far]).any():
        columns = listing(list(dict.fromkeys(names[out[wide].any(axis=0)].tolist())))
        notes.append(
            f"Values of {columns} lie outside the training range, so the "
            f"bands of {wide.sum():,} rows are wider."
        )
    if rows.newcomer is not None:  # the calibration has seen what a new subject's own level adds
        unknown = {
            k: v & ~rows.newcomer if np.sum(names == k) > 2 else v for k, v in unknown.items()
        }
    if len(some := np.flatnonzero(np.any(list(unknown.values()), axis=0))):
        cells = sparse.csr_array(
            np.column_stack([each[some] for each in unknown.values()]), dtype=float
        )
        cells = cells @ sparse.csr_array(np.array(list(unknown))[:, None] == names, dtype=float)
        variance = guessed(X[some], cells, location[some], background, locate)
        extra[some] += variance
        if (wide := variance > enough[some]).any():
            columns = listing([name for name, each in unknown.items() if each[some[wide]].any()])
            notes.append(
                f"Training saw no such blanks or levels in {columns}, so the "
                f"bands of {wide.sum():,} rows are wider."
            )
    return forecast.widened(
        np.minimum(extra, familiar.variance)
    ) if extra.any() else forecast, notes


def _down(extreme: np.ufunc, values: Floats) -> Floats:
    """Each column's extreme. NumPy is slow down short rows, so many are first laid end to end."""
    whole, width = len(values) // 64 * 64, values.shape[1]
    if whole:
        folded = extreme.reduce(values[:whole].reshape(-1, 64 * width))
        values = np.vstack([folded.reshape(64, width), values[whole:]])
    return np.asarray(extreme.reduce(values))


def _dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)
