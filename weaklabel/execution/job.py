"""Trains one model on one fold. This is all that a worker runs."""

import math
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from weaklabel.base.types import Floats, Ints, Matrix, State
from weaklabel.contracts.model import Context, Model
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.trial import AS_IS, Centring, Setup
from weaklabel.distributions.link import Link
from weaklabel.execution.threads import threaded
from weaklabel.losses.objective import Objective
from weaklabel.registry.records import Record

#: The "fold" that trains on every row.
ALL_ROWS = -1
_VALIDATION_ROWS, _BLOCK = 20_000, 32_768


@dataclass(frozen=True)
class Job:
    """One fit. It stops after `seconds`, or at the `deadline` if that comes first."""

    record: Record
    setup: Setup
    fold: int
    memo: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = math.inf
    deadline: float = math.inf
    device: str = "cpu"
    threads: int = 1
    trial: int = 0


@dataclass(frozen=True)
class Fit:
    """What a job returns.

    Attributes
    ----------
    scores : for the fold's held-out rows; for every row where there is only one fold. The fit on
        all rows scores those that no fold holds out.
    state : the model, from the first fold and from the fit on all rows.
    centring : how that model's scores are centred.
    late : whether the fit was cut short.
    """

    scores: Floats
    link: Link
    state: State | None
    centring: Centring
    memo: Mapping[str, Any]
    seconds: float
    late: bool


class Trainer:
    """Runs jobs on one problem, and keeps what models cache for each fold."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._caches: dict[Hashable, dict[Hashable, Any]] = {}

    def run(self, job: Job) -> Fit:
        kind = job.record.load()
        began, problem, setup = time.time(), self.problem, job.setup
        folds, X = problem.folds, problem.X
        likelihood = problem.objective(problem.scale.link(setup.power, setup.noise), setup.sigma)
        objective = problem.regularised(likelihood, setup.params)
        rows, training = self._training(objective, job.fold, kind.max_rows)
        context = Context(
            seed=setup.seed + job.fold + 1,
            deadline=min(began + job.seconds, job.deadline),
            memo=dict(job.memo),
            threads=job.threads,
            device=job.device,
            steps=problem.steps,
            sources=problem.sources,
            cache=self._cache(job.fold, len(rows)),
        )
        if job.fold == 0:
            context.validation = self._validation(objective)
        model = kind(**setup.model_params)
        model.fit(_rows(X, rows), training, context)
        late = context.expired
        held = folds.held(job.fold) if folds.count > 1 else np.arange(X.shape[0])
        scores, centring = centred_scores(model, X, held, objective)
        state = model.state() if job.fold in (0, ALL_ROWS) else None
        if job.fold == 0 and state is not None:  # fail this trial now, not the selection later
            checked_scores(kind.restore(state), X[:1])
        return Fit(scores, objective.link, state, centring, context.memo, time.time() - began, late)

    def _training(self, whole: Objective, fold: int, limit: int | None) -> tuple[Ints, Objective]:
        rows = np.arange(whole.size) if fold == ALL_ROWS else self.problem.folds.training(fold)
        objective = whole if fold == ALL_ROWS else whole.take(rows)
        kept, objective = objective.thin(limit or whole.size, np.random.default_rng(0))
        return rows[kept], objective

    def _validation(self, whole: Objective) -> tuple[Matrix, Objective] | None:
        rows = np.flatnonzero(self.problem.folds.part == 0)
        kept, objective = whole.take(rows).thin(_VALIDATION_ROWS, np.random.default_rng(0))
        return (self.problem.X[rows[kept]], objective) if objective.count else None

    def _cache(self, fold: int, rows: int) -> dict[Hashable, Any]:
        if rows > 50_000 and (fold, rows) not in self._caches:
            self._caches.clear()  # on large data, memory matters more
        return self._caches.setdefault((fold, rows), {})


def _rows(X: Matrix, rows: Ints) -> Matrix:
    return X if len(rows) == X.shape[0] else X[rows]


def centred_scores(
    model: Model, X: Matrix, rows: Ints, objective: Objective
) -> tuple[Floats, Centring]:
    """A model's scores for these rows, centred if need be, and how they were centred.

    Pairs alone leave each fold's model an arbitrary level, and a spread that swings with a few
    close pairs. Both are taken over all rows, because centring on the held-out ones would erase
    real differences between folds.
    """
    if objective.levelled:
        return (checked_scores(model, _rows(X, rows)) if len(rows) else np.empty(0)), AS_IS
    scores = checked_scores(model, X)
    mean, spread = float(scores.mean()), float(scores.std())
    spread = spread if spread > 1e-6 and not objective.scaled else 1.0
    return (scores[rows] - mean) / spread, (mean, spread)


def checked_scores(model: Model, X: Matrix) -> Floats:
    """A model's scores, worked in blocks so that memory stays bounded."""
    if X.shape[0] > _BLOCK:
        edges = np.linspace(0, X.shape[0], math.ceil(X.shape[0] / _BLOCK) + 1).astype(int)
        spread = threaded if model.concurrent else map
        blocks = spread(lambda ends: checked_scores(model, X[slice(*ends)]), [*pairwise(edges)])
        return np.concatenate(list(blocks))
    scores = np.asarray(model.predict(X) if X.shape[0] else [], float)
    if scores.shape != (X.shape[0],):
        raise ValueError(f"predict gave an array of shape {scores.shape} for {X.shape[0]} rows")
    if not np.isfinite(scores).all():
        raise ValueError("predict gave NaN or infinite scores")
    return scores
