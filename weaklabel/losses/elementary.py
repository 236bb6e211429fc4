"""Functions in plain arithmetic, to double precision, for compiled loops.

A loop that calls the C library works on one number at a time. With these it is vectorised.
"""

from math import factorial, log, pi, sqrt
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import erfcx

from weaklabel.base.compiling import compiled
from weaklabel.base.types import Floats

inline = compiled(inline="always")
_LOG_2, _ROOT_HALF_BITS = log(2), int(np.float64(sqrt(0.5)).view(np.int64))
#: log 2 in two parts. The first is short, so that its whole multiples are exact.
_LOG_2_HIGH, _LOG_2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_MIDDLE = 4.0


def _scaled_mills(t: Any) -> Any:
    """(x + c)·R(x), which is smooth and near 1 over all of t = (x − c) / (x + c)."""
    x = _MIDDLE * (1 + t) / (1 - t)
    return (x + _MIDDLE) * sqrt(pi / 2) * erfcx(x / sqrt(2))


_MILLS = chebyshev.cheb2poly(chebyshev.chebinterpolate(_scaled_mills, 23))
_EXP = np.array([1 / factorial(k) for k in range(14)])
_ARTANH = 1 / np.arange(1, 21, 2)


@inline
def _polynomial(terms: Floats, x: float) -> float:
    """Horner's rule, on the even and the odd terms side by side."""
    even, odd, square = 0.0, 0.0, x * x
    for k in range(len(terms) - 2, -1, -2):
        even, odd = even * square + terms[k], odd * square + terms[k + 1]
    return even + x * odd


@inline
def mills(x: float) -> float:
    """R = (1 − Φ(x)) / φ(x), for finite x ≥ 0. It never underflows."""
    unit = 1 / (x + _MIDDLE)
    return _polynomial(_MILLS, (x - _MIDDLE) * unit) * unit


@inline
def plain_exp(x: float) -> float:
    """eˣ for |x| < 700."""
    whole = np.floor(x * (1 / _LOG_2) + 0.5)
    power = np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)
    return float(_polynomial(_EXP, x - whole * _LOG_2_HIGH - whole * _LOG_2_LOW) * power)


@inline
def plain_log(x: float) -> float:
    """log x, for a positive x that is neither infinite nor subnormal."""
    bits = np.float64(x).view(np.int64)
    whole = (bits - _ROOT_HALF_BITS) >> 52
    rest = np.int64(bits - (whole << 52)).view(np.float64)
    ratio = (rest - 1) / (rest + 1)
    return float(np.int32(whole) * _LOG_2 + 2 * ratio * _polynomial(_ARTANH, ratio * ratio))
