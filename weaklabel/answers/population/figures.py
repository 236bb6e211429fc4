"""The statistics of weighted values, for every group at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weaklabel.answers.arguments import level_name
from weaklabel.base.types import Floats, Ints


@dataclass(frozen=True)
class Figures:
    """Which statistics are wanted.

    Attributes
    ----------
    levels : quantiles other than the median.
    below : the line for `share_below`, if any.
    gini : whether the target cannot be negative, so that it has a Gini coefficient.
    """

    levels: Sequence[float] = ()
    below: float | None = None
    gini: bool = False

    @property
    def names(self) -> list[str]:
        quantiles = [level_name(level) for level in self.levels]
        share = ["share_below"] * (self.below is not None)
        return ["mean", "median", "sd", *["gini"] * self.gini, *quantiles, *share]

    def of(self, values: Floats, weights: Floats, under: Floats, groups: Ints) -> Floats:
        """An array (groups, statistics). Every group needs some weight.

        `under` is how much of each value's weight lies below the line.
        """
        order = np.argsort(values)
        if groups.any():
            order = order[np.argsort(groups[order].astype(_smallest(groups)), kind="stable")]
        values, groups, weights = values[order], groups[order], weights[order]
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        weights = weights / np.add.reduceat(weights, starts)[groups]
        mean = np.add.reduceat(weights * values, starts)
        gaps = values - mean[groups]
        middles = np.cumsum(weights) - weights / 2
        first, last = middles[starts], middles[np.append(starts[1:], len(values)) - 1]

        def quantile(level: float) -> Floats:
            places = np.clip(groups[starts] + level, first, last)
            return np.asarray(np.interp(places, middles, values))

        found = [mean, quantile(0.5), np.sqrt(np.add.reduceat(weights * gaps**2, starts))]
        if self.gini:
            covariance = np.add.reduceat(weights * gaps * (middles - groups), starts)
            found.append(np.maximum(2 * covariance / np.where(mean > 0, mean, np.inf), 0))
        found += map(quantile, self.levels)
        if self.below is not None:
            found.append(np.clip(np.add.reduceat(weights * under[order], starts), 0, 1))
        return np.column_stack(found)


def _smallest(groups: Ints) -> type:
    """NumPy sorts 16-bit keys in linear time."""
    return np.uint16 if groups.max() < 2**16 else np.int64
