"""Early stopping on held-out labels, for trees and networks."""

import numpy as np

from weaklabel import Floats, Objective


class Stopper:
    """Follows the held-out loss, and remembers the step at which it was least.

    The loss is taken at the best of a few noise scales, a share `swing` apart. At a fixed one,
    scores that are well ordered but a little too confident would stop the training early. A gain
    must pass `least` for each unit of the labels' weight.
    """

    def __init__(self, objective: Objective, swing: float, least: float) -> None:
        self.objective, self.sigma = objective, objective.sigma
        self.factors, self.least = np.array([1 - swing, 1, 1 + swing]), least * objective.weight
        self.loss, self.best = np.inf, 0

    def improves(self, scores: Floats, step: int) -> bool:
        """Whether these held-out scores are the best so far."""
        tried = self.sigma * self.factors
        loss, self.sigma = min((self.objective.evaluate(scores, s).loss, s) for s in tried)
        if not self.best or loss < self.loss - self.least:
            self.loss, self.best = loss, step
        return self.best == step
