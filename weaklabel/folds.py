"""Splits of the rows into training and held-out parts. Folds split rows, never labels."""

from dataclasses import dataclass

import numpy as np

from weaklabel.arrays import Bools, Ints
from weaklabel.errors import InputError

PARTS = 5
#: Above this many labelled rows, one held-out set replaces cross-validation.
CROSS_VALIDATION_ROWS = 20_000


@dataclass(frozen=True)
class Folds:
    """Which rows each fit trains on, and which it scores.

    Attributes
    ----------
    part : for each row, the part that holds it out; -1 if none does. Part 0 is also used for
        early stopping, so reported figures leave it out.
    count : the number of folds. With one fold, it holds out every part.
    times, gap : rows within `gap` time steps of a held-out row do not train, as their windows
        overlap.
    """

    part: Ints
    count: int
    times: Ints | None = None
    gap: int = 0

    def held(self, fold: int) -> Ints:
        """The rows that this fold scores."""
        return np.flatnonzero(self.part == fold if self.count > 1 else self.part >= 0)

    def training(self, fold: int) -> Ints:
        """The rows that this fold trains on."""
        held = self.held(fold)
        keep = np.ones(len(self.part), bool)
        keep[held] = False
        if self.times is not None and self.gap:
            first, last = self.times[held].min(), self.times[held].max()
            keep &= (self.times < first - self.gap) | (self.times > last + self.gap)
        return np.flatnonzero(keep)


def make_folds(
    labelled: Bools,
    seed: int,
    groups: Ints | None = None,
    times: Ints | None = None,
    gap: int = 0,
    cross_validation_rows: int = CROSS_VALIDATION_ROWS,
) -> Folds:
    """Deal rows into parts with about equally many labelled rows.

    Groups stay whole. With `times`, parts are blocks in time instead.
    """
    unit = times if times is not None else np.arange(len(labelled)) if groups is None else groups
    sizes = np.bincount(unit, labelled)
    units = int(np.count_nonzero(sizes))
    if units < 2:
        kind = "times" if times is not None else "rows" if groups is None else "groups"
        raise InputError(
            f"the labels cover {units} of the {kind}, and holding some out needs at least 2"
        )
    order = np.arange(len(sizes))
    if times is None:
        # A stream of its own, or a sample of rows drawn from the same seed would fall in one part.
        order = np.random.default_rng([seed, PARTS]).permutation(len(sizes))
    total, count = sizes.sum(), min(PARTS, units)
    position = np.empty(len(sizes))  # each unit's middle, as a share of the labelled rows
    position[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / total
    if total > cross_validation_rows and units >= 100:
        share = 0.2 if total <= 200_000 else 0.1
        part = np.floor((position - 1 + share) / share * 4).clip(-1, 3).astype(int)
        if len(np.unique(part)) == 5:
            return Folds(part[unit], 1, times, gap)
    part = np.minimum(position * count, count - 1).astype(int)
    if len(np.unique(part[sizes > 0])) < count:  # very uneven groups: deal by count instead
        part[order] = np.maximum(np.cumsum(sizes[order] > 0) - 1, 0) * count // units
    return Folds(part[unit], count, times, gap)
