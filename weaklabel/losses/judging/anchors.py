"""Sets what judgements say of the rows beside the labels that have units."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import logsumexp

from weaklabel.base.types import Floats
from weaklabel.losses.objective import Objective

_MOST_ROWS = 2000
#: Cells of an even prior on the correlation of the target with what the judges see. They are
#: finer near 1, where many comparisons tell small biases apart.
_CORRELATIONS = np.sin(np.linspace(0, np.pi / 2, 11))


@dataclass(frozen=True)
class Line:
    """The map z = level + slope·x, with their `covariance` and the labels' `surprise`."""

    level: float
    slope: float
    covariance: Floats
    surprise: float

    def doubt(self, x: Floats) -> Floats:
        """The variance of the line's height at these points."""
        (level, both), (_, slope) = self.covariance
        return np.asarray(level + 2 * both * x + slope * x**2)


def anchor_line(anchors: Objective, mean: Floats, variance: Floats) -> Line:
    """The line that takes normal beliefs about the rows to the anchors, by Laplace's method.

    Its level and log slope have standard normal priors, as latent values have a spread of about 1.
    """
    rows, anchors = anchors.thin(_MOST_ROWS, np.random.default_rng(0))
    mean, sd = mean[rows], np.sqrt(variance[rows])

    def loss(x: Floats) -> float:
        slope = np.exp(x[1])
        return float(anchors.evaluate(x[0] + slope * mean, slope * sd).loss + x @ x / 2)

    best = minimize(loss, np.zeros(2), method="L-BFGS-B", bounds=[(-6, 6), (-4, 4)], tol=1e-7)
    steps = 1e-3 * np.eye(2)
    bends = [
        [sum(i * j * loss(best.x + i * a + j * b) for i in (1, -1) for j in (1, -1)) for a in steps]
        for b in steps
    ]
    sizes, axes = np.linalg.eigh(np.array(bends) / 4e-6)
    sizes, slope = np.maximum(sizes, 1), float(np.exp(best.x[1]))
    axes = axes * [[1], [slope]]
    return Line(best.x[0], slope, axes / sizes @ axes.T, best.fun + np.log(sizes).sum() / 2)


def shared_bias(
    anchors: Objective, prior: Floats, mean: Floats, variance: Floats, evidence: float
) -> float:
    """The variance of the row noise that judges see, over that of the target's own.

    It is above 1 where all the judges are wrong about a row in the same way. They then see its
    value plus an error that no number of comparisons averages away, and only anchors reveal it.

    Parameters
    ----------
    prior, mean, variance : each row as the judges see it, given its features and then their
        judgements too, in s.d.s of the noise that they see.
    evidence : the nats that a bias must gain over none. At 0, the two are averaged.
    """

    def surprise(share: float) -> float:
        total = np.var(prior) + share
        centre = (prior - prior.mean() + share * (mean - prior)) / np.sqrt(total)
        return anchor_line(anchors, centre, share * (1 - share + share * variance) / total).surprise

    shares = ((_CORRELATIONS[1:] + _CORRELATIONS[:-1]) / 2) ** 2
    logs = np.log(np.diff(_CORRELATIONS)) - [surprise(share) for share in shares]
    logs, shares = np.append(logs, -surprise(1.0)), np.append(shares, 1)  # even odds of no bias
    if evidence and logsumexp(logs[:-1]) < logs[-1] + evidence:
        return 1.0
    return float(1 / (np.exp(logs - logsumexp(logs)) @ shares))
