"""The learnt warp of the latent scale."""

import numpy as np
import pytest

import weaklabel as wl
from weaklabel.calibration.warp import Warp

QUICK = {"models": ["linear"], "trials": 1, "jobs": 1}


@pytest.mark.parametrize("noise", ["normal", "logistic"])
def test_its_gradient_matches_finite_differences(noise):
    rng = np.random.default_rng(0)
    z, kind = rng.normal(size=200), rng.integers(4, size=200)
    lower, upper = z - np.array([0, 0.3, np.inf, 0])[kind], z + np.array([0, 0.2, 0, np.inf])[kind]

    def loss(u, sigma, lower, upper):
        return wl.interval_loss(u, sigma, lower, upper, noise)

    weights = rng.uniform(0.5, 2, 200)
    term = wl.LabelTerm(np.ones(200, bool), loss, weights=weights, lower=lower, upper=upper)
    warp = Warp(wl.Objective((term,), 200), term)
    location, sigma = z + rng.normal(0, 0.5, 200), rng.uniform(0.4, 0.8, 200)
    logs = rng.normal(0, 0.3, warp.segments.count)

    def total(logs):
        return warp.moved(logs).evaluate(location, sigma).loss + warp.jacobian(logs)

    expected = [(total(logs + h) - total(logs - h)) / 2e-6 for h in 1e-6 * np.eye(len(logs))]
    assert warp.gradient(logs, location, sigma) == pytest.approx(expected, abs=2e-3)


def two_humps(z):
    return 20 + z + 4 * np.tanh(2 * z)


def test_it_finds_a_target_with_two_humps():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(2000, 1))
    y = two_humps(x[:, 0] + 0.5 * rng.normal(size=2000))
    new, levels = np.array([[-1.0], [-0.3], [0.3], [1.0]]), [0.1, 0.5, 0.9]
    truth = two_humps(new + 0.5 * np.array([-1.2816, 0, 1.2816]))

    def error(**options):
        found = wl.autotune(x, target=y, **options, **QUICK).predict_quantiles(new, levels)
        return np.abs(found - truth).mean()

    assert error() < 0.3
    assert error() < error(transform="identity") / 2  # a given transform is left as it is
