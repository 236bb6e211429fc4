"""Standard errors under weights and groups, against the textbook formula for least squares."""

import numpy as np
import pytest

import weaklabel as wl


@pytest.mark.parametrize("design", ["weight", "group", "both"])
def test_errors_match_the_sandwich_of_weighted_least_squares(design):
    rng = np.random.default_rng(0)
    group = np.arange(400) if design == "weight" else np.arange(400) // 8
    x = rng.normal(size=400) + rng.normal(size=400)[group]
    y = 2 * x + rng.normal(size=400) + rng.normal(size=400)[group]
    w = np.ones(400) if design == "group" else rng.choice([1.0, 9.0], 400)
    given = {"weight": w} if design == "weight" else {"group": group, "weight": w}
    found = wl.train(x[:, None], target=y, params={"alpha": 0}, **given).coefficients

    A = np.c_[np.ones(400), x]
    bread = np.linalg.inv(A.T * w @ A)
    scores = A * (w * (y - A @ bread @ (A.T * w @ y)))[:, None]
    sums = np.array([np.bincount(group, each) for each in scores.T]).T
    expected = np.sqrt(np.diag(bread @ sums.T @ sums @ bread) * len(sums) / (len(sums) - 1))
    assert found["std_error"][:2].to_numpy() == pytest.approx(expected, rel=1e-3)


def test_a_count_is_the_same_as_that_many_rows():
    table = {"x": [0, 0, 0, 1, 1, 1], "lo": [0, 2, 4] * 2, "hi": [2, 4, np.inf] * 2}
    counts, options = (
        [50, 30, 10, 15, 40, 45],
        {"lower": "lo", "upper": "hi", "params": {"alpha": 0}},
    )
    written = wl.train({k: np.repeat(v, counts) for k, v in table.items()}, **options)
    counted = wl.train(table, count=1000 * np.array(counts), **options)
    assert len(counted.estimates) == 6
    expected = written.coefficients.to_numpy() / [1, 1000**0.5]
    np.testing.assert_allclose(counted.coefficients, expected, rtol=1e-3)
