"""The objective's derivatives against finite differences, and how it splits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from weaklabel.dataset.reading import read_dataset
from weaklabel.losses.newton import gram
from weaklabel.registry.manager import Registry

ROWS = 12
NOISES = ["normal", "logistic", "extreme"]
_rng = np.random.default_rng(0)
Y = _rng.uniform(1, 9, ROWS)
KIND = np.arange(ROWS) % 5  # exact, bracket, at least, at most, unlabelled
INTERVALS = {
    "lower": np.where(KIND <= 2, Y, -np.inf),
    "upper": np.select([KIND == 0, np.isin(KIND, (1, 3))], [Y, Y + 1], np.inf),
}
LEFT = _rng.integers(ROWS, size=30)
PAIRS = pd.DataFrame(
    {
        "left": LEFT,
        "right": (LEFT + _rng.integers(1, ROWS, 30)) % ROWS,
        "result": _rng.choice(["left", "right", "tie"], 30),
        "weight": _rng.integers(1, 4, 30),
    }
)
LABELS = {
    "intervals": INTERVALS,
    "pairs": {"pairs": PAIRS, "quantiles": {0.25: 3, 0.75: 7}},
    "weighted mix": {**INTERVALS, "pairs": PAIRS, "weight": _rng.uniform(0.2, 3, ROWS)},
}
SCORES = _rng.normal(size=ROWS)


def objective_of(labels, noise="normal", power=0.5):
    problem = read_dataset(np.eye(ROWS), Registry(), labels).problem(0)
    return problem.objective(problem.scale.link(power, noise), 0.8)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("sigma", [0.8, np.linspace(0.5, 2, ROWS)], ids=["shared", "per row"])
def test_gradient_and_whole_hessian(labels, noise, sigma):
    objective, h = objective_of(LABELS[labels], noise), 1e-5
    for scores in (SCORES, SCORES * (2 if noise == "extreme" else 20)):
        at = objective.evaluate(scores, sigma)
        above, below = (
            [objective.evaluate(scores + step, sigma) for step in side * h * np.eye(ROWS)]
            for side in (1, -1)
        )
        sides = list(zip(above, below, strict=True))
        gradient = [(a.loss - b.loss) / (2 * h) for a, b in sides]
        hessian = np.array([(a.gradient - b.gradient) / (2 * h) for a, b in sides])
        np.testing.assert_allclose(at.gradient, gradient, rtol=1e-5, atol=1e-5)
        np.testing.assert_allclose(at.hessian().toarray(), hessian, rtol=1e-5, atol=1e-5)
        np.testing.assert_allclose(at.curvature, np.diag(hessian), rtol=1e-5, atol=1e-5)
        for columns in (2, 6):
            basis = np.random.default_rng(0).normal(size=(ROWS, columns))
            expected = basis.T @ hessian @ basis
            np.testing.assert_allclose(gram(basis, at), expected, rtol=1e-4, atol=1e-3)
            # Many labels a row take another route.
            np.testing.assert_allclose(gram(basis, at + at) / 2, expected, rtol=1e-4, atol=1e-3)


def test_pairs_are_probit_and_a_tie_is_half_a_win_each_way():
    gap = (SCORES[PAIRS["left"]] - SCORES[PAIRS["right"]]) / (np.sqrt(2) * 0.8)
    won = PAIRS["result"].map({"left": 1, "tie": 0.5, "right": 0})
    each = won * stats.norm.logcdf(gap) + (1 - won) * stats.norm.logcdf(-gap)
    loss = objective_of(LABELS["pairs"]).evaluate(SCORES).loss
    assert loss == pytest.approx(-PAIRS["weight"] @ each)


def test_exact_values_carry_the_transforms_jacobian():
    objective = objective_of({"target": Y}, power=0.0)
    transform = objective.link.transform
    density = stats.lognorm(0.8 * transform.spread, scale=transform.inverse(SCORES))
    assert objective.evaluate(SCORES).loss == pytest.approx(-density.logpdf(Y).sum())


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_mini_batches_add_up(labels, size):
    objective, loss, gradient = objective_of(LABELS[labels]), 0.0, np.zeros(ROWS)
    for rows, batch in objective.batches(size, np.random.default_rng(1)):
        at = batch.evaluate(SCORES[rows])
        loss += at.loss
        np.add.at(gradient, rows, at.gradient)
    assert loss == pytest.approx(objective.evaluate(SCORES).loss)
    np.testing.assert_allclose(gradient, objective.evaluate(SCORES).gradient, atol=1e-10)


def test_a_fold_keeps_only_the_pairs_with_both_rows_inside():
    rows = np.array([9, 2, 5, 0, 7, 11, 3])
    inside = PAIRS[PAIRS["left"].isin(rows) & PAIRS["right"].isin(rows)]
    fold = objective_of(LABELS["pairs"]).take(rows).evaluate(SCORES[rows])
    wanted = objective_of(LABELS["pairs"] | {"pairs": inside}).evaluate(SCORES)
    assert fold.loss == pytest.approx(wanted.loss)
    np.testing.assert_allclose(fold.gradient, wanted.gradient[rows])


def test_a_fold_of_intervals_follows_its_rows():
    objective, rows = objective_of(INTERVALS), np.array([9, 2, 5, 0, 7])
    found = objective.take(rows).evaluate(SCORES[rows]).gradient
    np.testing.assert_allclose(found, objective.evaluate(SCORES).gradient[rows])
