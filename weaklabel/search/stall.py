"""Tells when further trials have stopped improving what the rule selects."""

from collections.abc import Sequence

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.contracts.rule import Rule
from weaklabel.contracts.trial import Result
from weaklabel.losses.newton import fit_line
from weaklabel.search.heldout import HeldOut, contenders

#: If one draw in seven helped, this many would find one 19 times in 20.
ROUND = 20
#: A gain in log-likelihood per label that is worth 0.1% of RMSE, were the labels exact.
_NEGLIGIBLE = 1e-3
#: The standard error comes from this many runs of each label type's labels.
_RUNS = 100


class Stall:
    """Judges a search in rounds, each as long as all before it and at least `ROUND` trials.

    A round must lower the selection's loss by more than the standard error of that gain. The loss
    is taken on rows that the selection did not see, or more trials would always seem to help.
    """

    def __init__(self, heldout: HeldOut, rule: Rule) -> None:
        self._heldout, self._rule = heldout, rule
        self._losses: Floats | None = None
        self._due, self.reached = 0, False

    def update(self, results: Sequence[Result], spent: int) -> None:
        """Look at the `results`, of which this run gave `spent`. The first call opens a round."""
        if self.reached or spent < self._due or not (finished := contenders(results)):
            return
        self._due = spent + max(spent, ROUND)
        losses, weight = self._honest_losses(finished)
        if self._losses is not None:
            gains = self._losses - losses
            error = np.sqrt(len(gains)) * gains.std() if weight else 0.0
            self.reached = bool(gains.sum() <= max(error, _NEGLIGIBLE * weight))
        self._losses = losses

    def _honest_losses(self, finished: Sequence[Result]) -> tuple[Floats, float]:
        """The loss on each run of labels, and the labels' total weight."""
        candidates = self._heldout.candidates(finished)
        scores = self._heldout.honest_scores(self._rule, candidates)
        rows = np.flatnonzero(np.isfinite(scores))
        objective = candidates.objective.take(rows)
        if not objective.count:
            return np.empty(0), 0.0
        line = fit_line(scores[rows], objective)
        sigma = np.full(len(rows), line.sigma)
        runs = [term.losses(line.scores, sigma, _RUNS) for term in objective.terms if term.count]
        return np.concatenate(runs), objective.weight
