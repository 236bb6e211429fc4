"""Expectation propagation for scores that are linear in a basis.

Where labels are one-sided and the noise is small, the posterior is far from symmetric: its mode
hugs the few labels near the boundary, and the evidence at the mode asks for too smooth a function.
EP finds the mean and a sound evidence. It needs only each label's own loss, evaluated with the
uncertainty of the fit added to the noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weaklabel import NOISES, Floats, LabelTerm, Objective, ep_site
from weaklabel_plugins.models.smooth.evidence import Prior
from weaklabel_plugins.models.smooth.kernels import times_upper, whitening

#: Conjugate gradients stop this close to the mean, in squared posterior s.d.s.
_CLOSE, _MOST_STEPS = 0.01, 30


@dataclass(frozen=True)
class Posterior:
    """A normal belief about a basis's coefficients. Their covariance is root·rootᵀ."""

    basis: Floats
    penalty: Floats
    coef: Floats
    root: Floats

    @cached_property
    def scores(self) -> Floats:
        return np.asarray(self.basis @ self.coef.astype(self.basis.dtype), float)

    @cached_property
    def factors(self) -> Floats:
        """The scores' covariance is factors·factorsᵀ."""
        return times_upper(self.basis, self.root)


class Sites:
    """A Gaussian stand-in for each label, which any basis can be fitted to."""

    def __init__(self, objective: Objective) -> None:
        self.terms = [t for t in objective.terms if isinstance(t, LabelTerm) and t.count]
        self.sigma, self.scaled = objective.sigma, objective.scaled
        self.sd = NOISES[objective.link.noise].sd
        self.precision = [np.zeros(term.count) for term in self.terms]
        self.shift = [np.zeros(term.count) for term in self.terms]
        self._match([(np.zeros(term.count), np.full(term.count, 0.5)) for term in self.terms], 1.0)

    def fit(self, basis: Floats, penalty: Floats) -> Posterior:
        """The posterior of the coefficients, given the sites."""
        matrix = np.diag(penalty.astype(basis.dtype))
        for term, precision in zip(self.terms, self.precision, strict=True):
            scaled = term.project(basis) * np.sqrt(precision).astype(basis.dtype)[:, None]
            matrix += scaled.T @ scaled
        root = whitening(matrix, 1e-7)
        target = self._pull(np.zeros(len(basis))).astype(basis.dtype) @ basis
        return Posterior(basis, penalty, (root @ (target @ root)).astype(float), root)

    def mean(self, last: Posterior, penalty: Floats) -> Floats:
        """The coefficients of `fit`, where the sites and penalties are close to those of `last`.

        Its covariance is then so good a preconditioner that a few conjugate gradients suffice.
        """
        basis, root, kind = last.basis, last.root, last.basis.dtype
        coef, still = last.coef, self._pull(np.zeros(len(basis)))
        residual = self._pull(last.scores).astype(kind) @ basis - penalty * coef
        direction, before = np.zeros(len(coef)), 1.0
        for _ in range(_MOST_STEPS):
            guess = root @ (residual.astype(kind) @ root)
            if (size := float(residual @ guess)) < _CLOSE:
                break
            direction, before = guess + size / before * direction, size
            change = still - self._pull((basis @ direction.astype(kind)).astype(float))
            response = change.astype(kind) @ basis + penalty * direction
            length = size / (direction @ response)
            coef, residual = coef + length * direction, residual - length * response
        return coef

    def _pull(self, scores: Floats) -> Floats:
        """The slope of the sites' log density in each row's score."""
        total = np.zeros(len(scores))
        for term, precision, shift in zip(self.terms, self.precision, self.shift, strict=True):
            total += term.spread(shift - precision * term.project(scores))
        return total

    def refresh(self, posterior: Posterior, prior: Prior) -> Floats:
        """Move σ, and each site to match its label given the others. Returns new penalties."""
        cavities = []
        for term, precision, shift in zip(self.terms, self.precision, self.shift, strict=True):
            own = term.project(posterior.factors)
            variance = np.vecdot(own, own).astype(float)
            rest = np.maximum(1 - variance * precision, 1e-3)
            mean = (term.project(posterior.scores) - variance * shift) / rest
            cavities.append((mean, variance / rest))
        if self.scaled:
            self._step_sigma(cavities)
        self._match(cavities, 0.8)
        variances = np.einsum("ij,ij->i", posterior.root, posterior.root)
        return prior.update(posterior.coef, variances, posterior.penalty)[0]

    def evidence_slopes(self, posterior: Posterior, white: Floats) -> tuple[Floats, Floats]:
        """The log evidence's derivatives in a kernel's values: rows by landmarks, and among those.

        The basis's last columns are the first of these times `white`, the second's `whitening`.
        They share one penalty.
        """
        kind, own = posterior.basis.dtype, slice(-len(white), None)
        # The root is upper triangular, so earlier factors have no part in these columns.
        root = times_upper(white, posterior.root[own, own])
        weights = (white @ posterior.coef[own]).astype(kind)
        covariances = times_upper(posterior.factors[:, own], root, transposed=True)
        outer = np.outer(self._pull(posterior.scores).astype(kind), weights)
        for term, precision in zip(self.terms, self.precision, strict=True):
            outer -= term.spread(term.project(covariances) * precision.astype(kind)[:, None])
        # The weights on the landmarks have a prior precision of the penalty times their kernel.
        second_moment = root @ root.T + np.outer(weights, weights)
        return outer, (white @ white.T - posterior.penalty[-1] * second_moment) / 2

    def _losses(
        self, term: LabelTerm, cavity: tuple[Floats, Floats], sigma: float
    ) -> tuple[Floats, Floats, Floats]:
        scale = np.sqrt(np.square(term.noise(sigma)) + cavity[1] / self.sd**2)
        return term.loss(cavity[0], scale, **term.data)

    def _total(self, cavities: list[tuple[Floats, Floats]], sigma: float) -> float:
        """The labels' leave-one-out loss."""
        pairs = zip(self.terms, cavities, strict=True)
        return sum(float(self._losses(t, c, sigma)[0] @ t.label_weights()) for t, c in pairs)

    def _step_sigma(self, cavities: list[tuple[Floats, Floats]]) -> None:
        h = 0.05
        below, here, above = (self._total(cavities, self.sigma * np.exp(s)) for s in (-h, 0, h))
        slope, bend = (above - below) / (2 * h), (above + below - 2 * here) / h**2
        self.sigma = max(self.sigma * np.exp(-slope / max(bend, abs(slope) / 0.4, 1e-9)), 3e-3)

    def _match(self, cavities: list[tuple[Floats, Floats]], damping: float) -> None:
        for k, (term, (mean, variance)) in enumerate(zip(self.terms, cavities, strict=True)):
            _, slope, bend = self._losses(term, (mean, variance), self.sigma)
            noise = np.square(term.noise(self.sigma) * self.sd)
            if self.sd != 1:
                # Far out, other families' curvature vanishes or explodes, and full steps diverge.
                unit = self.sd / np.sqrt(noise + variance)
                slope = np.clip(slope, -5 * unit, 5 * unit)
                bend = np.clip(bend, np.abs(slope) * unit / 4, 5 * unit**2)
            # The floor is exact for a normal measurement, and bounds every other label.
            site = ep_site(mean, variance, slope, bend, noise / (noise + variance))
            precision, shift = np.array(site) * term.label_weights()
            self.precision[k] += damping * (precision - self.precision[k])
            self.shift[k] += damping * (shift - self.shift[k])
