"""The groups that `by` defines."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from weaklabel.answers.frames import cells
from weaklabel.base.types import Floats, Ints
from weaklabel.features.choosing import column_names
from weaklabel.tables import Column, Table


class Groups(NamedTuple):
    """Each row's group as a code from 0, and for each `by` column, its value in each group."""

    codes: Ints
    keys: dict[str, Any]
    notes: list[str]


def read_groups(table: Table, by: Any, weights: Floats) -> Groups:
    """The groups in sorted order. Spellings that differ in case or spacing are one value, and so
    are blanks. A group with no weight is left out."""
    columns = [table.column(name) for name in column_names(table, by)]
    codes = np.zeros(len(table), np.int64)
    for column in columns:
        ranks = _ranks(column)
        codes = np.unique(codes * (ranks.max() + 1) + ranks, return_inverse=True)[1]
    first, kept = np.unique(codes, return_index=True)[1], np.bincount(codes, weights) > 0
    notes = [] if kept.all() else [f"{(~kept).sum():,} groups have no weight, and are left out."]
    keys = {column.name: cells(column)[first[kept]] for column in columns}
    return Groups(np.where(kept, np.cumsum(kept) - 1, 0)[codes], keys, notes)


def _ranks(column: Column) -> Ints:
    """Each row's place among the column's sorted values, with blanks last."""
    first, codes = np.unique(column.codes(), return_index=True, return_inverse=True)[1:]
    values = pd.Series(cells(column)[first])
    if column.kind == "U":
        numbers = pd.to_numeric(values, errors="coerce")
        values = numbers if numbers.count() == values.count() else values.str.casefold()
    return np.asarray(values.rank(method="first", na_option="bottom"), np.int64)[codes] - 1
