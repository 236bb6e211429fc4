"""Transforms and predictive distributions against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from weaklabel import Forecast, Link
from weaklabel.distributions.transforms import Curve, Power

LEVELS = [0.001, 0.05, 0.5, 0.95, 0.999]
LOCATION, SCALE = np.array([-1.0, 0.3, 2.0]), np.array([0.2, 0.4, 0.3])
LOG = Power(0.0, signed=False)
DISTRIBUTIONS = {
    "normal": (Link(), stats.norm(LOCATION, SCALE)),
    "logistic": (Link(noise="logistic"), stats.logistic(LOCATION, SCALE)),
    "extreme": (Link(noise="extreme"), stats.gumbel_l(LOCATION, SCALE)),
    "log-normal": (Link(LOG), stats.lognorm(SCALE, scale=np.exp(LOCATION))),
    "weibull": (Link(LOG, "extreme"), stats.weibull_min(1 / SCALE, scale=np.exp(LOCATION))),
}


@pytest.mark.parametrize("power", [0.0, 0.3, 0.5, 1.5, 2.0])
def test_powers_are_box_cox_and_yeo_johnson(power):
    y = np.linspace(-4.1, 6, 9)
    np.testing.assert_allclose(Power(power).forward(y), stats.yeojohnson(y, power))
    positive = Power(power, signed=False).forward(y + 5)
    np.testing.assert_allclose(positive, stats.boxcox(y + 5, power))


@given(st.integers(0, 20), st.booleans(), st.floats(0.01, 50), st.floats(-6, 6))
def test_a_power_inverts_and_knows_its_slope(tenths, signed, x, log_unit):
    unit = 10**log_unit
    transform = Power(tenths / 10, 2 * unit, unit, signed, centre=0.4, spread=1.7)
    y = unit * (2 + np.array([x, -x] if signed else [x]))
    np.testing.assert_allclose(transform.inverse(transform.forward(y)), y, atol=1e-9 * unit)
    h = 1e-6 * unit
    slope = (transform.forward(y + h) - transform.forward(y - h)) / (2 * h)
    np.testing.assert_allclose(np.exp(transform.log_slope(y)), slope, rtol=1e-4)


def test_a_curve_with_a_flat_run_still_rises_and_inverts():
    curve = Curve.through(np.arange(5.0), np.array([1.0, 2.0, 2.0, 2.0, 5.0]))
    latent = np.linspace(-2, 6, 33)
    assert (np.diff(curve.inverse(latent)) > 0).all()
    error = np.abs(curve.forward(curve.inverse(latent)) - latent)
    flat = (latent >= 1) & (latent <= 3)  # here neighbouring values differ in their last digits
    assert error[~flat].max() < 1e-9
    assert error[flat].max() < 0.1


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_moments_quantiles_and_probabilities(name):
    link, known = DISTRIBUTIONS[name]
    forecast = Forecast(LOCATION, SCALE, link)
    np.testing.assert_allclose(forecast.mean(), known.mean(), rtol=1e-4)
    np.testing.assert_allclose(forecast.variance(), known.var(), rtol=1e-3)
    np.testing.assert_allclose(forecast.quantiles(LEVELS).T, [known.ppf(p) for p in LEVELS])
    np.testing.assert_allclose(forecast.cdf(known.ppf(0.3)), 0.3)


@pytest.mark.parametrize("bounds", [(-1, 2), (1, np.inf), (-np.inf, -3), (8, 9), (-30, -29)])
def test_a_row_inside_its_own_bracket_is_a_truncated_normal(bounds):
    within = tuple(np.array([side], float) for side in bounds)
    forecast, known = Forecast(np.zeros(1), np.ones(1), Link(), within), stats.truncnorm(*bounds)
    np.testing.assert_allclose(forecast.quantiles(LEVELS)[0], known.ppf(LEVELS), rtol=1e-6)
    assert forecast.mean()[0] == pytest.approx(known.mean(), abs=1e-3)


def test_mass_beyond_a_bound_sits_on_it():
    forecast = Forecast(LOCATION, np.ones(3), Link(bounds=(0, np.inf)))
    tobit = LOCATION * stats.norm.cdf(LOCATION) + stats.norm.pdf(LOCATION)
    np.testing.assert_allclose(forecast.mean(), tobit, atol=3e-3)
    assert forecast.quantiles(LEVELS).min() == 0
