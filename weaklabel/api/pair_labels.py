"""Pairs in a form that scikit-learn can split."""

import copy
from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.dataset.reading import read_labels
from weaklabel.registry.manager import Registry
from weaklabel.tables import as_table


class PairLabels:
    """Comparisons as the `y` of a `WeakRegressor`, so that any splitter handles them correctly.

    Selecting rows keeps the pairs that have both rows inside, and renumbers them. So no pair joins
    a training row to a test row. With k folds, each test fold holds about 1/k² of the pairs.

    Parameters
    ----------
    X : the features, which give the number and the order of the rows.
    pairs : one table of comparisons, or an array of (winner, loser), as for `autotune`.
    y : labels of single rows to use with the pairs: (rows,) exact values or (rows, 2) bounds.
    id : the ids that `pairs` uses, as an array or a column of `X`. Without it, they are positions.
    """

    def __init__(self, X: Any, pairs: Any, y: Any = None, *, id: Any = None) -> None:
        table = as_table(X)
        if id is not None:
            table.identify(id)
        read: Any = read_labels(table, Registry(), {"pairs": pairs})["pairs"]
        self.shape = (len(table),)
        self.y = None if y is None else np.asarray(y, float)
        if self.y is not None and len(self.y) != len(table):
            raise InputError(f"y has {len(self.y):,} rows, but X has {len(table):,}")
        #: The columns of a table of pairs, with rows named by position.
        self.pairs: dict[str, np.ndarray] = read.columns()

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<PairLabels: {len(self.pairs['left']):,} pairs among {len(self):,} rows>"

    def __getitem__(self, key: Any) -> PairLabels:
        rows = np.atleast_1d(np.arange(len(self))[key])
        position = np.full(len(self), -1)
        position[rows] = np.arange(len(rows))
        ends = {side: position[self.pairs[side]] for side in ("left", "right")}
        inside = (ends["left"] >= 0) & (ends["right"] >= 0)
        part = copy.copy(self)
        part.shape, part.y = (len(rows),), None if self.y is None else self.y[rows]
        part.pairs = {name: values[inside] for name, values in (self.pairs | ends).items()}
        return part
