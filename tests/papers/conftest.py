"""Small synthetic problems for the papers' methods."""

import numpy as np
import pytest


@pytest.fixture(scope="session")
def compare():
    """A function from targets to that many random (winner, loser) pairs."""

    def draw(y, count, seed=0):
        rng = np.random.default_rng(seed)
        first = rng.integers(len(y), size=count)
        pairs = np.column_stack([first, (first + rng.integers(1, len(y), count)) % len(y)])
        return np.where((y[pairs[:, 0]] > y[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1])

    return draw


@pytest.fixture(scope="session")
def ranked(compare):
    """Features, a target of s.d. about 10, and its labels: pairs and five quantiles."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = 100 + 8 * X[:, 0] - 5 * X[:, 1] + 2 * rng.normal(size=200)
    quantiles = {level: np.quantile(y, level) for level in (0.1, 0.25, 0.5, 0.75, 0.9)}
    return X, y, {"pairs": compare(y, 600), "quantiles": quantiles}
