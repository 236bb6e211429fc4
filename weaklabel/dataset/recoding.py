"""The tests of whether a column's values follow from the labels of the same rows."""

from typing import NamedTuple

import numpy as np

from weaklabel.base.types import Bools, Floats, Ints

#: The share of rows that may disagree, since real exports have slips.
_SLIPS = 0.01
#: The rows that it takes to show a copy, a pattern, and an unbroken order.
_COPY_ROWS, _PATTERN_ROWS, _ORDER_ROWS = 10, 30, 60


class Label(NamedTuple):
    """Bounds, and which rows are open `above` or `below`."""

    lower: Floats
    upper: Floats
    above: Bools
    below: Bools

    @classmethod
    def of(cls, bounds: Floats) -> Label:
        """From (rows, 2) bounds."""
        lower, upper = bounds.T
        below = np.isinf(lower)
        if lower[~below].min(initial=1) == 0:
            below = below | ((lower == 0) & (upper > 0) & np.isfinite(upper))  # as in "under $5"
        return cls(lower, upper, np.isinf(upper), below)

    @property
    def closed(self) -> Bools:
        """Which rows are bounded on both sides."""
        return ~(self.above | self.below)

    def take(self, rows: Bools) -> Label:
        """Some of the rows."""
        return Label(self.lower[rows], self.upper[rows], self.above[rows], self.below[rows])

    def boxes(self) -> Ints | None:
        """Each row's rank among labels that do not overlap; None if some do."""
        order = np.lexsort((self.upper, self.lower))
        lower, upper = self.lower[order], self.upper[order]
        new = (lower[1:] != lower[:-1]) | (upper[1:] != upper[:-1])
        if (upper[:-1] > lower[1:])[new].any():
            return None
        return np.r_[0, new.cumsum()][order.argsort()]  # type: ignore[no-any-return]


def by_numbers(values: Floats, label: Label) -> bool:
    """Whether numbers are a copy, a code, a monotone function or a flag of the label."""
    known = np.isfinite(values)
    distinct, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    usual = levels == counts.argmax()
    if any(_marks_censoring(split, label) for split in (levels, known, usual, values == 0)):
        return True
    if _fixed_by_box(levels, label) or (not known.all() and _steps(known * 1.0, label)):
        return True
    # A column may hold the label on some rows, and a blank or a 0 on the others.
    parts = (
        [known, known & ~usual]
        if counts.max() > 0.2 * len(values) and len(distinct) > 10
        else [known]
    )
    return any(_follows(values[rows], levels[rows], label.take(rows)) for rows in parts)


def by_levels(levels: Ints, label: Label) -> bool:
    """Whether categories, with -1 for a blank, are names for kinds or ranges of the label."""
    known = levels >= 0
    if any(_marks_censoring(split, label) for split in (levels + 1, known)):
        return True
    for rows in (np.ones(len(known), bool), known)[: 1 if known.all() else 2]:
        own, codes = label.take(rows), levels[rows] + 1
        if _fixed_by_box(codes, own):
            return True
        closed = own.closed
        sizes = np.bincount(codes[closed], minlength=codes.max(initial=0) + 1)
        means = np.bincount(codes[closed], own.lower[closed], len(sizes)) / np.maximum(sizes, 1)
        if np.count_nonzero(sizes) <= 12 and _steps(means[codes], own):
            return True
    return False


def parts_of(columns: dict[str, Floats], label: Label) -> list[str]:
    """Columns whose sum or difference is the exact label, or whose product or ratio is."""
    exact = label.lower == label.upper
    names = [name for name, values in columns.items() if np.isfinite(values[exact]).all()]
    if len(names) < 2 or len(np.unique(label.lower[exact])) < 2 * len(names) + _COPY_ROWS:
        return []
    X, y = np.column_stack([columns[name][exact] for name in names]), label.lower[exact]
    everything, positive = np.ones(len(names), bool), (X > 0).all(axis=0)
    trials = [(everything, X, y, 1e-6)]
    if positive.sum() > 1 and (y > 0).all():
        trials.append((positive, np.log(X[:, positive]), np.log(y), 3e-3))  # ratios get rounded
    for used, terms, total, tolerance in trials:
        terms, total = terms - terms.mean(axis=0), total - total.mean()
        signs = np.linalg.lstsq(terms, total)[0].round().clip(-1, 1)
        if np.count_nonzero(signs) > 1 and np.std(total - terms @ signs) < tolerance * total.std():
            return [str(name) for name in np.array(names)[used][signs != 0]]
    return []


def _follows(values: Floats, levels: Ints, label: Label) -> bool:
    if len(values) < _COPY_ROWS or np.ptp(values) == 0:
        return False
    if _fixed_by_box(levels, label) or _orders_boxes(values, label):
        return True
    closed = label.closed
    lower, upper = label.lower[closed], label.upper[closed]
    forms = [lower] if (lower == upper).all() else [lower, upper, (lower + upper) / 2]
    at_an_end = ((values == label.lower) | (values == label.upper)).mean() >= 1 - _SLIPS
    if at_an_end and len(forms) > 1 and len(lower) >= _PATTERN_ROWS:
        return True  # the last of a series of bids or visits
    return any(_is_copy(values[closed], form) for form in forms) or _steps(values, label)


