"""Categories, one-hot."""

from collections import Counter
from typing import Any

import numpy as np
lazy from scipy import sparse

from weaklabel.base.text import quote
from weaklabel.base.types import Bools, Ints, Matrix
from weaklabel.features.parts.base import Output, Part
from weaklabel.features.rereading import labelled
from weaklabel.tables import Column, Table
from weaklabel.tables.cells import words
from weaklabel.tables.ids import loose_key

MAX_DENSE_LEVELS = 100
MAX_LEVELS = 10_000


def count_levels(column: Column) -> Counter[str]:
    """How many rows hold each level. Blanks are the level ""."""
    texts, index = column.distinct
    counts: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(index).tolist(), strict=True):
        counts[level_of(text)] += count
    return counts


class Categories(Part):
    """A column of 0 and 1 for each level, or just one for two levels.

    Case, spacing and a closing full stop do not count. Among many levels, those seen once get no
    column, and so look like a level that training never saw.
    """

    def __init__(self, column: Column, counts: Counter[str]) -> None:
        self.name = column.name
        least = 2 if len(counts) > MAX_DENSE_LEVELS else 1
        ranked = sorted(counts, key=lambda level: (-counts[level], level))[:MAX_LEVELS]
        self.levels = sorted(level for level in ranked if counts[level] >= least)
        shown = {level_of(text): text for text in reversed(column.distinct[0])} | {"": "(blank)"}
        self.shown = [shown[level] for level in self.levels]
        #: Of two levels, the second's share of the rows, which stands in for an unseen one.
        self.share = counts[self.levels[1]] / len(column) if len(counts) == 2 else None

    def outputs(self) -> list[Output]:
        shown = self.shown if self.share is None else self.shown[1:]
        return [Output(f"{self.name} = {level}", self.name) for level in shown]

    def transform(self, table: Table, dtype: Any) -> Matrix:
        texts, index = self._column(table).distinct
        codes = self._encode(table)
        if len(self.levels) <= MAX_DENSE_LEVELS and (unseen := np.flatnonzero(codes < 0)).size:
            self._note_unseen(table, texts[index[unseen[0]]], len(unseen))
        if self.share is not None:
            return np.where(codes < 0, self.share, codes).astype(dtype)[:, None]
        if len(self.levels) <= MAX_DENSE_LEVELS:
            return (codes[:, None] == np.arange(len(self.levels))).astype(dtype)

        rows = np.flatnonzero(codes >= 0)
        ones = np.ones(len(rows), dtype)
        return sparse.csr_array((ones, (rows, codes[rows])), shape=(len(codes), len(self.levels)))

    def unknown(self, table: Table) -> dict[str, Bools]:
        return {self.name: self._encode(table) < 0}

    def _column(self, table: Table) -> Column:
        return labelled(table.column(self.name), (self._written or {}).get(self.name))

    def _encode(self, table: Table) -> Ints:
        if not hasattr(self, "_codes"):
            self._codes = {level: code for code, level in enumerate(self.levels)}
            self._codes.setdefault("none", self._codes.get("", -1))
        texts, index = self._column(table).distinct
        return np.array([self._codes.get(level_of(text), -1) for text in texts], dtype=int)[index]

    def _note_unseen(self, table: Table, example: str, rows: int) -> None:
        """Predicting goes on, but a recoded column would otherwise lose its effect in silence."""
        note = (
            f"In {quote(self.name)}, the model does not know values such as "
            f"{quote(example or '(blank)')} ({rows:,} of {len(table):,} rows)."
        )
        if note not in table.notes:
            table.notes.append(note)


def level_of(text: str) -> str:
    """What is left of a cell when case, spacing and a closing full stop do not count."""
    key = loose_key(text)
    return "" if key in words.MISSING else key.removesuffix(".")
