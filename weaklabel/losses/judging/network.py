"""Expectation propagation over rows that many labels tie together, such as compared items.

Each label stands in as a Gaussian on its own sum, so the posterior is one sparse Gaussian. Its
means are solved for jointly, which takes a few sweeps however dense or chain-like the graph.
Belief propagation gives the variances that the sweeps need, and `sample` the exact ones.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from weaklabel.base.types import Floats, Matrix
from weaklabel.losses.ep import ep_site
from weaklabel.losses.label_term import Loss

#: Up to this many rows, the covariance is worked out whole.
_DENSE_ROWS = 1500
_SOLVES, _CG_STEPS = 32, 200


class Network:
    """The joint posterior of the rows' latent values.

    Parameters
    ----------
    design, weights : each label's sum, and how many times it was observed.

    Attributes
    ----------
    mean, variance : each row's posterior. The variance is too low where the graph has short loops.
    centre, spread : the mean and variance of each label's sum, given all the other labels.
    """

    def __init__(self, design: Matrix, weights: Floats) -> None:
        self.design, self.weights = design, weights
        self._label = np.repeat(np.arange(len(weights)), np.diff(design.indptr))
        self._row, self._square = design.indices.astype(np.intp), design.data**2
        self._times = weights[self._label]
        self._sites, self._sent = np.zeros((2, len(weights))), np.zeros(len(self._row))
        self._moved = np.zeros(design.shape[1])
        self.involved = np.bincount(self._row, self._times, design.shape[1]) > 0

    def start(self, mean: Floats, variance: Floats, stretch: float = 1.0) -> None:
        """Set the priors. What was learnt is kept, on a scale that is `stretch` times as wide."""
        self._prior, self._doubt = mean, variance
        self._sites /= np.array([[stretch**2], [stretch]])
        self._sent /= stretch**2
        self._moved *= stretch
        self._update()

    def sweep(self, loss: Loss) -> float:
        """Match every label once, and return how far the means moved, in their own s.d.s.

        `loss(centre, spread)` is each label's predictive loss, with its two derivatives.
        """
        _, slope, bend = loss(self.centre, self.spread)
        matched = np.array(ep_site(self.centre, self.spread, slope, bend, 1e-3))
        # Labels that say much beside the others overshoot when all move at once.
        self._sites += (1 - 0.4 * np.minimum(bend * self.spread, 1)) * (matched - self._sites)
        precision = self._sites[0][self._label]
        rest = self.spread[self._label] - self._square * self._cavity
        self._sent = self._square * precision / (1 + precision * rest)
        before = self.mean
        self._update()
        return float(np.sqrt(np.mean(((self.mean - before) ** 2 / self.variance)[self.involved])))

    def settle(self, loss: Loss) -> None:
        """Sweep until the means stop moving."""
        for _ in range(self.patience):
            if self.sweep(loss) < 0.01:
                break

    @property
    def patience(self) -> int:
        """The most sweeps worth making."""
        return int(np.clip(1e7 / len(self.weights), 10, 40))

    def surprise(self, loss: Loss) -> float:
        """−log P(all the labels), by the Bethe approximation. Weights must be whole numbers."""
        own, slope, _ = loss(self.centre, self.spread)
        labels = self.weights @ (own - self.spread * slope**2 / 2)
        rows = np.sum(self._moved**2 / self._doubt + np.log(self._doubt / self.variance))
        shared = self._times @ np.log(self._cavity / self.variance[self._row])
        return float(labels + (rows - shared) / 2)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Each row's variance, and joint draws (rows, count) of its distance from its mean."""
        rows = np.flatnonzero(self.involved)
        root = sparse.diags_array(np.sqrt(self.weights * self._sites[0])) @ self.design[:, rows]
        precision = sparse.csr_array(root.T @ root + sparse.diags_array(1 / self._doubt[rows]))
        variance, diagonal = self._doubt.copy(), precision.diagonal()
        draws = rng.standard_normal((len(variance), count))
        own, draws = draws[rows], draws * np.sqrt(variance)[:, None]
        if len(rows) <= _DENSE_ROWS:
            factor = linalg.lapack.dtrtri(linalg.cholesky(precision.toarray()))[0]
            variance[rows], draws[rows] = np.sum(factor**2, axis=1), factor @ own
            return variance, draws
        # A solve for a right side with the precision as its covariance is a draw. Given the other
        # rows, a row's variance is known, so only that of its conditional mean is sampled.
        solves = min(count, _SOLVES)
        pushes = np.column_stack(
            [root.T @ rng.standard_normal(root.shape[0]) for _ in own.T[:solves]]
        )
        pushes += own[:, :solves] / np.sqrt(self._doubt[rows])[:, None]
        solved = _conjugate_gradients(precision.__matmul__, diagonal[:, None], pushes, 0 * pushes)
        shared = solved - pushes / diagonal[:, None]
        variance[rows] = 1 / diagonal + np.mean(shared**2, axis=1)
        # Further draws mix those at random, which keeps their covariance.
        mixing = rng.standard_normal((solves, count - solves)) / np.sqrt(solves)
        draws[rows] = np.hstack([solved, solved @ mixing])
        return variance, draws

    def _update(self) -> None:
        design, size, once = self.design, len(self._prior), np.minimum(self.weights, 1)
        total = 1 / self._doubt + np.bincount(self._row, self._times * self._sent, size)
        apart = total[self._row] - np.minimum(self._times, 1) * self._sent
        self.variance, self._cavity = 1 / total, 1 / apart
        self.spread = np.add.reduceat(self._square * self._cavity, design.indptr[:-1])
        (precision, shift), turned = self.weights * self._sites, design.T
        diagonal = np.bincount(self._row, self._square * precision[self._label], size)
        self._moved = _conjugate_gradients(
            lambda x: x / self._doubt + turned @ (precision * (design @ x)),
            diagonal + 1 / self._doubt,
            turned @ (shift - precision * (design @ self._prior)),
            self._moved,
        )
        self.mean = self._prior + self._moved
        sums = design @ self.mean
        self.centre = sums + once * self.spread * (self._sites[0] * sums - self._sites[1])


def _conjugate_gradients(
    times: Callable[[Floats], Floats], diagonal: Floats, right: Floats, x: Floats
) -> Floats:
    """Solve for one right side, or for each column at once, to a small share of an s.d."""
    residual = right - times(x)
    direction = residual / diagonal
    size = np.sum(residual * direction, axis=0)
    for _ in range(_CG_STEPS):
        if np.max(size) < 1e-6 * len(x):
            break
        image = times(direction)
        step = size / np.maximum(np.sum(direction * image, axis=0), 1e-300)
        x, residual = x + step * direction, residual - step * image
        scaled = residual / diagonal
        before, size = size, np.sum(residual * scaled, axis=0)
        direction = scaled + size / np.maximum(before, 1e-300) * direction
    return x
