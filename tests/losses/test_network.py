"""With normal labels EP is exact, so the network must agree with the dense formulas."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import multivariate_normal

from weaklabel.losses.judging import network


def settled(ends, size):
    rng, count = np.random.default_rng(0), len(ends)
    parts = np.tile([1.0, -1.0], count), ends.ravel(), np.arange(0, 2 * count + 1, 2)
    design, seen = sparse.csr_array(parts, shape=(count, size)), rng.normal(size=count)

    def loss(centre, spread):
        total, miss = spread + 0.5, centre - seen
        return (miss**2 / total + np.log(2 * np.pi * total)) / 2, miss / total, 1 / total

    found = network.Network(design, np.ones(count))
    found.start(np.zeros(size), np.ones(size))
    for _ in range(30):
        found.sweep(loss)
    return found, design.toarray(), seen, loss


@pytest.mark.parametrize(("dense", "tolerance"), [(100, 1e-4), (0, 0.5)])
def test_means_and_variances(monkeypatch, dense, tolerance):
    monkeypatch.setattr(network, "_DENSE_ROWS", dense)
    first = np.arange(120) % 40
    found, D, seen, _ = settled(
        np.column_stack([first, (first + 1 + np.arange(120) // 40) % 40]), 40
    )
    covariance = np.linalg.inv(np.eye(40) + 2 * D.T @ D)
    assert found.mean == pytest.approx(covariance @ D.T @ seen * 2, abs=0.01)
    variance, draws = found.sample(2000, np.random.default_rng(1))
    assert variance == pytest.approx(np.diag(covariance), rel=tolerance)
    assert (D @ draws).var() == pytest.approx(np.diag(D @ covariance @ D.T).mean(), rel=0.1)


def test_the_marginal_likelihood_of_a_chain():
    found, D, seen, loss = settled(np.column_stack([np.arange(9), np.arange(1, 10)]), 10)
    exact = multivariate_normal(cov=D @ D.T + 0.5 * np.eye(9)).logpdf(seen)
    assert found.surprise(loss) == pytest.approx(-exact, abs=1e-3)
