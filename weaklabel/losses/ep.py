"""Expectation propagation: what a term's labels say of each row's latent value.

A label observes a sum of latent values zᵢ = fᵢ + σ·εᵢ. Under Gaussian beliefs about the z's, the
label's own loss, evaluated at their mean with their variance as its noise, is the exact predictive
loss. Its derivatives are then all that an EP update needs, whatever the label type.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from weaklabel.base.types import Floats, Ints
from weaklabel.losses.terms import LabelTerm

_MIN_JUDGE_VARIANCE = 0.005  # as a share of the label's; keeps contradictions finite


@dataclass(frozen=True)
class Messages:
    """The outcome of EP on one term.

    Attributes
    ----------
    precision, shift : arrays (rows,) to add to each prior's precision and precision × mean.
    mean, variance : arrays (labels,) for each label's sum, given all the other labels.
    own : the variance of each label's own error.
    """

    precision: Floats
    shift: Floats
    mean: Floats
    variance: Floats
    own: Floats


def propagate(term: LabelTerm, mean: Floats, variance: Floats, noise: Floats) -> Messages:
    """Run damped, parallel EP from Gaussian priors. `noise` is each row's σ²."""
    design = term.design
    if design is None:
        parts = (np.ones(term.count), term.rows, np.arange(term.count + 1))
        design = sparse.csr_array(parts, shape=(term.count, term.size))
    d, row = design.data, design.indices
    label = np.repeat(np.arange(term.count), np.diff(design.indptr))
    square = d * d

    def by_label(values: Floats) -> Floats:
        return np.asarray(np.bincount(label, values, term.count), float)

    own = by_label(square * noise[row]) * (1e-9 if term.judges is None else _MIN_JUDGE_VARIANCE)
    if term.inflation is not None:
        own = np.maximum(own, by_label(square * noise[row]) * (term.inflation**2 - 1))
    power = 1.0 if term.weights is None or term.judges is None else term.weights[label]
    site_precision, site_shift = np.zeros((2, len(d)))
    precision, shift = np.zeros((2, term.size))
    for step in range(int(np.clip(2e7 / max(len(d), 1), 4, 24))):
        spread = 1 / np.maximum((1 / variance + precision)[row] - site_precision, 1 / variance[row])
        centre = ((mean / variance + shift)[row] - site_shift) * spread
        total, total_variance = by_label(d * centre), by_label(square * spread)
        _, slope, bend = term.loss(total, np.sqrt(total_variance + own) + 1e-12, **term.data)
        bend = square * np.broadcast_to(bend, term.count)[label]
        gain = power / np.maximum(1 - bend * spread, 1e-9)
        damping = 0.6 if step else 0.6 + 0.4 * (term.judges is None)
        site_precision += damping * (gain * bend - site_precision)
        site_shift += damping * (gain * (bend * centre - d * slope[label]) - site_shift)
        precision[:] = np.bincount(row, site_precision, term.size)
        shift[:] = np.bincount(row, site_shift, term.size)
    return Messages(precision, shift, total, total_variance, own)


def neighbourhood(term: LabelTerm, limit: int) -> Ints:
    """All the rows, or a sample of them with every row that shares a label with one of those."""
    if term.count <= limit or term.design is None:
        return np.arange(term.size)
    seeds = np.random.default_rng(0).random(term.size) < limit / term.design.nnz
    return np.unique(term.rows_of(np.flatnonzero(abs(term.design) @ seeds)))
