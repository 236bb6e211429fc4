"""The objective: a sum of terms that share one noise scale. It is all that a model sees."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from weaklabel.base.types import Floats, Ints
from weaklabel.distributions.link import Link
from weaklabel.losses.terms import Evaluation, Term


@dataclass(frozen=True)
class Objective:
    """A loss over one score for each row.

    Attributes
    ----------
    terms : its parts.
    size : the number of rows.
    link : how scores relate to the target. Scores have a spread of about 1.
    sigma : the noise scale to train with.
    scaled : whether the terms determine σ. If not, it must stay fixed.
    levelled : whether they determine the scores' offset. Pairs alone do not.
    """

    terms: tuple[Term, ...]
    size: int
    link: Link = field(default_factory=Link)
    sigma: float = 1.0
    scaled: bool = True
    levelled: bool = True

    @property
    def count(self) -> int:
        """The number of labels."""
        return sum(term.count for term in self.terms)

    @property
    def weight(self) -> float:
        """The labels' total weight."""
        return sum(term.weight for term in self.terms)

    def evaluate(self, scores: Floats, sigma: float | Floats | None = None) -> Evaluation:
        """The summed loss, with its gradient and curvature in each row's score."""
        scale = self.sigma if sigma is None else sigma
        return reduce(operator.add, (term.evaluate(scores, scale) for term in self.terms))

    def sigma_derivatives(
        self, scores: Floats, sigma: float, loss: float
    ) -> tuple[float, float, Floats]:
        """The slope and curvature in log σ of the `loss` at these scores, and the gradient's slope.

        Central differences spare every label type from writing them.
        """
        h = 1e-4
        above, below = (self.evaluate(scores, sigma * np.exp(shift)) for shift in (h, -h))
        slope, bend = (
            (above.loss - below.loss) / (2 * h),
            (above.loss + below.loss - 2 * loss) / h**2,
        )
        return slope, bend, (above.gradient - below.gradient) / (2 * h)

    def take(self, rows: Ints) -> Objective:
        """The labels that involve these distinct rows alone, with the rows renumbered from 0."""
        return replace(self, terms=tuple(term.take(rows) for term in self.terms), size=len(rows))

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[tuple[Ints, Objective]]:
        """One shuffled pass over the labels, about `size` of them at a time.

        Yields the rows to score, which may repeat, and the objective over those scores. The
        batches' losses add up to the whole loss.
        """
        steps = max(-(-self.count // size), 1)
        orders = [rng.permutation(term.count) for term in self.terms]
        for step in range(steps):
            labels = [order[step::steps] for order in orders]
            parts = [term.rows_of(own) for term, own in zip(self.terms, labels, strict=True)]
            rows, first, terms = np.concatenate(parts), 0, []
            share = sum(map(len, labels)) / max(self.count, 1)
            for term, own, part in zip(self.terms, labels, parts, strict=True):
                terms.append(term.batch(own, first, len(rows), share))
                first += len(part)
            yield rows, replace(self, terms=tuple(terms), size=len(rows))

    def thin(self, rows: int, rng: np.random.Generator) -> tuple[Ints, Objective]:
        """At most about this many rows, with the objective over them.

        The rows are those of a sample of the labels. A scarce kind of label gets more than its
        share.
        """
        if self.size <= rows:
            return np.arange(self.size), self
        count, chosen = max(self.count, 1), []
        for term in self.terms:
            quota = max(rows * term.count // count, rows // 10)
            labels = rng.permutation(term.count)[:quota]
            involved = term.rows_of(labels)
            if len(involved) > quota:  # labels that involve several rows each
                involved = term.rows_of(labels[: max(quota * len(labels) // len(involved), 1)])
            chosen.append(involved)
        kept = np.unique(np.concatenate(chosen))
        return kept, self.take(kept)
