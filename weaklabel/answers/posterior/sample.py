"""How the rows were sampled: their weights, counts, clusters and groups."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weaklabel.base.types import Floats, Ints


@dataclass(frozen=True)
class Sample:
    """Arrays (rows,) that describe a sample.

    Attributes
    ----------
    weights : sampling weights, times the counts.
    counts : how many identical rows each one stands for.
    groups : a code from 0 for the group whose figures a row enters.
    clusters : a code from 0, shared by rows that were sampled together; None if none were.
    """

    weights: Floats
    counts: Floats
    groups: Ints
    clusters: Ints | None = None

    @classmethod
    def of(
        cls, size: int, weights: Floats | None, counts: Floats | None, clusters: Ints | None
    ) -> Sample:
        """One group of rows. A row whose cluster is blank (-1) is a cluster of its own."""
        if clusters is not None:
            clusters = np.where(clusters < 0, -1 - np.arange(size), clusters)
            clusters = np.unique(clusters, return_inverse=True)[1]
        weights, counts = (np.ones(size) if each is None else each for each in (weights, counts))
        return cls(weights, counts, np.zeros(size, int), clusters)

    def __len__(self) -> int:
        return len(self.weights)

    def by(self, groups: Ints) -> Sample:
        """The same rows in these groups."""
        return replace(self, groups=groups)

    def total(self, values: Floats) -> Floats:
        """The sum in each group."""
        return np.bincount(self.groups, values).astype(float)

    @cached_property
    def squares(self) -> Floats:
        """The sum of the squared sampling weights of the rows that each one stands for."""
        return self.weights**2 / np.where(self.counts > 0, self.counts, 1)

    @cached_property
    def sizes(self) -> Floats:
        """Each group's effective number of rows, by Kish's formula."""
        return self.total(self.weights) ** 2 / np.maximum(self.total(self.squares), 1e-300)

    @cached_property
    def cluster_counts(self) -> Floats:
        """Each group's effective number of clusters, or 0 where it has fewer than two."""
        if self.clusters is None:
            return np.zeros(len(self.sizes))
        width = self.clusters.max() + 1
        cells, cell = np.unique(self.groups * width + self.clusters, return_inverse=True)
        mass, group = np.bincount(cell, self.weights), cells // width
        effective = np.bincount(group, mass) ** 2 / np.maximum(np.bincount(group, mass**2), 1e-300)
        return np.where(np.bincount(group, mass > 0) > 1, np.maximum(effective, 2), 0.0)

    def multipliers(self, rng: np.random.Generator) -> Floats:
        """One draw of the Bayesian bootstrap: a factor with a mean of 1 on each row's weight.

        A cluster shares one. A group that lies inside one cluster is resampled row by row.
        """
        counts = np.where(self.counts > 0, self.counts, 1.0)
        own: Floats = rng.standard_gamma(counts) / counts
        if self.clusters is None:
            return own
        shared = rng.standard_exponential(int(self.clusters.max()) + 1)[self.clusters]
        return np.where(self.cluster_counts[self.groups] > 0, shared, own)

    def pick(self, groups: Ints, rng: np.random.Generator) -> Ints:
        """A row from each of these groups, with a chance in proportion to its weight."""
        rows, ends = self._ladder
        steps = np.searchsorted(ends, groups + rng.uniform(1e-9, 1 - 1e-9, len(groups)))
        return rows[np.minimum(steps, len(rows) - 1)]

    @cached_property
    def _ladder(self) -> tuple[Ints, Floats]:
        """The rows by group, and their running shares of their groups' weights."""
        rows = np.argsort(self.groups, kind="stable")
        return rows, np.cumsum((self.weights / self.total(self.weights)[self.groups])[rows])
