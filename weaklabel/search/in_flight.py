"""One trial in flight: its jobs, and the fits that have come back."""

import math
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

import numpy as np
lazy import optuna

from weaklabel.base.types import Floats
from weaklabel.contracts.folds import Folds
from weaklabel.execution.executor import Executor
from weaklabel.execution.job import ALL_ROWS, Fit, Job
from weaklabel.losses.newton import fit_line
from weaklabel.search.heldout import HeldOut

#: Above this many rows, the rows held out are too few to be worth a second fit.
_REFIT_ROWS = 200_000
#: The later fits may take this much longer than the first was allowed.
_SLACK = 1.2
#: Even with the budget spent, a fit gets this many seconds towards a first model.
_LEAST_SECONDS = 1.0


@dataclass(eq=False)
class Running:
    """The first fold runs alone, as it finds what the other fits need, such as the rounds.

    Attributes
    ----------
    job : the first fold's job.
    continued : whether the later fits have been submitted.
    reported : how many folds' losses Optuna has been given.
    """

    trial: optuna.Trial
    job: Job
    folds: Folds
    executor: Executor
    fits: dict[int, Fit] = field(default_factory=dict)
    pending: dict[Future[Fit], int] = field(default_factory=dict)
    error: BaseException | None = None
    continued: bool = False
    reported: int = 0

    def start(self, left: float, needed: bool) -> None:
        """Submit the first fold, with a share of the time left that leaves room for the rest."""
        turns = math.ceil(len(self._later()) / self.executor.slots)
        seconds = left * (0.85 / (1 + _SLACK * turns) if self.folds.count > 1 else 0.75)
        if needed:
            seconds = max(seconds, _LEAST_SECONDS / (1 + turns))
            self.job = replace(self.job, deadline=math.inf)
        self.job = replace(self.job, seconds=seconds)
        self.pending[self.executor.submit(self.job)] = 0

    def carry_on(self) -> None:
        """Submit the other fits."""
        first, self.continued = self.fits[0], True
        if self.folds.count == 1 and first.late:
            return
        job = replace(self.job, memo=first.memo, seconds=_SLACK * self.job.seconds)
        for fold in self._later():
            self.pending[self.executor.submit(replace(job, fold=fold))] = fold

    def _later(self) -> list[int]:
        refit = [ALL_ROWS] if len(self.folds.part) <= _REFIT_ROWS else []
        return [*range(1, self.folds.count), *refit]

    def collect(self) -> None:
        """Take in the jobs that have ended."""
        for future in [future for future in self.pending if future.done()]:
            fold = self.pending.pop(future)
            if error := future.exception():
                self.error = self.error or error
            else:
                self.fits[fold] = future.result()
        if self.error:
            self.cancel()

    def report(self, heldout: HeldOut) -> None:
        """Give Optuna the next fold's loss per label, as the step of that number."""
        fold, rows = self.reported, heldout.rows[heldout.part == self.reported]
        objective = heldout.problem.objective(self.fits[fold].link, heldout.sigma).take(rows)
        loss = fit_line(self.scores()[rows], objective).loss
        self.trial.report(loss / max(objective.weight, 1e-9), fold)
        self.reported += 1

    def cancel(self) -> None:
        while self.pending:
            self.pending.popitem()[0].cancel()

    @property
    def scored(self) -> bool:
        """Whether every fold is back. The fit on all rows may not be."""
        return not self.error and all(fold in self.fits for fold in range(self.folds.count))

    @property
    def uneven(self) -> bool:
        """Whether some folds were cut short though the first was not."""
        late = {fold for fold, fit in self.fits.items() if fit.late} - {ALL_ROWS}
        return bool(late) and 0 not in late

    @property
    def shipped(self) -> Fit:
        """The fit on all rows if it ended in time, and else the first fold's."""
        refit = self.fits.get(ALL_ROWS)
        return refit if refit and not refit.late else self.fits[0]

    def scores(self) -> Floats:
        """A score for each row, out-of-fold wherever a fold held it out."""
        if self.folds.count == 1:
            held = self.folds.part >= 0
            return np.where(held, self.fits[0].scores, self.shipped.scores).astype(np.float32)
        scores = np.zeros(len(self.folds.part))
        for fold in self.fits:
            scores[self.folds.held(fold)] = self.fits[fold].scores
        return scores
