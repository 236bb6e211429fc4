"""The one likelihood behind every built-in label: P(lower ≤ u + σ·ε ≤ upper).

Each scalar function takes standardised bounds a ≤ b and returns the negative log-probability with
its first two derivatives in the score. Equal bounds give the density instead.
"""

from collections.abc import Callable
from math import exp, expm1, inf, log, log1p, pi
from typing import Any, cast

import numba
import numpy as np
from scipy.special import erfcx, ndtr

from weaklabel.base.types import Floats
from weaklabel.distributions.noise import NOISES

type _Triple = tuple[float, float, float]
_FAMILIES = {name: index for index, name in enumerate(NOISES)}
_LOG_ROOT_2PI = 0.5 * log(2 * pi)
_CELLS_PER_UNIT, _NEAR, _TABLE_END = 32, 7, 16


def compiled[F](*signature: Any, **options: Any) -> Callable[[F], F]:
    """numba's `njit`, with NumPy's arithmetic and with the function's type kept.

    Where numba finds no folder that it may write, `cache` is ignored.
    """

    def decorate(function: F) -> F:
        settings = {"error_model": "numpy", **options}
        try:
            return cast(F, numba.njit(*signature, **settings)(function))
        except RuntimeError:  # any other cause will raise it again
            return cast(F, numba.njit(*signature, **settings | {"cache": False})(function))

    return decorate


_inline = compiled(inline="always")


def _mills_table() -> Floats:
    """Taylor coefficients of the Mills ratio R at each cell's middle, from R' = x·R − 1."""
    x = (np.arange(_CELLS_PER_UNIT * _TABLE_END) + 0.5) / _CELLS_PER_UNIT
    terms = [np.sqrt(pi / 2) * erfcx(x / np.sqrt(2))]
    terms.append(x * terms[0] - 1)
    for k in range(1, 7):
        terms.append((x * terms[k] + terms[k - 1]) / (k + 1))
    return np.column_stack(terms)


def _tail_table() -> Floats:
    """Taylor coefficients of Q = 1 − Φ at each cell's middle, from Q'' = −x·Q'."""
    x = (np.arange(2 * _CELLS_PER_UNIT * _NEAR) + 0.5) / _CELLS_PER_UNIT - _NEAR
    terms = [ndtr(-x), -np.exp(-x * x / 2 - _LOG_ROOT_2PI)]
    for k in range(6):
        terms.append(-(x * terms[k + 1] + k / (k + 1) * terms[k]) / (k + 2))
    return np.column_stack(terms)


_MILLS, _TAIL = _mills_table(), _tail_table()


@_inline
def _tail(x: float) -> tuple[float, float]:
    """1 − Φ(x) and φ(x) for |x| < `_NEAR`, where nearly all labels are, with no call of exp."""
    cell = np.uint32((x + _NEAR) * _CELLS_PER_UNIT)
    step = x + (_NEAR - (cell + 0.5) / _CELLS_PER_UNIT)
    total, slope = _TAIL[cell, 7], 0.0
    for k in range(6, -1, -1):
        total, slope = total * step + _TAIL[cell, k], slope * step + total
    return total, -slope


@_inline
def _mills(x: float) -> float:
    """(1 − Φ(x)) / φ(x) for x ≥ 0. It never underflows, and costs a third of an erfc."""
    total = 0.0
    if x < _TABLE_END:
        cell = int(x * _CELLS_PER_UNIT)
        step = x - (cell + 0.5) / _CELLS_PER_UNIT
        for k in range(7, -1, -1):
            total = total * step + _MILLS[cell, k]
        return total
    for k in range(21, 0, -2):  # the asymptotic series
        total = 1 - k * total / (x * x)
    return total / x


@_inline
def _normal(a: float, b: float) -> _Triple:
    side, a, b = -1.0 if a + b < 0 else 1.0, max(a, -b), max(b, -a)  # mirrored into the upper tail
    width = b - a
    if width * (1 + b) < 1e-4:  # a difference of probabilities would cancel
        middle = (a + b) / 2
        mass = log(width) if width > 0 else 0.0
        return middle * middle / 2 + _LOG_ROOT_2PI - mass, -side * middle, 1.0
    if abs(a) < _NEAR - 0.1 and (b < _NEAR - 0.1 or b == inf):
        probability, density = _tail(a)
        slope, bend = -density, -a * density
        if b < inf:
            beyond, density = _tail(b)
            probability, slope, bend = probability - beyond, slope + density, bend + b * density
        unit = 1 / probability
        slope *= unit
        return -log(probability), side * slope, min(max(slope * slope + bend * unit, 0.0), 1.0)
    ratio, far = 0.0, 0.0  # φ(b)/φ(a), and that times R(b)
    if b < inf:
        ratio = exp(-width * (a + b) / 2)
        far = ratio * _mills(b)
    else:
        b = 0.0
    if a > 0:
        hazard = 1 / (_mills(a) - far)  # φ(a) / P
        loss = a * a / 2 + _LOG_ROOT_2PI + log(hazard)
    else:
        density = exp(-a * a / 2 - _LOG_ROOT_2PI)
        probability = 1 - density * (_mills(-a) + far)
        hazard, loss = density / probability, -log(probability)
    slope = hazard * (ratio - 1)
    return loss, side * slope, min(max(slope * slope + hazard * (b * ratio - a), 0.0), 1.0)


@_inline
def _softplus(x: float) -> _Triple:
    if x == -inf:
        return 0.0, 0.0, 0.0
    small = exp(-abs(x))
    large = 1 / (1 + small)
    return max(x, 0.0) + log1p(small), large if x > 0 else small * large, small * large * large


@_inline
def _logistic(a: float, b: float) -> _Triple:
    """P = F(−a)·F(b)·(1 − exp(a − b))."""
    below, above = _softplus(a), _softplus(-b)
    mass = log(-expm1(a - b)) if 0 < b - a < inf else 0.0
    return below[0] + above[0] - mass, above[1] - below[1], below[2] + above[2]


@_inline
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


_INPUT = numba.types.Array(numba.float64, 1, "C", readonly=True)


@compiled(
    numba.void(numba.int64, _INPUT, _INPUT, _INPUT, _INPUT, numba.float64[:, ::1]),
    cache=True,
    nogil=True,
    fastmath={"contract"},
)
def _fill(family: int, u: Floats, sigma: Floats, lower: Floats, upper: Floats, out: Floats) -> None:
    shared, unit, log_sigma = len(sigma) == 1, 0.0, 0.0
    for i in range(len(u)):
        if i == 0 or not shared:
            unit, log_sigma = 1 / sigma[i], log(sigma[i])
        a, b = (lower[i] - u[i]) * unit, (upper[i] - u[i]) * unit
        if a == -inf and b == inf:
            loss, slope, bend = 0.0, 0.0, 0.0
        elif family == 0:
            loss, slope, bend = _normal(a, b)
        elif family == 1:
            loss, slope, bend = _logistic(a, b)
        else:
            loss, slope, bend = _extreme(a, b)
        out[0, i] = loss + log_sigma if a == b else loss
        out[1, i] = slope * unit
        out[2, i] = bend * unit * unit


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
    out = np.empty((3, len(scores)))
    u, scale, low, high = (
        np.ascontiguousarray(x, dtype=float) for x in (scores, sigma, lower, upper)
    )
    _fill(_FAMILIES[noise], u, scale, low, high, out)
    return out[0], out[1], out[2]
