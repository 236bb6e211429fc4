"""Terms: how labels turn a vector of scores into a loss, a gradient and a curvature."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.losses.ep import Messages, propagate

#: A term that cannot weight its own labels is evaluated once for each of this many weights.
_WEIGHT_CLASSES = 32
#: The step of finite differences.
STEP = 1e-6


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

    Write `evaluate`, `take`, `rows_of` and `batch`. The other methods are built on those, and may
    be overridden for speed.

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

    def entries(self) -> tuple[Ints, Ints]:
        """A label and a row, for each row's part in each label. They follow `rows_of`."""
        rows = self.rows_of(np.arange(self.count))
        if len(rows) == self.count:
            return np.arange(self.count), rows
        sizes = [len(self.rows_of(label)) for label in np.arange(self.count)[:, None]]
        return np.repeat(np.arange(self.count), sizes), rows

    def apart(self, labels: Ints) -> tuple[Ints, Term]:
        """These labels' rows, with repeats, and the term in which each label has its own copies."""
        rows = self.rows_of(labels)
        return rows, self.batch(labels, 0, len(rows), len(labels) / max(self.count, 1))

    def label_weights(self) -> Floats:
        """Each label's weight."""
        return np.full(self.count, self.weight / max(self.count, 1))

    def weighted(self, rows: Floats) -> Term:
        """The term in which each label also has the geometric mean of its rows' weights."""
        return _Weighted(self, rows) if self.count else self

    def losses(self, scores: Floats, sigma: Floats, most: int | None = None) -> Floats:
        """Each label's loss, times its weight. It may sum runs of them, to give `most` in all."""
        if not len(self.rows_of(np.arange(self.count))):
            return np.array([self.evaluate(scores, sigma).loss])
        runs = np.array_split(np.arange(self.count), min(most or self.count, self.count))
        parts = map(self.apart, runs)
        return np.array([term.evaluate(scores[rows], sigma[rows]).loss for rows, term in parts])

    def jacobian(self, scores: Floats, sigma: Floats, A: Floats, B: Floats, most: int) -> Floats:
        """The slopes of `losses` along each column of A in the scores, then of B in log σ."""
        moves = [(scores + STEP * a, sigma) for a in A.T]
        moves += [(scores, sigma * np.exp(STEP * b)) for b in B.T]
        moved = np.array([self.losses(*move, most) for move in moves])
        return np.asarray((moved - self.losses(scores, sigma, most)).T / STEP)

    def messages(self, mean: Floats, variance: Floats, noise: Floats) -> Messages:
        """What the labels say of each row's latent value, given normal priors and each row's σ²."""
        rows, term = self.apart(np.arange(self.count))

        def respond(centre: Floats, spread: Floats) -> tuple[Floats, Floats]:
            at = term.evaluate(centre, np.sqrt(spread + 1e-9 * noise[rows]))
            return at.gradient, at.curvature

        return propagate(rows, respond, mean, variance)

    def _mean_weights(self, rows: Floats) -> Floats:
        label, row = self.entries()
        if not len(row):
            raise InputError(f"{type(self).__name__} has no `rows_of`, so it cannot take weights")
        with np.errstate(divide="ignore"):
            logs = np.bincount(label, np.log(rows[row]), self.count)
        return np.asarray(np.exp(logs / np.bincount(label, minlength=self.count).clip(1)))


class _Weighted(Term):
    """Any term with row weights: a sum over classes of labels whose weights are alike."""

    def __init__(self, term: Term, rows: Floats) -> None:
        self.term, self.rows, self.count = term, rows, term.count
        self.factors = term._mean_weights(rows) if term.count else np.empty(0)
        self.weight = float(self.label_weights().sum())
        used = np.flatnonzero(self.factors)
        classes = logs = np.log(self.factors[used])
        if len(np.unique(logs)) > _WEIGHT_CLASSES:
            classes = ((logs - logs.min()) / np.ptp(logs) * (_WEIGHT_CLASSES - 1)).round()
        members = (used[classes == each] for each in np.unique(classes))
        self.parts = [(self.factors[own].mean(), *term.apart(own)) for own in members]

    def evaluate(self, scores: Floats, sigma: float | Floats) -> Evaluation:
        total = Evaluation(0.0, *np.zeros((2, len(scores))))
        for factor, rows, term in self.parts:
            at = term.evaluate(scores[rows], np.asarray(sigma)[rows] if np.ndim(sigma) else sigma)
            pick = sparse.eye_array(len(scores), format="csr")[rows] if at.couplings else None
            slope, bend = (
                np.bincount(rows, factor * each, len(scores))
                for each in (at.gradient, at.curvature)
            )
            couplings = tuple((design @ pick, factor * h) for design, h in at.couplings)
            total += Evaluation(factor * at.loss, slope, bend, couplings)
        return total

    def take(self, rows: Ints) -> Self:
        return type(self)(self.term.take(rows), self.rows[rows])

    def rows_of(self, labels: Ints) -> Ints:
        return self.term.rows_of(labels)

    def batch(self, labels: Ints, first: int, size: int, share: float) -> Self:
        own, weights = self.rows[self.rows_of(labels)], np.ones(size)
        weights[first : first + len(own)] = own
        return type(self)(self.term.batch(labels, first, size, share), weights)

    def label_weights(self) -> Floats:
        return self.factors * self.term.label_weights()
