"""The term of labels that each observe one weighted sum of latent values."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np
from scipy import sparse

from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.losses.ep import Messages, propagate
from weaklabel.losses.terms import STEP, Evaluation, Term

type Loss = Callable[..., tuple[Floats, Floats, Floats]]

#: The least variance of a judge's own error, as a share of the label's: contradictions stay finite.
LEAST_JUDGE_VARIANCE = 0.005


class LabelTerm(Term):
    """Labels that each observe one weighted sum of latent values.

    A row's own value, the difference of two rows and a group's mean are all such sums.

    Parameters
    ----------
    design : a sparse array (labels, rows) of each sum's weights. Where each label is about one
        row, it may be a boolean array (rows,) that marks the labelled ones.
    loss : `loss(u, sigma, **data)` returns each label's negative log-likelihood, with its first
        and second derivative in `u`. `u` is the sum of scores, and `sigma` the scale of its noise.
    weights : each label's weight.
    offset : a constant in each label's loss, such as the transform's Jacobian.
    judges : for labels that are judgements, with errors of their own, each label's judge as a
        code. Use zeros where the judges are unknown.
    habits : lengths that the judges' answers depend on, such as a margin for ties, each with a
        first guess in s.d.s of a judge's own error. Once they are learnt, `loss` gets them by name,
        on the scale of `u`. One with a positive guess stays positive.
    **data : arrays (labels,) for `loss`. They follow their labels into folds and mini-batches.
    """

    def __init__(
        self,
        design: Matrix,
        loss: Loss,
        *,
        weights: Floats | None = None,
        offset: Floats | None = None,
        judges: Ints | None = None,
        habits: Mapping[str, float] | None = None,
        **data: Any,
    ) -> None:
        self.loss, self.data = loss, data
        self.weights, self.offset, self.judges = weights, offset, judges
        #: Multiplies each label's noise scale, to hold a judge's own errors.
        self.inflation: Floats | None = None
        #: The variance of the rows' noise as the judges see it, over the target's own.
        self.seen = 1.0
        self.guesses: Mapping[str, float] = habits or {}
        self.habits: Mapping[str, float] = {}
        self.size: int = design.shape[-1]
        #: Either `design` is set, or `rows` holds each label's row, in rising order.
        self.design: Matrix = sparse.csr_array(design, dtype=float) if design.ndim == 2 else None
        self.rows: Ints = np.flatnonzero(design) if design.ndim == 1 else np.empty(0, int)
        self._count()

    def _count(self) -> None:
        self.count = len(self.rows) if self.design is None else self.design.shape[0]
        self.weight = float(self.count if self.weights is None else self.weights.sum())

    @cached_property
    def _products(self) -> tuple[Matrix, Matrix, Matrix, Floats]:
        """Dᵀ, D², (D²)ᵀ and the length of each row of D."""
        design = self.design
        square = sparse.csr_array((design.data**2, design.indices, design.indptr), design.shape)
        return design.T, square, square.T, np.sqrt(square @ np.ones(self.size))

    def project(self, values: Floats) -> Floats:
        """Each label's weighted sum of values (rows,) or (rows, k)."""
        if self.design is not None:
            return np.asarray(self.design.astype(values.dtype, copy=False) @ values)
        return values if self.count == self.size else values[self.rows]

    def spread(self, values: Floats) -> Floats:
        """The transpose of `project`: from values for labels to values for rows."""
        if self.design is not None:
            return np.asarray(self._products[0].astype(values.dtype, copy=False) @ values)
        if self.count == self.size:
            return values
        total = np.zeros((self.size, *values.shape[1:]), values.dtype)
        total[self.rows] = values
        return total

    def noise(self, sigma: float | Floats) -> float | Floats:
        """The scale of each label's noise, given the rows'."""
        if np.ndim(sigma) == 0:
            sigma = sigma if self.design is None else sigma * self._products[3]
        elif self.design is None:
            sigma = self.project(np.asarray(sigma))
        else:
            sigma = np.sqrt(self._products[1] @ np.square(sigma))
        return sigma if self.inflation is None else sigma * self.inflation

    def label_losses(self, scores: Floats, sigma: float | Floats) -> tuple[Floats, Floats, Floats]:
        """Each label's loss and derivatives in its own sum of scores, before weights."""
        noise, lengths = self.noise(sigma), {}
        if self.habits and self.inflation is not None:
            lengths = self._lengths((noise / self.inflation) ** 2 * self._own_share())
        sums = self.project(np.asarray(scores, float))
        loss, slope, bend = self.loss(sums, noise, **self.data, **lengths)
        if np.ndim(bend) == 0:
            bend = np.full(self.count, bend)
        return loss if self.offset is None else loss + self.offset, slope, bend

    def evaluate(self, scores: Floats, sigma: float | Floats) -> Evaluation:
        parts = self.label_losses(scores, sigma)
        loss, slope, bend = parts if self.weights is None else (p * self.weights for p in parts)
        total = float(loss.sum())
        if self.design is None:
            return Evaluation(total, self.spread(slope), self.spread(bend))
        return Evaluation(
            total, self.spread(slope), self._products[2] @ bend, ((self.design, bend),)
        )

    def take(self, rows: Ints) -> Self:
        position = np.full(self.size, -1)
        position[rows] = np.arange(len(rows))
        if self.design is None:
            moved = position[self.rows]
            labels = np.flatnonzero(moved >= 0)
            labels = labels[np.argsort(moved[labels], kind="stable")]
            return self._with(labels, len(rows), rows=moved[labels])
        labels = np.flatnonzero(self._products[1] @ (position < 0) == 0)
        kept = self.design[labels]
        parts = (kept.data, position[kept.indices], kept.indptr)
        design = sparse.csr_array(parts, shape=(len(labels), len(rows)))
        return self._with(labels, len(rows), design=design)

    def _entries(self, labels: Ints) -> tuple[Ints, Ints]:
        """Where these labels' entries sit in the design, and where each label's run starts."""
        starts = self.design.indptr[labels]
        lengths = self.design.indptr[labels + 1] - starts
        edges = np.concatenate([[0], np.cumsum(lengths)])
        return np.repeat(starts - edges[:-1], lengths) + np.arange(edges[-1]), edges

    def rows_of(self, labels: Ints) -> Ints:
        if self.design is None:
            return self.rows[labels]
        rows: Ints = self.design.indices[self._entries(labels)[0]]
        return rows

    def batch(self, labels: Ints, first: int, size: int, share: float) -> Self:
        if self.design is None:
            return self._with(labels, size, rows=first + np.arange(len(labels)))
        entries, edges = self._entries(labels)
        parts = (self.design.data[entries], first + np.arange(len(entries)), edges)
        return self._with(labels, size, design=sparse.csr_array(parts, shape=(len(labels), size)))

    def entries(self) -> tuple[Ints, Ints]:
        if self.design is None:
            return np.arange(self.count), self.rows
        return np.repeat(np.arange(self.count), np.diff(self.design.indptr)), self.design.indices

    def label_weights(self) -> Floats:
        return np.ones(self.count) if self.weights is None else self.weights

    def weighted(self, rows: Floats) -> Self:
        if not self.count:
            return self
        factor = rows[self.rows] if self.design is None else self._mean_weights(rows)
        return self.adjusted(factor, self.inflation)

    def losses(self, scores: Floats, sigma: Floats, most: int | None = None) -> Floats:
        return self.label_losses(scores, sigma)[0] * self.label_weights()

    def jacobian(self, scores: Floats, sigma: Floats, A: Floats, B: Floats, most: int) -> Floats:
        loss, slope, _ = self.label_losses(scores, sigma)
        by_sigma = (self.label_losses(scores, sigma * np.exp(STEP))[0] - loss) / STEP
        if self.design is None:
            B = self.project(B)
        else:  # a label's log σ moves with each row's, by that row's share of its variance
            shares = self._products[1] * sigma**2
            B = shares @ B / shares.sum(axis=1)[:, None]
        slopes = np.hstack([slope[:, None] * self.project(A), by_sigma[:, None] * B])
        return slopes if self.weights is None else slopes * self.weights[:, None]

    def messages(self, mean: Floats, variance: Floats, noise: Floats) -> Messages:
        (label, row), own = self.entries(), self.own_variance(noise)
        d = 1.0 if self.design is None else self.design.data

        def respond(centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
            sums = (np.bincount(label, each, self.count) for each in (d * centre, d * d * spread))
            _, slope, bend = self.predictive(own, *sums)
            return d * slope[label], d * d * np.broadcast_to(bend, self.count)[label]

        return propagate(row, respond, mean, variance)

    def _own_share(self) -> float | Floats:
        least = 1e-9 if self.judges is None else LEAST_JUDGE_VARIANCE * self.seen
        return least if self.inflation is None else np.maximum(self.inflation**2 - self.seen, least)

    @property
    def faultless(self) -> bool:
        """Whether no label has an error of its own to speak of."""
        return bool(np.all(self._own_share() < 4 * LEAST_JUDGE_VARIANCE * self.seen))

    def own_variance(self, noise: Floats) -> Floats:
        """The variance of each label's own error, given each row's σ²."""
        total = self.project(noise) if self.design is None else self._products[1] @ noise
        return np.asarray(self._own_share() * total)

    def _lengths(self, own: Floats) -> dict[str, Floats]:
        return {name: value * np.sqrt(own) for name, value in self.habits.items()}

    def predictive(
        self, own: Floats, mean: Floats, variance: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Each label's loss and derivatives, given its `own_variance` and beliefs about its sum."""
        return self.loss(mean, np.sqrt(variance + own) + 1e-12, **self.data, **self._lengths(own))

    def direction(self) -> Floats:
        """1 for each label that calls its sum positive, −1 if negative, and 0 for a tie."""
        ones = np.ones(self.count)
        below, above = (self.loss(side, ones, **self.data)[0] for side in (-ones, ones))
        return np.asarray(np.sign(below - above))

    def adjusted(self, factor: float | Floats, inflation: Floats | None) -> Self:
        """A copy with every weight times `factor`, and this inflation of each label's noise."""
        term = copy.copy(self)
        term.inflation = inflation
        if inflation is None:
            term.seen, term.habits = 1.0, {}
        if np.any(factor != 1):
            term.weights = factor * self.label_weights()
            term._count()
        return term

    def only(self, labels: Ints) -> Self:
        """Some of the labels of a term that has a sparse design, over the same rows."""
        return self._with(labels, self.size, design=self.design[labels])

    def _with(self, labels: Ints, size: int, **layout: Any) -> Self:
        term = object.__new__(type(self))
        fields = vars(term)
        fields.update(vars(self), size=size, **layout)
        fields.pop("_products", None)
        for name in ("weights", "offset", "judges", "inflation"):
            if fields[name] is not None:
                fields[name] = fields[name][labels]
        term.data = {name: values[labels] for name, values in self.data.items()}
        term._count()
        return term


def is_judged(term: Term) -> TypeGuard[LabelTerm]:
    """Whether its labels are judgements that set rows against one another."""
    return isinstance(term, LabelTerm) and term.judges is not None and term.design is not None
