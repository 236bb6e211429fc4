"""Feature coordinates for smooth models, in which skew and outliers do no harm."""

from __future__ import annotations

import numpy as np

from weaklabel.arrays import Floats

_KNOTS = 48


def knots_of(column: Floats) -> tuple[Floats, Floats]:
    """A column's quantiles, and their places from 0 to 1: mostly by rank, and partly by value."""
    ordered = np.sort(column[:: len(column) // 20_000 + 1]).astype(float)
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).round().astype(int)])
    if len(few := np.unique(ordered)) <= _KNOTS:
        knots = few
    if len(knots) == 1:
        return knots, np.zeros(1)
    ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
    places = 0.6 * _unit(ranks.astype(float)) + 0.4 * _unit(soften(knots))
    return knots, places


def _unit(rising: Floats) -> Floats:
    return np.asarray((rising - rising[0]) / (rising[-1] - rising[0]))


def soften(X: Floats) -> Floats:
    """Leave standardised values within 3 as they are, and compress the rest logarithmically."""
    size = np.abs(X)
    return np.where(size <= 3, X, np.sign(X) * (3 + np.log(np.maximum(size - 2, 1))))
