"""Deals the rows into folds."""

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Bools, Floats, Ints
from weaklabel.contracts.folds import PARTS, Folds, Subjects

#: Above this many labelled rows, one held-out set replaces cross-validation.
CROSS_VALIDATION_ROWS = 20_000
#: The first share of a time series is never held out, so that every fold has a past to learn from.
_PAST = 0.4
#: This share of the repeated subjects is held out whole, to show the error on new ones.
_WHOLE = 0.5


def shuffled_folds(
    labelled: Bools,
    seed: int,
    most_rows: int,
    groups: Ints | None = None,
    subjects: Subjects | None = None,
) -> Folds:
    """Deal rows into parts with about equally many labelled rows. Groups stay whole."""
    # A stream of its own, or a sample of rows drawn from the same seed would fall in one part.
    rng = np.random.default_rng([seed, PARTS])
    unit = np.arange(len(labelled)) if groups is None else groups
    if subjects:
        codes = subjects.codes
        sizes = np.bincount(codes)
        alone = np.mean(sizes[codes] == 1)
        whole = (rng.permutation(len(sizes)) < (_WHOLE - alone) * len(sizes))[codes]
        unit = np.unique(np.where(whole, -1 - codes, unit), return_inverse=True)[1]
    order = rng.permutation(unit.max() + 1)
    part, count = deal(unit, labelled, order, most_rows, "rows" if groups is None else "groups")
    return Folds(part, count, clusters=subjects.codes if subjects else groups, subjects=subjects)


def forward_folds(labelled: Bools, times: Ints, clock: Floats, gap: int, most_rows: int) -> Folds:
    """Blocks in time, each to be foretold from those before it. Part 0 is the latest."""
    sizes = np.bincount(times, labelled)
    order = np.arange(len(sizes))
    part, count = deal(times, labelled, order, most_rows, "times")
    if count > 1:
        last = np.searchsorted(np.cumsum(sizes), _PAST * sizes.sum())
        later = times > min(last, np.flatnonzero(sizes)[-2])
        if (
            len(np.unique(times[labelled & later])) == 1
        ):  # one time to foretell: its rows take turns
            return Folds(np.where(later, np.cumsum(later) % PARTS, -1), 1, times, gap, clock)
        part, count = deal(times, labelled & later, order, len(times), "times")
        part = np.where(later, count - 1 - part, -1)
    if times[part >= 0].min() - gap <= times[labelled].min():
        raise InputError(
            "the window is longer than the rows that are left to train on. Use a smaller --window"
        )
    return Folds(part, count, times, gap, clock, part + 1)


def deal(unit: Ints, labelled: Bools, order: Ints, most_rows: int, kind: str) -> tuple[Ints, int]:
    """Each row's part, with the units taken in this order; and the number of folds."""
    sizes = np.bincount(unit, labelled)
    units = int(np.count_nonzero(sizes))
    if units < 2:
        raise InputError(
            f"the labels cover {units} of the {kind}, and holding some out needs at least 2"
        )
    total, count = sizes.sum(), min(PARTS, units)
    position = np.empty(len(sizes))  # each unit's middle, as a share of the labelled rows
    position[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / total
    if total > most_rows and units >= 100:
        share = 0.2 if total <= 200_000 else 0.1
        part = np.floor((position - 1 + share) / share * 4).clip(-1, 3).astype(int)
        if len(np.unique(part)) == 5:
            return part[unit], 1
    part = np.minimum(position * count, count - 1).astype(int)
    if len(np.unique(part[sizes > 0])) < count:  # very uneven groups: deal by count instead
        part[order] = np.maximum(np.cumsum(sizes[order] > 0) - 1, 0) * count // units
    return part[unit], count
