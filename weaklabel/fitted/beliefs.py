"""What a fit believes about its training rows: all that choosing the next comparisons needs."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from weaklabel.base.archive import read_archive, write_archive
from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Ints
from weaklabel.fitted.rows import Training
from weaklabel.losses.terms import Term

BELIEFS_FILE = "beliefs.zip"
#: Past this many rows, a sample holds more good pairs than anyone will judge.
_POOL = 5000
#: Even judges who have not erred yet will on pairs that are close enough.
_LEAST_JUDGE_VARIANCE = 0.05
#: A log in which a larger share of the comparisons are repeats was meant to repeat them.
_REPEATED = 0.1


@dataclass(frozen=True)
class Beliefs:
    """Gaussian beliefs about the latent values of a pool of rows.

    Attributes
    ----------
    ids : each row's id, or its position in the table.
    prior, noise : the mean and variance of each latent value, given the features alone.
    mean, variance : the same, given the row's own labels too.
    cost : the squared error in the target's units that a unit of latent variance costs.
    judge : the variance of a judge's own error in one comparison.
    asked : (pairs, 2), positions in the pool of the rows that were already compared.
    repeats : whether a pair may be asked again: the judges err, and the log repeats pairs already.
    """

    ids: list[str | int | float]
    prior: Floats
    noise: Floats
    mean: Floats
    variance: Floats
    cost: Floats
    judge: float
    asked: Ints
    repeats: bool = False

    @classmethod
    def of(cls, training: Training) -> Beliefs:
        """The beliefs of a fresh fit."""
        problem, ids, size = training.problem, training.table.ids, len(training.table)
        pool = np.sort(np.random.default_rng(0).choice(size, min(size, _POOL), replace=False))
        posterior = training.posterior.take(pool)
        prior, noise, _ = training.forecast.take(pool).moments()
        mean, variance, _ = posterior.moments()
        cost = posterior.variance() / variance
        if problem.scale.weights is not None:
            cost *= problem.scale.weights[pool]
        link, learnt = replace(posterior.link, noise="normal"), training.joint.learnt.values()
        terms = [term for each in problem.labels.values() if (term := each.term(link))]
        excess = max([0.0, *(own.get("inflation", 1) ** 2 - own.get("seen", 1) for own in learnt)])
        found = [_pairs(term.take(pool)) for term in terms]
        asked, times = map(np.concatenate, zip(*found, strict=True))
        distinct = len(np.unique(np.sort(asked) @ [len(pool), 1]))
        return cls(
            (pool if ids is None else ids[pool]).tolist(),
            prior,
            noise,
            mean,
            variance,
            cost,
            float(2 * noise.mean() * max(_LEAST_JUDGE_VARIANCE, excess)),
            asked,
            bool(excess > _LEAST_JUDGE_VARIANCE and distinct < (1 - _REPEATED) * times.sum()),
        )

    def save(self, folder: Path) -> None:
        """Write them in a run folder. They name rows, so a model file does not hold them."""
        write_archive(folder / BELIEFS_FILE, vars(self))

    @classmethod
    def read(cls, folder: Path) -> Beliefs:
        """The beliefs in a run folder."""
        path = folder / BELIEFS_FILE
        if not path.is_file():
            raise InputError(
                f"{folder} is not a finished run: it has no {BELIEFS_FILE}. Give the folder that "
                "`weaklabel fit --out` wrote; a model file alone holds no rows"
            )
        try:
            saved = read_archive(path)
            if "stake" in saved:  # its name in run folders of format 1
                saved["cost"] = saved.pop("stake")
            return cls(**saved)
        except TypeError:
            raise InputError(f"{path} is damaged. Fit again to write it") from None


def _pairs(term: Term) -> tuple[Ints, Floats]:
    """The rows of each label that involves exactly two, and its weight."""
    label, row = term.entries()
    two = np.bincount(label, minlength=term.count) == 2
    return np.asarray(row[two[label]]).reshape(-1, 2), term.label_weights()[two]
