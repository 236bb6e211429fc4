"""The one likelihood behind every built-in label: P(lower ≤ u + σ·ε ≤ upper).

Each scalar function takes standardised bounds a ≤ b and returns the negative log-probability with
its first two derivatives in the score. Equal bounds give the density instead.
"""

from math import exp, expm1, inf, log, log1p, pi

import numba
import numpy as np

from weaklabel.base.compiling import compiled
from weaklabel.base.types import Floats
from weaklabel.distributions.noise import NOISES
from weaklabel.losses.elementary import inline, mills, plain_exp, plain_log

type _Triple = tuple[float, float, float]
_FAMILIES = {name: index for index, name in enumerate(NOISES)}
_LOG_ROOT_2PI = 0.5 * log(2 * pi)
#: Nearly all labels lie within the first of these. Beside that, the density at the second is nil.
_NEAR, _NIL = 12.0, 18.0


@inline
def _mirrored(a: float, b: float) -> _Triple:
    """The bounds, turned towards the upper tail, after the sign that turns a slope back."""
    return -1.0 if a + b < 0 else 1.0, max(a, -b), max(b, -a)


@inline
def _is_narrow(a: float, b: float) -> bool:
    """Whether a difference of probabilities would cancel."""
    return (b - a) * (1 + b) < 1e-4


@inline
def _tail(x: float) -> tuple[float, float]:
    """1 − Φ(x) and φ(x)."""
    size = min(abs(x), _NIL)
    density = plain_exp(-size * size / 2 - _LOG_ROOT_2PI) * (size < _NIL)
    beyond = density * mills(size)
    return beyond if x > 0 else 1 - beyond, density


@inline
def _normal(a: float, b: float, sigma: float) -> _Triple:
    """For exact values and ordinary intervals, with no branch. The others get a loss of −inf."""
    side, a, b = _mirrored(a, b)
    (above, near), (beyond, far) = _tail(a), _tail(b)
    exact, unit = a == b, 1 / (above - beyond)
    slope = (far - near) * unit
    bend = slope * slope + (min(b, _NIL) * far - max(a, -_NIL) * near) * unit
    mass = plain_log(sigma if exact else above - beyond)
    ordinary = (a < _NEAR) & ~_is_narrow(a, b)
    return (
        a * a / 2 + _LOG_ROOT_2PI + mass if exact else -mass if ordinary else -inf,
        side * (-a if exact else slope),
        1.0 if exact else min(max(bend, 0.0), 1.0),
    )


@inline
def _rare_normal(a: float, b: float) -> _Triple:
    """For an interval that is very narrow, or so far out that its probability may underflow."""
    side, a, b = _mirrored(a, b)
    if _is_narrow(a, b):
        middle = (a + b) / 2
        return middle * middle / 2 + _LOG_ROOT_2PI - log(b - a), -side * middle, 1.0
    ratio, far = 0.0, 0.0  # φ(b)/φ(a), and that times R(b)
    if b < inf:
        ratio = exp((a - b) * (a + b) / 2)
        far = ratio * mills(b)
    else:
        b = 0.0
    hazard = 1 / (mills(a) - far)  # φ(a) / P
    slope = hazard * (ratio - 1)
    bend = min(max(slope * slope + hazard * (b * ratio - a), 0.0), 1.0)
    return a * a / 2 + _LOG_ROOT_2PI + log(hazard), side * slope, bend


@inline
def _softplus(x: float) -> _Triple:
    if x == -inf:
        return 0.0, 0.0, 0.0
    small = exp(-abs(x))
    large = 1 / (1 + small)
    return max(x, 0.0) + log1p(small), large if x > 0 else small * large, small * large * large


@inline
def _logistic(a: float, b: float) -> _Triple:
    """P = F(−a)·F(b)·(1 − exp(a − b))."""
    below, above = _softplus(a), _softplus(-b)
    mass = log(-expm1(a - b)) if 0 < b - a < inf else 0.0
    return below[0] + above[0] - mass, above[1] - below[1], below[2] + above[2]


@inline
def _extreme(a: float, b: float) -> _Triple:
    """P = exp(−eᵃ)·(1 − exp(−δ)), where δ = eᵇ − eᵃ."""
    hazard = exp(min(a, 200.0))
    if b == inf:
        return hazard, -hazard, hazard
    log_gap = b + (log(-expm1(a - b)) if a < b else 0.0)
    if a == b or log_gap < -30:
        return hazard - log_gap, 1 - hazard, hazard
    gap = exp(min(log_gap, 6.5))
    share = gap / expm1(gap)
    return hazard - log(-expm1(-gap)), share - hazard, hazard + share * (gap + share - 1)


_INPUT, _OUTPUT = numba.types.Array(numba.float64, 1, "C", readonly=True), numba.float64[::1]


@compiled(
    numba.void(numba.int64, *[_INPUT] * 4, *[_OUTPUT] * 3),
    cache=True,
    nogil=True,
    fastmath={"contract"},
)
def _fill(
    family: int, u: Floats, sigma: Floats, lower: Floats, upper: Floats,
    losses: Floats, slopes: Floats, bends: Floats,
) -> None:  # fmt: skip
    if family == 0:
        for i in range(len(u)):
            unit = 1 / sigma[i]
            loss, slope, bend = _normal(
                (lower[i] - u[i]) * unit, (upper[i] - u[i]) * unit, sigma[i]
            )
            losses[i], slopes[i], bends[i] = loss, slope * unit, bend * unit * unit
    for i in range(len(u)):
        if family == 0 and losses[i] != -inf:
            continue
        unit = 1 / sigma[i]
        a, b = (lower[i] - u[i]) * unit, (upper[i] - u[i]) * unit
        if a == -inf and b == inf:
            loss, slope, bend = 0.0, 0.0, 0.0
        elif family == 0:
            loss, slope, bend = _rare_normal(a, b)
        elif family == 1:
            loss, slope, bend = _logistic(a, b)
        else:
            loss, slope, bend = _extreme(a, b)
        losses[i] = loss + log(sigma[i]) if a == b else loss
        slopes[i], bends[i] = slope * unit, bend * unit * unit


def interval_loss(
    scores: Floats, sigma: float | Floats, lower: Floats, upper: Floats, noise: str = "normal"
) -> tuple[Floats, Floats, Floats]:
    """The negative log-likelihood of intervals, finite and accurate far into the tails.

    Parameters
    ----------
    scores, lower, upper : arrays (labels,) on the latent scale. ±inf is an open side, and equal
        bounds are an exact value.
    sigma : the scale of the noise, shared or for each label.
    noise : "normal", "logistic" or "extreme".

    Returns
    -------
    Each label's loss, and its first and second derivative in the score.
    """
    losses, slopes, bends = np.empty((3, len(scores)))
    scale = np.full(len(scores), sigma, float)
    u, low, high = (np.ascontiguousarray(x, dtype=float) for x in (scores, lower, upper))
    _fill(_FAMILIES[noise], u, scale, low, high, losses, slopes, bends)
    return losses, slopes, bends
