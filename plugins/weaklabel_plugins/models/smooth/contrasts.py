"""Coordinates for features that move together: how far each lies from what the others suggest.

Where prices, incomes and the year all rise together, the target follows their ratios. Those vary
little beside the features themselves, so a kernel in the features all but ignores them.
"""

import numpy as np

from weaklabel import Floats
from weaklabel_plugins.models.smooth.warping import soften

_MOST, _ROWS, _LEAST_VALUES = 6, 2000, 8
#: A feature gets a contrast if the others explain this share of its variance.
_EXPLAINED = 0.3
#: A ridge on the correlations, so that near copies of a feature do not magnify rounding.
_RIDGE = 0.03


def find_contrasts(X: Floats) -> Floats:
    """Slopes (columns, contrasts) in the softened features, each giving a residual of s.d. 1."""
    sample = soften(X[:: len(X) // _ROWS + 1]).astype(float)
    values = 1 + np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0), axis=0)
    numeric = np.flatnonzero(values >= _LEAST_VALUES)
    mean, sd = sample[:, numeric].mean(axis=0), sample[:, numeric].std(axis=0)
    standard = (sample[:, numeric] - mean) / sd
    precision = np.linalg.inv(standard.T @ standard / len(sample) + _RIDGE * np.eye(len(numeric)))
    inflation, spread = np.diag(precision), (standard @ precision).std(axis=0)
    order = np.argsort(-inflation, kind="stable")
    best = order[inflation[order] * (1 - _EXPLAINED) > 1][:_MOST]
    slopes = np.zeros((X.shape[1], len(best)))
    slopes[numeric] = precision[:, best] / np.outer(sd, spread[best])
    return slopes
