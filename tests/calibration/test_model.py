"""The calibration's likelihood and its evidence, against finite differences and closed forms."""

import numpy as np
import pytest

import weaklabel as wl
from weaklabel.calibration.evidence import posterior
from weaklabel.calibration.model import Model
from weaklabel.calibration.spread import Conditions


@pytest.mark.parametrize("noise", ["normal", "logistic", "extreme"])
def test_its_gradient_matches_finite_differences(simulate, noise):
    data, rng = simulate(150), np.random.default_rng(0)
    exact = rng.random(150) < 0.4
    lower, upper = (np.where(exact, data.y, side) for side in (data.lower, data.upper))
    labels = {"lower": lower, "upper": upper, "pairs": data.pairs, "weight": rng.uniform(1, 3, 150)}
    fitted = wl.autotune(data.X, **labels, models=["linear"], trials=1, jobs=1)
    problem, scores = fitted.training.problem, fitted.training.scores
    rows, link = (
        Conditions(problem.X, rng.random(150) < 0.3, rng.random(150)),
        problem.scale.link(0.5, noise),
    )
    model = Model(problem, np.arange(150), scores, rows, link, 0.7)
    x = rng.normal(0, 0.1, sum(model.sizes))
    expected = [(model.loss(x + h) - model.loss(x - h)) / 2e-6 for h in 1e-6 * np.eye(len(x))]
    assert model.slopes(x)[0] == pytest.approx(expected, rel=1e-3, abs=0.01)


@pytest.mark.parametrize("spread", [0.0, 1.0])
def test_a_pool_shrinks_by_the_evidence(spread):
    """Each of 200 effects is seen with an s.e. of a half, as in the James–Stein setting."""
    rng = np.random.default_rng(1)
    seen = rng.normal(0, spread, 200) + rng.normal(0, 0.5, 200)

    class Normal:
        def loss(self, x):
            return 2 * np.sum((x - seen) ** 2)

        def slopes(self, x):
            return 4 * (x - seen), 4 * np.eye(200)

    found = posterior(Normal(), np.zeros(200), np.full(200, 0.07), np.zeros(200, int))[0]
    assert found @ seen / (seen @ seen) == pytest.approx(spread**2 / (spread**2 + 0.25), abs=0.1)
