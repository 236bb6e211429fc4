"""The interval likelihood against arbitrary-precision arithmetic."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weaklabel import interval_loss

inf = np.inf
SURVIVAL = {
    "normal": lambda z: mp.erfc(z / mp.sqrt(2)) / 2,
    "logistic": lambda z: 1 / (1 + mp.exp(z)),
    "extreme": lambda z: mp.exp(-mp.exp(z)),
}
CDF = {
    "normal": lambda z: SURVIVAL["normal"](-z),
    "logistic": lambda z: SURVIVAL["logistic"](-z),
    "extreme": lambda z: -mp.expm1(-mp.exp(z)),
}
LOG_DENSITY = {
    "normal": lambda z: -z * z / 2 - mp.log(2 * mp.pi) / 2,
    "logistic": lambda z: z - 2 * mp.log1p(mp.exp(z)),
    "extreme": lambda z: z - mp.exp(z),
}


def reference(noise, score, sigma, lower, upper):
    """The loss from its definition, and its derivatives by differences, with 80 digits."""

    def loss(u):
        a, b = (lower - u) / sigma, (upper - u) / sigma
        if lower == upper:
            return mp.log(sigma) - LOG_DENSITY[noise](a)
        if a > 0:
            return -mp.log(SURVIVAL[noise](a) - (SURVIVAL[noise](b) if upper < inf else 0))
        above = CDF[noise](b) if upper < inf else 1
        return -mp.log(above - (CDF[noise](a) if lower > -inf else 0))

    with mp.workdps(80):
        step = mp.mpf(10) ** -20
        left, middle, right = (loss(mp.mpf(score) + k * step) for k in (-1, 0, 1))
        slope, bend = (right - left) / (2 * step), (right + left - 2 * middle) / step**2
        return float(middle), float(slope), float(bend)


def assert_agrees(noise, score, sigma, lower, upper):
    found = interval_loss(np.array([score]), sigma, np.array([lower]), np.array([upper]), noise)
    wanted = reference(noise, score, sigma, lower, upper)
    for order, (ours, theirs) in enumerate(zip(found, wanted, strict=True)):
        close = pytest.approx(theirs * sigma**order, rel=1e-6, abs=1e-5 if order == 2 else 1e-8)
        assert ours[0] * sigma**order == close, f"derivative {order} at {score}"
    assert found[2][0] >= 0


@pytest.mark.parametrize("noise", SURVIVAL)
@pytest.mark.parametrize(
    "bounds", [(0, 0), (0, 1e-7), (0, 1e-3), (0, 0.5), (-3, 4), (0, inf), (-inf, 0)], ids=str
)
def test_every_kind_of_interval_far_into_both_tails(noise, bounds):
    for distance in (-100, -40, -16.01, -8, -1, 0, 0.3, 5, 15.99, 40, 100):
        assert_agrees(noise, 0.7 * distance, 0.7, *bounds)


@pytest.mark.parametrize("noise", SURVIVAL)
@pytest.mark.parametrize("score", [-0.39, -0.39 - 40 * 0.02])
def test_a_narrow_noise_far_outside_its_bracket(noise, score):
    assert_agrees(noise, score, 0.02, 0.0, 1.0)


@given(st.sampled_from(list(SURVIVAL)), st.floats(-45, 45), st.floats(-3, 3), st.floats(-6, 1.5))
def test_any_bracket(noise, distance, log_sigma, log_width):
    sigma = 10**log_sigma
    assert_agrees(noise, distance * sigma, sigma, 0.0, sigma * 10**log_width)


@pytest.mark.parametrize("noise", SURVIVAL)
def test_absurd_scores_stay_finite_and_point_home(noise):
    scores = np.array([-1e6, -1e3, 1e3, 1e6])
    loss, slope, bend = interval_loss(scores, 1.0, np.zeros(4), np.ones(4), noise)
    assert np.isfinite([loss, slope, bend]).all()
    assert (np.sign(slope) == np.sign(scores)).all()


def test_an_unbounded_label_costs_nothing():
    assert not np.any(interval_loss(np.array([3.0]), 1.0, np.array([-inf]), np.array([inf])))
