"""Feature coordinates for smooth models, in which skew and outliers do no harm."""

import numpy as np

from weaklabel import Floats

_KNOTS, _SKEW = 48, 0.3


def knots_of(column: Floats) -> tuple[Floats, Floats]:
    """A column's quantiles, and their places from 0 to 1: mostly by rank, and partly by value."""
    ordered = np.sort(column[:: len(column) // 20_000 + 1]).astype(float)
    if len(knots := ordered[np.append(True, ordered[1:] != ordered[:-1])]) > _KNOTS:
        knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).round().astype(int)])
    if len(knots) <= 2:
        return knots, np.arange(float(len(knots)))
    ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
    places = 0.6 * _unit(ranks.astype(float)) + 0.4 * _unit(soften(knots))
    return knots, places


def _unit(rising: Floats) -> Floats:
    return np.asarray((rising - rising[0]) / (rising[-1] - rising[0]))


def soften(X: Floats) -> Floats:
    """Leave standardised values within 3 as they are, and compress the rest logarithmically."""
    far = np.flatnonzero(np.abs(X) > 3)
    soft, values = X.astype(np.result_type(X, np.float32), "C"), X.flat[far]
    soft.flat[far] = np.sign(values) * (3 + np.log(np.abs(values) - 2))
    return soft


#: For each skewed column: its position, then `straighten`'s start, reach, centre and spread.
type Bends = list[tuple[int, float, float, float, float]]


def find_bends(X: Floats) -> Bends:
    """For each right-skewed column, the mildest logarithm-like curve that makes it symmetric.

    Sizes and amounts tend to act through their logarithms. A straight line in the raw value fits
    the middle nearly as well, and then runs away at the top.
    """
    sample = np.sort(X[:: len(X) // 2000 + 1], axis=0).astype(float)
    trim = len(sample) // 50
    inner = np.clip(sample, sample[trim], sample[-1 - trim])
    varied = np.count_nonzero(np.diff(sample, axis=0), axis=0) >= 7
    bends = []
    for j in np.flatnonzero(varied & (_skew(inner) > _SKEW)):
        start = float(sample[len(sample) // 500, j])
        for reach in (8, 4, 2, 1, 0.5, 0.25):
            if _skew(_bend(inner[:, j], start, reach)) < _SKEW:
                break
        bent = _bend(sample[:, j], start, reach)
        bends.append((int(j), start, reach, float(bent.mean()), float(bent.std())))
    return bends


def straighten(X: Floats, bends: Bends) -> Floats:
    X = X.copy() if bends else X
    for j, start, reach, centre, spread in bends:
        X[:, j] = (_bend(X[:, j], start, reach) - centre) / spread
    return X


def _bend(column: Floats, start: float, reach: float) -> Floats:
    return np.asarray(np.arcsinh(2 + 2 * np.maximum((column - start) / reach, -0.5)))


def _skew(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    square = centred * centred
    return np.asarray((square * centred).mean(axis=0) / (square.mean(axis=0) ** 1.5 + 1e-12))
