"""How a row's noise depends on its features, on whether its subject is new, and on the horizon."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from weaklabel.base.types import Bools, Floats, Ints, Matrix
from weaklabel.contracts.problem import Problem

#: The most columns that log σ is linear in, and the most for which it is also quadratic.
_LINEAR, _QUADRATIC = 100, 30
#: Features are held within this many s.d.s, so that a wild value cannot set a band's width.
_REACH = 2.5
#: A level with fewer rows than this cannot show a noise of its own.
_LEAST_ROWS = 20
_BLOCK = 4096
#: How sharply log σ levels off under its ceiling.
SHARPNESS = 4.0


def levelled(log_sigma: Floats, ceiling: float) -> Floats:
    """A smooth minimum. A quadratic that suits most rows can run away on a few."""
    return np.asarray(log_sigma - np.logaddexp(0, SHARPNESS * (log_sigma - ceiling)) / SHARPNESS)


class Conditions(NamedTuple):
    """What is known of some rows, besides their scores.

    Attributes
    ----------
    X : the encoded features.
    newcomer : whether the model saw no row of the same subject; None if there are no subjects.
    horizon : the time since the model's last row, in validation blocks; None with no order.
    """

    X: Matrix
    newcomer: Bools | None = None
    horizon: Floats | None = None

    @classmethod
    def held_out(cls, problem: Problem) -> Conditions:
        """The training rows, as each was to the fold that scored it."""
        return cls(problem.X, problem.folds.newcomers(), problem.folds.horizons())

    def take(self, rows: Ints | slice) -> Conditions:
        """Some of the rows."""
        return Conditions(*(None if each is None else each[rows] for each in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Spread:
    """Terms in log σ, and the pull on a newcomer's location.

    Attributes
    ----------
    columns, curved : the features that enter, and the positions among them that enter squared too.
    centre, coef : each term's mean and coefficient. The last two: a newcomer's, and the horizon's.
    pull : a newcomer's location moves by `pull[0] + pull[1]`·location.
    ceiling : the most that the score and the features may make log σ.
    """

    columns: Ints
    curved: Ints
    centre: Floats
    coef: Floats
    pull: Floats
    ceiling: float = np.inf

    @classmethod
    def over(cls, rows: Conditions, scores: Floats) -> Spread:
        """The terms for these rows, with no effect yet."""
        X = rows.X
        if sparse.issparse(X):
            merit = np.asarray((X != 0).sum(axis=0), float)
        else:
            merit = np.abs((scores - scores.mean()) @ X)
        used = np.flatnonzero((X != 0).sum(axis=0) >= _LEAST_ROWS)
        columns = np.sort(used[np.argsort(-merit[used], kind="stable")[:_LINEAR]])
        values = _values(X[:500], columns)
        curved = np.flatnonzero(
            np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0) > 2
        )
        curved = curved[: _QUADRATIC * (len(curved) <= _QUADRATIC)]
        blank = np.zeros(len(columns) + len(curved) + 2)
        spread = cls(columns, curved, blank, blank, np.zeros(2))
        return replace(spread, centre=spread.terms(rows).mean(axis=0))

    def terms(self, rows: Conditions) -> Floats:
        """An array (rows, terms)."""
        values, size = _values(rows.X, self.columns), rows.X.shape[0]
        new = np.full(size, self.centre[-2]) if rows.newcomer is None else rows.newcomer
        # The s.d. of a random walk grows as the root of the horizon: a coefficient of a half.
        far = np.full(size, self.centre[-1]) if rows.horizon is None else np.log1p(4 * rows.horizon)
        return np.column_stack([values, values[:, self.curved] ** 2 / 2, new, far]) - self.centre

    def apply(self, rows: Conditions, location: Floats, log_sigma: Floats) -> tuple[Floats, Floats]:
        """These rows' location and log σ, given those that their scores alone imply."""
        if rows.newcomer is not None:
            location = location + rows.newcomer * (self.pull[0] + self.pull[1] * location)
        log_sigma = log_sigma.copy()
        for block in (slice(i, i + _BLOCK) for i in range(0, len(location), _BLOCK)):
            terms = self.terms(rows.take(block))
            own = log_sigma[block] + np.vecdot(terms[:, :-2], self.coef[:-2])
            log_sigma[block] = levelled(own, self.ceiling) + terms[:, -2:] @ self.coef[-2:]
        return location, log_sigma


def _values(X: Matrix, columns: Ints) -> Floats:
    chosen = X if len(columns) == X.shape[1] else X[:, columns]
    return np.asarray(chosen.toarray() if sparse.issparse(chosen) else chosen).clip(-_REACH, _REACH)
