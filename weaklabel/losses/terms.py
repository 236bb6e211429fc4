"""Terms: how labels turn a vector of scores into a loss, a gradient and a curvature."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from weaklabel.base.types import Floats, Ints, Matrix

type Loss = Callable[..., tuple[Floats, Floats, Floats]]


@dataclass(frozen=True)
class Evaluation:
    """A loss with its derivatives in the scores.

    Attributes
    ----------
    loss : the sum over labels.
    gradient, curvature : arrays (rows,). The curvature is the Hessian's diagonal, never negative.
    couplings : a pair (D, h) for each term that couples rows. Its Hessian is Dᵀ·diag(h)·D.
    """

    loss: float
    gradient: Floats
    curvature: Floats
    couplings: tuple[tuple[Matrix, Floats], ...] = ()

    def __add__(self, other: Evaluation) -> Evaluation:
        return Evaluation(
            self.loss + other.loss,
            self.gradient + other.gradient,
            self.curvature + other.curvature,
            self.couplings + other.couplings,
        )

    def step_curvature(self) -> Floats:
        """The curvature for a model that ignores couplings, such as boosted trees.

        Rows that share a label move together, so the diagonal alone would overshoot. It is
        scaled until a step along the gradient is stable. Labels of one or two rows need none.
        """
        g, extra = self.gradient, 0.0
        for design, bend in self.couplings:
            if design.nnz > 2 * design.shape[0]:
                extra += bend @ ((design @ g) ** 2 - (design * design) @ g**2)
        if extra <= 0:
            return self.curvature
        return self.curvature * max(1.0, float(1 + extra / (self.curvature @ g**2)) / 2)

    def hessian(self) -> Matrix:
        """The whole Hessian, as a sparse array (rows, rows)."""
        total = sparse.csr_array((len(self.gradient),) * 2)
        for design, bend in self.couplings:
            total = total + design.T.tocsr() @ (sparse.diags_array(bend) @ design)
        return (total + sparse.diags_array(self.curvature - total.diagonal())).tocsr()


class Term(ABC):
    """One part of an objective. Most label types need only `LabelTerm`.

    Attributes
    ----------
    count : how many labels it has. A penalty on the scores has none.
    weight : the labels' total weight.
    """

    count: int = 0
    weight: float = 0.0

    @abstractmethod
    def evaluate(self, scores: Floats, sigma: float | Floats) -> Evaluation:
        """The loss and its derivatives, given every row's score and the noise scale."""

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """The term over these distinct rows alone, renumbered from 0."""

    def rows_of(self, labels: Ints) -> Ints:
        """The rows that these labels involve, label by label, with repeats."""
        return np.empty(0, int)

    def batch(self, labels: Ints, first: int, size: int, share: float) -> Self:
        """The term for a mini-batch of `size` rows that holds `share` of all the labels.

        The batch's rows from position `first` on are `rows_of(labels)`.
        """
        raise NotImplementedError(f"{type(self).__name__} does not support mini-batches")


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
        **data: Any,
    ) -> None:
        self.loss, self.data = loss, data
        self.weights, self.offset, self.judges = weights, offset, judges
        #: Multiplies each label's noise scale, to hold a judge's own errors.
        self.inflation: Floats | None = None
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
        loss, slope, bend = self.loss(
            self.project(np.asarray(scores, float)), self.noise(sigma), **self.data
        )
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

    def adjusted(self, factor: float | Floats, inflation: Floats | None) -> Self:
        """A copy with every weight times `factor`, and this inflation of each label's noise."""
        term = copy.copy(self)
        term.inflation = inflation
        if np.any(factor != 1):
            term.weights = factor * (np.ones(self.count) if self.weights is None else self.weights)
            term._count()
        return term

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
