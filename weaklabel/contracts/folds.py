"""Splits of the rows into training and held-out parts. Folds split rows, never labels."""

from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Ints

PARTS = 5


@dataclass(frozen=True)
class Folds:
    """Which rows each fit trains on, and which it scores.

    Attributes
    ----------
    part : for each row, the part that holds it out; -1 if none does. Part 0 is also used for
        early stopping, so reported figures leave it out.
    count : the number of folds. With one fold, it holds out every part.
    times, gap : rows within `gap` time steps of a held-out row do not train, as their windows
        overlap.
    """

    part: Ints
    count: int
    times: Ints | None = None
    gap: int = 0

    def held(self, fold: int) -> Ints:
        """The rows that this fold scores."""
        return np.flatnonzero(self.part == fold if self.count > 1 else self.part >= 0)

    def training(self, fold: int) -> Ints:
        """The rows that this fold trains on."""
        held = self.held(fold)
        keep = np.ones(len(self.part), bool)
        keep[held] = False
        if self.times is not None and self.gap:
            first, last = self.times[held].min(), self.times[held].max()
            keep &= (self.times < first - self.gap) | (self.times > last + self.gap)
        return np.flatnonzero(keep)
