"""Deals the rows into folds."""

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Bools, Ints
from weaklabel.contracts.folds import PARTS, Folds

#: Above this many labelled rows, one held-out set replaces cross-validation.
CROSS_VALIDATION_ROWS = 20_000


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
