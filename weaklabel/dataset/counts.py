"""Rows that stand for many identical ones, as in a published table of counts.

Folds split rows. So that each fold sees every kind of row, a counted row is written out as copies,
which share its count.
"""

from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Ints
from weaklabel.contracts.folds import PARTS
from weaklabel.tables.table import Table

#: Counts are written out in full up to this many rows in all.
_MOST_ROWS = 20_000


def read_counts(table: Table, source: Any) -> Floats:
    """How many rows each row stands for."""
    column = table.column(source, "count")
    counts = column.numbers()
    column.refuse_any(~np.isfinite(counts) | (counts < 0), "is not a count. Give 0 or more.")
    if not counts.any():
        raise InputError(f"every count in {table.name} is zero")
    return counts


def copies(counts: Floats) -> tuple[Ints, Floats]:
    """For each copy, the row that it came from and its share of that row's count."""
    most = np.inf if counts.sum() <= _MOST_ROWS else max(_MOST_ROWS // len(counts), PARTS)
    each = np.clip(np.floor(counts), 1, most).astype(int)
    return np.repeat(np.arange(len(counts)), each), np.repeat(counts / each, each)
