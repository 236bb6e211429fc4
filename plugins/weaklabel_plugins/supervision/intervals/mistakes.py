"""Labels that are simply wrong: a mis-ticked box, or a wild value."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtr
lazy from scipy.optimize import minimize

from weaklabel import Floats, Ints, LabelTerm

_MOST_BOXES, _BINS = 30, 50
#: Nats that mistakes must gain over the best account without them.
_EVIDENCE = 3.0
#: Slips and strays that are commoner than this are a sign of a poor model, not of poor answers.
_MOST = np.array([0.3, 0.06])
#: A value is wild if it lies this many times as far from the median as the next one does.
_WILD_GAP = 30.0


def without_wild_values(lower: Floats, upper: Floats) -> tuple[Floats, Floats, list[str]]:
    """The bounds, with each wild exact value read as only "beyond all the others", and a note."""
    exact, notes = lower == upper, []
    if (count := np.count_nonzero(exact)) < 50:
        return lower, upper, []
    values, few = np.sort(lower[exact]), count // 50
    for sign in (1, -1):
        end = values[::sign][-few - 1 :]
        distance = sign * (end - values[count // 2])
        if not len(
            gaps := np.flatnonzero((distance[1:] > _WILD_GAP * distance[:-1]) & (distance[:-1] > 0))
        ):
            continue
        last = end[gaps[0]]
        wild = exact & (sign * lower > sign * last)
        lower = np.where(wild, last if sign > 0 else -np.inf, lower)
        upper = np.where(wild, np.inf if sign > 0 else last, upper)
        notes.append(
            f"{wild.sum():,} of the values, out to {end[-1]:.6g}, lie so far beyond the rest that "
            f"they look like mistakes. They count only as {'above' if sign > 0 else 'below'} "
            f"{last:.6g}."
        )
    return lower, upper, notes


def find_boxes(lower: Floats, upper: Floats) -> tuple[Floats, Floats] | None:
    """The boxes' lower and upper ends, if every label is one of a few that do not overlap."""
    if len(np.unique(lower[:1000])) > _MOST_BOXES or (lower == upper).any():
        return None
    starts, ends = np.unique(lower), np.unique(upper)
    if not 3 <= len(starts) == len(ends) <= _MOST_BOXES or (ends[:-1] > starts[1:]).any():
        return None
    return (starts, ends) if (ends[np.searchsorted(starts, lower)] == upper).all() else None


def mistake_rates(scores: Floats, box: Ints, weights: Floats) -> dict[str, float]:
    """The share of answers that `slip` to the next box, and that `stray` to any; if any do.

    Mistakes happen at one rate however far a row is from the edge, where noise fades with the
    distance. So that nothing else is taken for them, the rest of this model is as free as can be:
    free edges, a bent location, a changing σ, and Student's t for the noise.
    """
    boxes, z = box.max() + 1, (scores - scores.mean()) / (scores.std() or 1)
    cell = np.searchsorted(np.unique(np.quantile(z, np.arange(1, _BINS) / _BINS)), z)
    counts = np.bincount(cell * boxes + box, weights, (cell.max() + 1) * boxes).reshape(-1, boxes)
    s = (np.bincount(cell, z) / np.bincount(cell).clip(1))[:, None]
    near = np.eye(boxes, k=1) + np.eye(boxes, k=-1)
    near += np.diag(2 - near.sum(axis=1))

    def loss(x: Floats) -> float:
        slip, stray, tails, level, trend, curve, first = x[:7]
        # The edges are in s.d.s of score and noise together, so they start right at any noise.
        edges = (first + np.cumsum(np.append(0, np.exp(x[7:])))) * np.hypot(1, np.exp(level))
        sigma = np.exp(level + trend * s + curve * s**2)
        chances = np.diff(stdtr(1 / tails, (edges - s) / sigma), prepend=0, append=1)
        chances = (1 - slip - stray) * chances + slip / 2 * chances @ near + stray / boxes
        return -float(np.sum(counts * np.log(chances + 1e-12))) / 100

    edges = ndtri((np.cumsum(counts.sum(axis=0))[:-1] / counts.sum()).clip(1e-6, 1 - 1e-6))
    start = np.r_[0, 0, 0.1, -0.7, 0, 0, edges[0], np.log(np.diff(edges) + 0.01)]
    limits = [(0.01, 0.8), (-5, 5), (-1, 1), (-0.5, 0.5), *[(-8, 8)] * (boxes - 1)]
    clean = minimize(loss, start, bounds=[(0, 0), (0, 0), *limits], tol=1e-6)
    mixed = minimize(
        loss,
        np.r_[0.03, 0.01, clean.x[2:]],
        bounds=[(0, _MOST[0]), (0, _MOST[1]), *limits],
        tol=1e-6,
    )
    if 100 * (clean.fun - mixed.fun) < _EVIDENCE or (mixed.x[:2] >= _MOST).any():
        return {}
    # Whatever else the second search found is also open to the first.
    again = minimize(loss, np.r_[0, 0, mixed.x[2:]], bounds=[(0, 0), (0, 0), *limits], tol=1e-6)
    if 100 * (again.fun - mixed.fun) < _EVIDENCE:
        return {}
    return {"slip": float(mixed.x[0]), "stray": float(mixed.x[1])}


def with_mistakes(
    term: LabelTerm, boxes: tuple[Floats, Floats], slip: float, stray: float
) -> LabelTerm:
    """The term, where an answer may be a box off or any box. `boxes` are on the latent scale."""
    last, box = len(boxes[1]) - 1, np.searchsorted(boxes[1], term.data["upper"] - 1e-9)
    mixed = term.adjusted(1.0, None)
    mixed.loss = partial(_mixed_loss, loss=term.loss, slip=slip, stray=stray / (last + 1))
    # The wider interval holds the box itself too, and a slip off the end stays where it is.
    own = 1 - stray - slip * np.where((box == 0) | (box == last), 1.0, 1.5)
    wider = {"low": boxes[0][np.maximum(box - 1, 0)], "high": boxes[1][np.minimum(box + 1, last)]}
    mixed.data = term.data | wider | {"own": own}
    return mixed


def _mixed_loss(
    u: Floats,
    sigma: float | Floats,
    lower: Floats,
    upper: Floats,
    low: Floats,
    high: Floats,
    own: Floats,
    loss: Callable[..., Any],
    slip: float,
    stray: float,
) -> tuple[Floats, Floats, Floats]:
    """The curvature is the mean of the causes' own, which bounds the mixture's."""
    right, near = loss(u, sigma, lower, upper), loss(u, sigma, low, high)
    first, second = own * np.exp(-right[0]), slip / 2 * np.exp(-near[0])
    total = first + second + stray + 1e-300
    slope, bend = ((first * right[k] + second * near[k]) / total for k in (1, 2))
    return -np.log(total), slope, bend
