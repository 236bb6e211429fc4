"""Expectation propagation for scores that are linear in a basis.

Where labels are one-sided and the noise is small, the posterior is far from symmetric: its mode
hugs the few labels near the boundary, and the evidence at the mode asks for too smooth a function.
EP finds the mean and a sound evidence. It needs only each label's own loss, evaluated with the
uncertainty of the fit added to the noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from weaklabel import NOISES, Floats, LabelTerm, Objective, cholesky, ep_site
from weaklabel_plugins.models.smooth.evidence import Prior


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
        return self.basis @ self.root.astype(self.basis.dtype)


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
        matrix, target = np.diag(penalty), np.zeros(len(penalty))
        for term, precision, shift in zip(self.terms, self.precision, self.shift, strict=True):
            scaled = term.project(basis) * np.sqrt(precision).astype(basis.dtype)[:, None]
            matrix += scaled.T @ scaled
            target += term.spread(shift).astype(basis.dtype) @ basis
        root = lapack.dtrtri(cholesky(matrix, 1e-7), overwrite_c=True)[0]
        return Posterior(basis, penalty, root @ (target @ root), root)

    def refresh(self, posterior: Posterior, prior: Prior) -> Floats:
        """Move σ, and each site to match its label given the others. Returns new penalties."""
        cavities = []
        for term, precision, shift in zip(self.terms, self.precision, self.shift, strict=True):
            own = term.project(posterior.factors)
            variance = np.einsum("ij,ij->i", own, own).astype(float)
            rest = np.maximum(1 - variance * precision, 1e-3)
            mean = (term.project(posterior.scores) - variance * shift) / rest
            cavities.append((mean, variance / rest))
        if self.scaled:
            self._step_sigma(cavities)
        self._match(cavities, 0.8)
        variances = np.einsum("ij,ij->i", posterior.root, posterior.root)
        return prior.update(posterior.coef, variances, posterior.penalty)[0]

    def evidence_slope(self, posterior: Posterior, first: int) -> Floats:
        """The log evidence's derivative in the basis's columns from `first` on."""
        kind = posterior.basis.dtype
        # The root is upper triangular, so earlier factors have no part in these columns.
        covariances = posterior.factors[:, first:] @ posterior.root[first:, first:].T.astype(kind)
        residual, total = np.zeros(len(covariances)), np.zeros_like(covariances)
        for term, precision, shift in zip(self.terms, self.precision, self.shift, strict=True):
            residual += term.spread(shift - precision * term.project(posterior.scores))
            total -= term.spread(term.project(covariances) * precision.astype(kind)[:, None])
        total += np.outer(residual.astype(kind), posterior.coef[first:].astype(kind))
        return total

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
