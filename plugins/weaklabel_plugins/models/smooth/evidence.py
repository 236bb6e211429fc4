"""Ridge fits whose penalties are learnt from the marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from weaklabel import Context, Floats, Ints, Matrix, Objective, Solution, newton_fit
from weaklabel_plugins.models.smooth.kernels import whitening

#: With this many rows, the first fold's penalties serve the others: too few numbers to leak.
SHARING_ROWS = 1500
_INTERCEPT_PENALTY = 1e-3


@dataclass(frozen=True)
class Prior:
    """Normal priors on a basis's coefficients, after its first column, the intercept.

    Columns of one group share a variance. Groups of one pool are drawn towards a common variance,
    so each feature gets its own smoothness without the few labels of a small table overfitting it.

    Attributes
    ----------
    groups : each column's group, numbered from 0.
    pools : each group's pool, numbered from 0.
    variances : each pool's first guess.
    shrink : a factor on the penalties that the evidence suggests.
    """

    groups: Ints
    pools: Ints
    variances: Floats
    shrink: float = 1.0

    @classmethod
    def single(cls, columns: int, variance: float, shrink: float = 1.0) -> Prior:
        return cls(np.zeros(columns, int), np.zeros(1, int), np.array([variance]), shrink)

    def __add__(self, other: Prior) -> Prior:
        return Prior(
            np.append(self.groups, other.groups + len(self.pools)),
            np.append(self.pools, other.pools + len(self.variances)),
            np.append(self.variances, other.variances),
            self.shrink,
        )

    def penalty(self, by_group: Floats) -> Floats:
        return np.append(_INTERCEPT_PENALTY, by_group[self.groups])

    def retune(self, gram: Floats, target: Floats, penalty: Floats) -> tuple[Floats, float]:
        """`update`, for Newton's quadratic model."""
        for _ in range(1 if len(gram) > 300 else 2):
            root = whitening(gram + np.diag(penalty), 1e-11)
            penalty, freedom = self.update(root @ (target @ root), np.vecdot(root, root), penalty)
        return penalty, freedom

    def update(self, coef: Floats, variances: Floats, penalty: Floats) -> tuple[Floats, float]:
        """MacKay's update: a group's variance is its coefficients' square sum over their freedom.

        Returns the new penalties, and the degrees of freedom that the fit used.
        """
        count, pools = len(self.pools), len(self.variances)
        freedom = np.bincount(self.groups, (1 - penalty * variances)[1:], count).clip(0)
        squares = np.bincount(self.groups, coef[1:] ** 2, count)
        own = (squares + 0.01 * self.variances[self.pools]) / (freedom + 0.01)
        # A pool's variance is a geometric mean, so one strong feature does not loosen the rest.
        trust = np.minimum(freedom, 2)
        logs = np.bincount(self.pools, trust * np.log(own), pools) + 0.2 * np.log(self.variances)
        common = np.exp(logs / (np.bincount(self.pools, trust, pools) + 0.2))
        variance = (squares + common[self.pools]) / (freedom + 1)
        return self.penalty(self.shrink / variance), float(freedom.sum()) + 1


def fit_with_evidence(
    basis: Matrix, objective: Objective, prior: Prior, context: Context, key: str = "evidence"
) -> Solution:
    """Fit the coefficients, the penalties and σ. The first column of `basis` is the intercept."""
    by_group, sigma, coef = context.memo.get(key, ([], objective.sigma, []))
    known = len(by_group) == len(prior.pools)
    penalty = prior.penalty(np.asarray(by_group) if known else 1 / prior.variances[prior.pools])
    tuned = not known or objective.size < SHARING_ROWS
    fit = newton_fit(
        basis,
        replace(objective, sigma=sigma),
        penalty,
        start=None if tuned or len(coef) != len(penalty) else coef,
        learn_sigma=tuned,
        retune=prior.retune if tuned else None,
        tolerance=0.03,
        deadline=context.deadline,
    )
    if not known:
        by_group = np.ones(len(prior.pools))
        by_group[prior.groups] = fit.penalty[1:]
        context.memo[key] = by_group, fit.sigma, fit.coef
    return fit
