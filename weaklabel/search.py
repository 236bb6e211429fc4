"""The driver: it owns the Optuna study, hands folds to an executor and tells the results."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field

import numpy as np
import optuna
from optuna.trial import TrialState

from weaklabel.errors import InputError, SearchError
from weaklabel.folds import PARTS
from weaklabel.planner import Planner
from weaklabel.records import Record
from weaklabel.registry import Registry
from weaklabel.trainer import ALL_ROWS, Fit, Job, Result, Setup
from weaklabel.workers import Executor, Inline

#: Jobs in flight under a count of trials. It is fixed, so results do not depend on the workers.
IN_FLIGHT = 8
#: Above this many rows, the rows held out are too few to be worth a second fit.
_REFIT_ROWS = 200_000


@dataclass
class _Running:
    trial: optuna.Trial
    setup: Setup
    executor: Executor
    fits: dict[int, Fit] = field(default_factory=dict)
    waiting: int = 0


class Search:
    """One search. Event hooks receive it, and may read these attributes.

    Attributes
    ----------
    study : the Optuna study.
    options : the search options.
    results : the trials that have ended, in that order.
    began, deadline : the `time.time()` at which the command began, and at which trials must end.
    """

    def __init__(
        self,
        study: optuna.Study,
        planner: Planner,
        records: Mapping[str, Record],
        registry: Registry,
        began: float,
        deadline: float,
    ) -> None:
        self.study, self.options, self.began, self.deadline = (
            study,
            planner.options,
            began,
            deadline,
        )
        self.results: list[Result] = []
        self.interrupted = False
        self._planner, self._records, self._registry = planner, records, registry
        self._heldout, self._folds = planner.heldout, planner.heldout.problem.folds
        self._pending: dict[Future[Fit], tuple[_Running, int]] = {}
        self._asked = 0
        self._first_error: BaseException | None = None
        self._stopped = False

    @property
    def finished(self) -> list[Result]:
        """The trials that gave a model."""
        return [result for result in self.results if result.status == "finished"]

    def stop(self) -> None:
        """Start no more trials."""
        self._stopped = True

    def run(self, executor: Executor) -> None:
        """Search until the budget or the trials are spent, or until Ctrl-C."""
        self._registry.notify("search_start", search=self)
        try:
            while self._fill(executor) and (future := self._next()):
                self._receive(future)
        except KeyboardInterrupt:
            self.interrupted = True
            if not self.finished:
                raise
        finally:
            self._abandon()
            self._registry.notify("search_end", search=self)
        if isinstance(self._first_error, InputError) and not self.finished:
            raise self._first_error
        if not self.finished:
            causes = [f"{r.setup.model}: {r.error}" for r in self.results if r.error]
            raise SearchError(
                f"every trial failed. The first was {causes[0]}"
            ) from self._first_error

    def _fill(self, executor: Executor) -> bool:
        """Start trials while there is room. Returns whether any job is in flight."""
        width = IN_FLIGHT if self.deadline == math.inf else executor.slots + 1
        while len(self._pending) < width and self._may_start():
            left = self.deadline - time.time() if self.finished else math.inf
            asked = self._planner.ask(self.study, self.results, left * executor.slots)
            if asked is None:
                break
            running = _Running(*asked, executor)
            if self._is_opening(running.setup):
                running.executor = Inline()
                running.executor.load(self._heldout.problem)
            self._asked += 1
            # The first fold takes a share of the time that leaves room for the trial's other fits.
            slots, fits = executor.slots, len(self._later_folds())
            share = 0.85 / (1 + 1.15 * math.ceil(fits / slots)) if self._folds.count > 1 else 0.75
            self._submit(running, 0, share * (self.deadline - time.time()))
            if running.executor is not executor and self.deadline < math.inf:
                break
        return bool(self._pending)

    def _may_start(self) -> bool:
        if self._stopped or self._asked >= (self.options.trials or math.inf):
            return False
        return time.time() < self.deadline or not (self.finished or self._pending)

    def _is_opening(self, setup: Setup) -> bool:
        """Whether to run this trial here, so that there is a model before the workers are up."""
        return not self._asked and self._planner.models[setup.model].pilot > 0

    def _later_folds(self) -> list[int]:
        refit = [ALL_ROWS] if len(self._folds.part) <= _REFIT_ROWS else []
        return [*range(1, self._folds.count), *refit]

    def _submit(self, running: _Running, fold: int, seconds: float = math.inf) -> None:
        memo = running.fits[0].memo if fold else {}
        record, device = self._records[running.setup.model], self.options.device
        deadline = self.deadline if self.finished or fold <= 0 else math.inf
        job = Job(
            record, running.setup, fold, memo, seconds, deadline, device, running.executor.threads
        )
        self._pending[running.executor.submit(job)] = running, fold
        running.waiting += 1

    def _next(self) -> Future[Fit] | None:
        """The next job to read: in order under a count, as they end under a budget."""
        if self.deadline == math.inf:
            return next(iter(self._pending))
        while True:
            left = self.deadline - time.time()
            if left <= 0 and (self.finished or self._any_ready()):
                return None
            done = wait(self._pending, left if left > 0 else None, FIRST_COMPLETED).done
            if done:
                return next(future for future in self._pending if future in done)

    def _any_ready(self) -> bool:
        return any(self._is_scored(running) for running, _ in self._pending.values())

    def _is_scored(self, running: _Running) -> bool:
        return all(fold in running.fits for fold in range(self._folds.count))

    def _receive(self, future: Future[Fit]) -> None:
        error = future.exception()
        running, fold = self._pending.pop(future)
        running.waiting -= 1
        if error is not None:
            self._first_error = self._first_error or error
            self._end(running, "failed", f"{type(error).__name__}: {error}")
            return
        running.fits[fold] = future.result()
        if fold == 0:
            if self._should_prune(running):
                self._end(running, "pruned")
                return
            for later in self._later_folds():
                if not (self._folds.count == 1 and running.fits[0].late):
                    self._submit(running, later)
        elif running.fits[fold].late and fold != ALL_ROWS:
            self._end(running, "pruned")
            return
        if not running.waiting:
            self._end(running, "finished")

    def _should_prune(self, running: _Running) -> bool:
        if self._folds.count < PARTS:
            return False
        loss = self._heldout.first_loss(self._scores(running), running.fits[0].link)
        running.trial.report(loss, 0)
        given = self._planner.scripted or running.trial.user_attrs.get("start", False)
        return not given and bool(self.finished) and running.trial.should_prune()

    def _scores(self, running: _Running) -> np.ndarray:
        if self._folds.count == 1:
            scores, held = running.fits[0].scores, self._folds.part >= 0
            return np.where(held, scores, self._shipped(running).scores).astype(np.float32)
        scores = np.zeros(len(self._folds.part))
        for fold in set(running.fits) - {ALL_ROWS}:
            scores[self._folds.held(fold)] = running.fits[fold].scores
        return scores

    def _shipped(self, running: _Running) -> Fit:
        """The fit on all rows if it ended in time, and else the first fold's."""
        refit = running.fits.get(ALL_ROWS)
        return refit if refit and not refit.late else running.fits[0]

    def _end(self, running: _Running, status: str, error: str = "") -> None:
        for future in [f for f, (owner, _) in self._pending.items() if owner is running]:
            future.cancel()
            del self._pending[future]
        seconds = sum(fit.seconds for fit in running.fits.values())
        result = Result(running.trial.number, running.setup, status, error, seconds)
        if status == "finished":
            fit = self._shipped(running)
            result.scores, result.link = self._scores(running), fit.link
            result.state, result.offset = fit.state or {}, fit.offset
            result.losses = self._heldout.losses(result.scores, result.link)
            result.loss = float(result.losses[0])
            frozen = self.study.tell(running.trial, result.loss)
        else:
            if error:
                running.trial.set_user_attr("error", error)
            state = TrialState.FAIL if error else TrialState.PRUNED
            frozen = self.study.tell(running.trial, state=state)
        self.results.append(result)
        for callback in self.options.callbacks:
            callback(self.study, frozen)
        self._registry.notify("trial_end", search=self, result=result)

    def _abandon(self) -> None:
        """Keep the trials that lack only their fit on all rows, and drop the rest."""
        while self._pending:
            running = next(iter(self._pending.values()))[0]
            self._end(running, "finished" if self._is_scored(running) else "pruned")
