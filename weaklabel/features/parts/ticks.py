"""Answers to "tick all that apply", which hold several options in one cell."""

import itertools
import re
from collections import Counter
from typing import Any

import numpy as np

from weaklabel.base.text import quote
from weaklabel.base.types import Bools, Matrix
from weaklabel.features.parts.base import Output, Part
from weaklabel.features.parts.categories import MAX_DENSE_LEVELS, level_of
from weaklabel.tables import Column, Table

#: A bare comma comes before ", ", since the options themselves may hold the latter.
_SEPARATORS = (r";", r"\|", r",(?! |\d{3})", r", ")
_SAMPLE = 2000


def find_separator(column: Column) -> str | None:
    """The pattern that stands between the ticks, if the column's cells are lists of options."""
    head = column.typed[:_SAMPLE].drop_null().unique().to_pylist()
    for separator in _SEPARATORS:
        split = re.compile(separator).split
        lists = [parts for text in head if len(parts := split(text)) > 1]
        if len(lists) < 3 or len({p for parts in lists[:500] for p in parts}) > MAX_DENSE_LEVELS:
            continue
        lists = [[level_of(part) for part in parts if part.strip()] for parts in lists]
        options = {part for parts in lists for part in parts}
        alone = options & {level_of(text.rstrip(";|")) for text in head}
        # In "Portland, OR" each part keeps to its place, and neither stands alone.
        moving = {p for ps in lists for p in ps[:-1]} & {p for ps in lists for p in ps[1:]}
        if any(len(set(parts)) < len(parts) for parts in lists) or len(options) < 3:
            continue
        if all(option.isdigit() for option in options):
            if _numbered_ticks(lists, options == alone):
                return separator
        elif len(alone | moving) >= max(2, len(options) / 2):
            return separator
    return None


def _numbered_ticks(lists: list[list[str]], each_alone: bool) -> bool:
    """Tell the options `1,3` from decimals: they count up, and `1,3,4` is no number."""
    rising = all(0 < int(a) < int(b) for parts in lists for a, b in itertools.pairwise(parts))
    varied = len({parts[-1] for parts in lists}) > 1
    return rising and varied and (each_alone or max(map(len, lists)) > 2)


class Ticks(Part):
    """A column of 0 and 1 for each option."""

    def __init__(self, column: Column, separator: str) -> None:
        self.name, self.separator = column.name, separator
        parts = [p.strip() for text in column.distinct[0] for p in re.split(separator, text)]
        shown = {level_of(part): part for part in reversed(parts)}
        counts = Counter(filter(None, map(level_of, parts)))
        self.options = sorted(sorted(counts, key=lambda o: (-counts[o], o))[:MAX_DENSE_LEVELS])
        self.shown = [shown[option] for option in self.options]

    def outputs(self) -> list[Output]:
        return [Output(f"{self.name} has {option}", self.name) for option in self.shown]

    def transform(self, table: Table, dtype: Any) -> Matrix:
        ticked, index = self._ticked(table)
        if unseen := sorted(set().union(*ticked) - set(self.options)):
            note = f"In {quote(self.name)}, the model does not know {quote(unseen[0])}."
            table.notes += [note] * (note not in table.notes)
        return np.array([[o in own for o in self.options] for own in ticked], dtype)[index]

    def unknown(self, table: Table) -> dict[str, Bools]:
        ticked, index = self._ticked(table)
        return {self.name: np.array([not own.issubset(self.options) for own in ticked])[index]}

    def _ticked(self, table: Table) -> tuple[list[set[str]], Any]:
        texts, index = table.column(self.name).distinct
        return [set(map(level_of, re.split(self.separator, text))) - {""} for text in texts], index
