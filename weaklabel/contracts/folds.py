"""Splits of the rows into training and held-out parts. Folds split rows, never labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from weaklabel.base.types import Bools, Floats, Ints, Matrix

PARTS = 5


@dataclass(frozen=True)
class Subjects:
    """Rows that repeat one subject, whom some features identify as a fingerprint would.

    Attributes
    ----------
    codes : each training row's subject.
    columns : those features.
    """

    codes: Ints
    columns: Ints


def fingerprints(X: Matrix, columns: Ints) -> Ints:
    """A hash of each row's values in these columns."""
    values = X[:, columns]
    values = values.toarray() if sparse.issparse(values) else values
    bits = (values.astype(np.float32) + 0).view(np.uint32).astype(np.uint64)
    mixers = np.random.default_rng(0).integers(2**63, size=len(columns), dtype=np.uint64) | 1
    return np.asarray((bits * mixers).sum(axis=1) >> 16, np.int64)


@dataclass(frozen=True)
class Folds:
    """Which rows each fit trains on, and which it scores.

    Attributes
    ----------
    part : for each row, the part that holds it out; -1 if none does. Part 0 is also used for
        early stopping, so reported figures leave it out.
    count : the number of folds. With one fold, it holds out every part.
    times, gap : each row's rank in time. A fold trains only on rows more than `gap` steps before
        those that it holds out, as their windows would overlap.
    clock : each row's time, if the folds run forward. Without it, later rows train too.
    clusters : a code for each row, shared by rows whose errors may go together.
    subjects : if rows repeat subjects that no option named, how to recognise them.
    """

    part: Ints
    count: int
    times: Ints | None = None
    gap: int = 0
    clock: Floats | None = None
    clusters: Ints | None = None
    subjects: Subjects | None = None

    def held(self, fold: int) -> Ints:
        """The rows that this fold scores."""
        return np.flatnonzero(self.part == fold if self.count > 1 else self.part >= 0)

    def training(self, fold: int) -> Ints:
        """The rows that this fold trains on."""
        held = self.held(fold)
        keep = np.ones(len(self.part), bool)
        keep[held] = False
        if self.times is not None:
            first, last = self.times[held].min(), self.times[held].max()
            later = (self.times > last + self.gap) & (self.clock is None)
            keep &= (self.times < first - self.gap) | later
        return np.flatnonzero(keep)

    def newcomers(self) -> Bools | None:
        """Whether each row's fold trained on no row of the same subject."""
        if self.subjects is None:
            return None
        codes, new = self.subjects.codes, np.zeros(len(self.part), bool)
        for fold in range(self.count):
            new[self.held(fold)] = ~np.isin(codes[self.held(fold)], codes[self.training(fold)])
        return new

    @cached_property
    def block(self) -> float:
        """The time that a fold looks ahead, on average: the unit of horizons."""
        assert self.clock is not None
        return float(np.mean([self._lead(fold).max() for fold in range(self.count)])) or 1.0

    def horizons(self) -> Floats | None:
        """How far each row lies past the last row that its fold trained on, in blocks."""
        if self.clock is None:
            return None
        found = np.zeros(len(self.part))
        for fold in range(self.count):
            found[self.held(fold)] = self._lead(fold) / self.block
        return found

    def _lead(self, fold: int) -> Floats:
        assert self.clock is not None
        return np.asarray(self.clock[self.held(fold)] - self.clock[self.training(fold)].max())

    def independent_share(self, rows: Ints, gradient: Floats) -> float:
        """The worth of one of these rows, as a share of an independent one's, from their errors."""
        if self.clusters is None:
            return 1.0
        sums = np.bincount(self.clusters[rows], gradient)
        # The gradients were fitted to a sum of 0, which uses up one cluster.
        count = int(np.count_nonzero(sums))
        together = float(sums @ sums) * count / max(count - 1, 1)
        return min(float(gradient @ gradient) / together, 1.0) if together else 1.0