def _is_copy(values: Floats, form: Floats) -> bool:
    """Equal, or equal but for a unit or a logarithm."""
    if len(form) < _COPY_ROWS or len(distinct := np.unique(form)) < 3:
        return False
    if (np.abs(values - form) <= 1e-6 * np.ptp(form)).mean() >= 1 - _SLIPS:
        return True
    return len(distinct) >= _COPY_ROWS and bool(np.ptp(values)) and _bend(values, form) < 1e-6


def _bend(values: Floats, form: Floats) -> float:
    """How far from 1 the correlation is, with the labels or with their logarithms."""
    shapes = [form, np.log(form)] if form.min() > 0 else [form]
    ends = (np.corrcoef(values / np.ptp(values), each / np.ptp(each))[0, 1] for each in shapes)
    return float(1 - max(map(abs, ends)))


def _determined(by: Ints, levels: Ints) -> bool:
    """Whether rows that agree in `by` agree in `levels`, though `levels` varies."""
    varying = len(levels) - np.bincount(levels).max(initial=0)
    pairs, counts = np.unique(by * (int(levels.max(initial=0)) + 1) + levels, return_counts=True)
    most = np.zeros(int(by.max(initial=0)) + 1, dtype=int)
    np.maximum.at(most, pairs // (int(levels.max(initial=0)) + 1), counts)
    slips, repeats = len(levels) - most.sum(), len(levels) - np.count_nonzero(most)
    enough = repeats >= max(_PATTERN_ROWS - 5, 0.8 * len(levels)) and varying >= 3
    return bool(enough and slips <= min(_SLIPS * len(levels), 0.05 * varying))


def _marks_censoring(levels: Ints | Bools, label: Label) -> bool:
    """Whether the levels tell the censored rows from the others."""
    by, open_ = levels.astype(int), ~label.closed
    splits = [(by, side) for side in (label.above, label.below, open_)]
    # Answers to a series of bids: where "above" and "below" meet, no real feature parts them.
    if label.upper[label.below].max(initial=-np.inf) >= label.lower[label.above].min(
        initial=np.inf
    ):
        splits.append((by[open_], label.above[open_]))
    # Of many rare levels, a few would hold all the censored rows by chance.
    return any(
        min(np.count_nonzero(side), np.count_nonzero(~side)) >= max(1, own.max())
        and _determined(own, side.astype(int))
        for own, side in splits
    )


def _fixed_by_box(levels: Ints, label: Label) -> bool:
    """Exact values do not count: those that repeat may be a group's, as its features are."""
    brackets = 2 * np.count_nonzero(label.lower < label.upper) > len(levels)
    return bool(brackets and (boxes := label.boxes()) is not None and _determined(boxes, levels))


def _orders_boxes(values: Floats, label: Label) -> bool:
    """Whether the values are those that were put into brackets, or a function of those."""
    if len(values) < _ORDER_ROWS or (boxes := label.boxes()) is None:
        return False
    if not 2 <= boxes.max() < len(values) / 3:
        return False
    if ((label.lower <= values) & (values <= label.upper)).all():
        return True
    in_order = (np.diff(boxes[np.lexsort((boxes, sign * values))]) >= 0 for sign in (1, -1))
    varied = len(np.unique(values)) > int(boxes.max())
    return len(values) >= 200 and varied and any(steps.all() for steps in in_order)


def _steps(values: Floats, label: Label) -> bool:
    """Whether the values never fall, or never rise, as the label grows: a flag, bins or a curve."""
    rows = label.lower == label.upper
    rows = rows if 2 * np.count_nonzero(rows) > np.count_nonzero(label.closed) else label.closed
    if np.count_nonzero(rows) < _PATTERN_ROWS:
        return False
    values, lower, upper = values[rows], label.lower[rows], label.upper[rows]
    for form in [lower] if (lower == upper).all() else [lower, upper, (lower + upper) / 2]:
        for sign in (1, -1):
            order = np.lexsort((-sign * values, form))  # so that a tie which differs is a fall
            moves = np.diff(sign * values[order])
            rises, falls = np.flatnonzero(moves > 0), np.count_nonzero(moves < 0)
            if falls > (_SLIPS * len(rises) if len(rises) >= _ORDER_ROWS else 0):
                continue
            if len(rises) < _PATTERN_ROWS:
                return _cut_by_hand(form[order], rises)
            # Any two series that only grow are in the same order, so that proves nothing.
            series = abs(np.sign(np.diff(form)).mean()) > 0.9
            return not series or _bend(values, form) < 1e-4
    return False


def _cut_by_hand(labels: Floats, cuts: Ints) -> bool:
    """Whether sorted labels run on unbroken across the cuts, which follow these positions.

    A feature with a large effect also splits the labels cleanly, but leaves a gap between them.
    """
    distinct, first, counts = np.unique(labels, return_index=True, return_counts=True)
    if not len(cuts) or len(distinct) < 3:
        return False
    if 3 * len(distinct) < len(labels):  # spread each heap of ties over the labels' resolution
        rank = np.arange(len(labels)) - np.repeat(first, counts)
        labels = labels + np.diff(distinct).min() * rank / np.repeat(counts, counts)
    gaps = []
    for before, group in zip(
        np.split(labels, cuts + 1), np.split(labels, cuts + 1)[1:], strict=False
    ):
        if (least := min(len(before), len(group))) >= 6:
            reach = min(25, max(3, least // 8))
            width = 2 * reach - 1
            usual = max(np.median(side[width:] - side[:-width]) for side in (before, group))
            gaps.append(group[reach - 1] - before[-reach] < 2 * usual)
    return bool(2 * sum(gaps) > len(gaps))
