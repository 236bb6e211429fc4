"""The EM loop of Kashima, Yamasaki, Saigo and Inokuchi, for any regressor and any labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from weaklabel import Context, Floats, Objective

#: `refit(targets, step)` fits by least squares with weights `label_mass`, and with its penalty
#: times `step`. It returns the new scores, and that penalty in units of squared error.
type Refit = Callable[[Floats, float], tuple[Floats, float]]
SIGMA_UPDATES = ("likelihood", "paper", "fixed")
_SMALLEST_SIGMA = 1e-4


@dataclass(frozen=True)
class Iterate:
    """The state after an iteration. `loss` is the objective's, plus penalty / (2σ²)."""

    scores: Floats
    sigma: float
    loss: float


def label_mass(objective: Objective) -> Floats:
    """The weight of the labels on each row. Over σ², it bounds the curvature for normal noise."""
    mass = np.zeros(objective.size)
    for term in objective.terms:
        label, row = term.entries()
        spread = np.bincount(row, term.label_weights()[label], objective.size)
        mass += spread if len(row) else term.weight / objective.size
    return mass


def iterate(objective: Objective, refit: Refit, update: str = "likelihood") -> Iterator[Iterate]:
    """Alternate the two steps for ever.

    The E-step's target is f − σ²·gradient. For an interval under normal noise, that is the
    conditional mean inside it. For other noise the mean would be biased, while this target still
    leads to the likelihood's maximum.

    Parameters
    ----------
    update : how σ changes. "likelihood" is the true M-step. "paper" takes the residuals of the
        imputed values alone, which leaves out their variance. "fixed" keeps the objective's.
    """
    mass = label_mass(objective)
    share = np.divide(1, mass, out=np.zeros_like(mass), where=mass > 0)
    scores: Floats = np.zeros(objective.size)
    sigma = objective.sigma
    at = objective.evaluate(scores)
    while True:
        # A whole step, unless extreme-value noise or a penalty bends more than normal noise can.
        step = 1 / max(sigma**2 * float((at.curvature * share).max()), 1.0)
        targets = scores - step * sigma**2 * at.gradient * share
        scores, penalty = refit(targets, step)
        if objective.scaled and update == "paper":
            sigma = np.sqrt(np.average((targets - scores) ** 2, weights=mass))
        elif objective.scaled and update == "likelihood":
            sigma = _next_sigma(objective, scores, sigma, penalty)
        sigma = max(float(sigma), _SMALLEST_SIGMA)
        at = objective.evaluate(scores, sigma)
        yield Iterate(scores, sigma, at.loss + penalty / (2 * sigma**2))


def _next_sigma(objective: Objective, scores: Floats, sigma: float, penalty: float) -> float:
    """σ² = (E Σ(y − f)² + penalty) / n, where the loss's slope in log σ is n − E Σ(y − f)²/σ²."""
    slope = objective.sigma_derivatives(scores, sigma, 0.0)[0] - penalty / sigma**2
    return float(sigma * np.sqrt(np.clip(1 - slope / objective.weight, 0.25, 4.0)))


def converge(
    iterates: Iterator[Iterate], limit: int, tolerance: float, context: Context
) -> Iterate:
    """Go on until no score, nor σ, moves by `tolerance`; or to the limit, or the deadline."""
    last = next(iterates)
    for _ in range(limit - 1):
        if context.expired:
            break
        before, last = last, next(iterates)
        moved = max(np.abs(last.scores - before.scores).max(), abs(last.sigma - before.sigma))
        if moved < tolerance:
            break
    return last
