"""Finds rows that repeat one subject, when no option says so.

A subject's fixed measurements let a flexible model recognise it, and recall its labels. Held-out
rows of known subjects then say nothing of the error on new ones.
"""

from collections.abc import Sequence

import numpy as np

from weaklabel.base.types import Ints, Matrix
from weaklabel.contracts.folds import Subjects, fingerprints

#: A column is a fingerprint only if it has this many values, and repeats most of them.
_LEAST_SUBJECTS = 15
#: With a smaller share of the inputs fixed, the repeats are of a month or a site, not of a subject.
_LEAST_FIXED = 1 / 3
_SAMPLE, _MOST_COLUMNS = 20_000, 60


def find_subjects(X: Matrix, sources: Ints) -> Subjects | None:
    """Subjects, if two many-valued inputs repeat together, and one of them is a number."""
    sample = X[:_SAMPLE]
    inputs = [np.flatnonzero(sources == each) for each in np.unique(sources)[:_MOST_COLUMNS]]
    found = []
    for columns in inputs:
        values = sample[:, columns].dot(np.sqrt(np.arange(2.0, len(columns) + 2)))
        ordered = np.sort(values)  # far quicker than the codes, which few columns need
        count = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
        if _LEAST_SUBJECTS <= count <= 0.75 * len(values):
            found.append((count, np.unique(values, return_inverse=True)[1], columns))
    found.sort(key=lambda each: -each[0])
    for at, (count, codes, columns) in enumerate(found):
        fixed = [
            own
            for size, others, own in found[at + 1 :]
            if 2 * size >= count and len(np.unique(codes * size + others)) <= 1.05 * count
        ]
        # A category has many columns. Its levels need not enter, as the numbers tell them apart.
        numbers = [each for each in (columns, *fixed) if len(each) <= 2]
        if fixed and numbers and _fixed_share(sample, inputs, codes) >= _LEAST_FIXED:
            key = np.concatenate(numbers)
            return Subjects(np.unique(fingerprints(X, key), return_inverse=True)[1], key)
    return None


def _fixed_share(X: Matrix, inputs: Sequence[Ints], codes: Ints) -> float:
    """The share of the inputs in which nearly every row agrees with its subject's first."""
    differs = X[np.unique(codes, return_index=True)[1][codes]] != X
    counts = np.asarray(differs.sum(axis=0))
    return float(np.mean([counts[columns].max() <= 0.05 * len(codes) for columns in inputs]))
