"""Bags of things, such as words or substructures, as a sparse matrix."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from weaklabel import Matrix


def commonest(bags: Iterable[Mapping[Any, int]], least: int, most: int) -> dict[Any, int]:
    """Up to `most` things that are in at least `least` bags, with how many bags hold each."""
    found: Counter[Any] = Counter()
    for bag in bags:
        found.update(bag.keys())
    common = sorted((-count, thing) for thing, count in found.items() if count >= least)
    return {thing: -count for count, thing in common[:most]}


def count_matrix(bags: Iterable[Mapping[Any, int]], columns: Mapping[Any, int]) -> Matrix:
    """1 + log(count), with a row for each bag. Things that have no column are ignored."""
    indices: list[int] = []
    counts: list[int] = []
    ends = [0]
    for bag in bags:
        known = [thing for thing in bag if thing in columns]
        indices += [columns[thing] for thing in known]
        counts += [bag[thing] for thing in known]
        ends.append(len(indices))
    data = 1 + np.log(np.array(counts, dtype=np.float64))
    matrix = sparse.csr_array(
        (data, np.array(indices, dtype=np.int64), ends), shape=(len(ends) - 1, len(columns))
    )
    matrix.sort_indices()
    return matrix
