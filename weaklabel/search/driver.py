"""The driver: it owns the Optuna study, hands folds to an executor and tells the results."""

import math
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import optuna

from weaklabel.base.errors import InputError, SearchError
from weaklabel.contracts.folds import PARTS
from weaklabel.contracts.trial import Result
from weaklabel.execution.executor import Executor, Inline, cause, runtime
from weaklabel.execution.job import Job
from weaklabel.execution.process import import_ahead
from weaklabel.registry.manager import Registry
from weaklabel.registry.records import Record
from weaklabel.search.in_flight import Running
from weaklabel.search.planner import Planner
from weaklabel.storage.study import tell
from weaklabel.storage.trials import TrialStore

#: Trials in flight under a count. It is fixed, so that results do not depend on the workers.
IN_FLIGHT = 4
#: With no model yet at the deadline, the search waits this many seconds more for one.
OVERTIME = 30.0
_POLL_SECONDS = 0.5
#: With more cells than this, a first trial in the driver would keep the workers waiting.
_OPENING_CELLS = 400_000


class Driver:
    """Runs one search. Event hooks receive it as a `Search`."""

    def __init__(
        self,
        study: optuna.Study,
        planner: Planner,
        records: Mapping[str, Record],
        registry: Registry,
        store: TrialStore,
        began: float,
        deadline: float,
    ) -> None:
        self.study, self.options = study, planner.options
        self.began, self.deadline = began, deadline
        self.results: list[Result] = list(store.earlier)
        self.finished = [result for result in self.results if result.status == "finished"]
        self.resumed, self.interrupted = len(self.results), False
        self._planner, self._records, self._registry = planner, records, registry
        self._store, self._heldout = store, planner.heldout
        self._running: list[Running] = []
        self._errors: list[BaseException] = []
        #: Why the executor could run no more, if it came to that.
        self.lost: str | None = None
        self._asked, self._stopped, self._waiting = 0, False, False
        #: Under a count alone, trials are told in the order asked, and nothing reads the clock.
        self._ordered = deadline == math.inf
        self._last_call = max(deadline, time.time()) + OVERTIME

    def stop(self) -> None:
        """Start no more trials."""
        self._stopped = True

    def run(self, executor: Executor) -> None:
        """Search until the budget or the trials are spent, or until Ctrl-C."""
        self._registry.notify("search_start", search=self)
        vars(self.study)["stop"] = self.stop  # Optuna's own works only inside `optimize`
        try:
            with self._catching_interrupts():
                self._search(executor)
                self._abandon()
        finally:
            del vars(self.study)["stop"]
            for running in self._running:
                running.cancel()
            self._registry.notify("search_end", search=self)
        if not self.finished:
            self._give_up()

    def _search(self, executor: Executor) -> None:
        try:
            while not self.interrupted and self._fill(executor):
                if self._advance():
                    continue
                self.lost = executor.lost
                if self.lost or self._is_over():
                    break
                self._wait(executor)
        except KeyboardInterrupt:
            self.interrupted = True

    @contextmanager
    def _catching_interrupts(self) -> Iterator[None]:
        """Hold a first Ctrl-C back until the study and the store agree with each other."""

        def interrupt(*_: Any) -> None:
            again, self.interrupted = self.interrupted, True
            if again or self._waiting:
                raise KeyboardInterrupt

        ours = threading.current_thread() is threading.main_thread()
        ours = ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if ours:
            signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            if ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)

    def _fill(self, executor: Executor) -> bool:
        """Start trials while there is room. Returns whether any is in flight."""
        while self._may_start() and self._has_room(executor):
            left = self.deadline - time.time()
            spare = left * executor.slots if self.finished else math.inf
            asked = self._planner.ask(self.study, self.results, spare)
            if asked is None:
                break
            trial, setup = asked
            job = Job(
                self._records[setup.model],
                setup,
                fold=0,
                deadline=self.deadline,
                device=self.options.device,
                threads=executor.threads,
                trial=trial.number,
            )
            folds = self._heldout.problem.folds
            running = Running(trial, job, folds, self._place(setup.model, executor))
            self._running.append(running)
            self._asked += 1
            running.start(left, needed=not self.finished)
        return bool(self._running)

    def _may_start(self) -> bool:
        if self._stopped or self.interrupted or self._asked >= (self.options.trials or math.inf):
            return False
        if self.finished or self._running:
            return time.time() < self.deadline
        return time.time() < self._last_call

    def _has_room(self, executor: Executor) -> bool:
        if self._ordered:
            return len(self._running) < (self.options.in_flight or IN_FLIGHT)
        jobs = sum(len(each.pending) for each in self._running if each.executor is executor)
        # A job waits in the queue so that no worker idles, but not ahead of the first model's.
        room = jobs < executor.slots + bool(self.finished)
        return room and len(self._running) < (self.options.in_flight or math.inf)

    def _place(self, model: str, executor: Executor) -> Executor:
        """A quick first trial runs here, so that there is a model before the workers are up."""
        opening = self._planner.models[model].pilot and not (self._asked or self.finished)
        small = math.prod(self._heldout.problem.X.shape) <= _OPENING_CELLS
        if not (opening and small) or isinstance(executor, Inline):
            return executor
        here = Inline()
        here.load(self._heldout.problem)
        return here

    def _advance(self) -> bool:
        """Take in what is back, and end one trial if any can be. Returns whether one was."""
        for running in self._running:
            running.collect()
            its_turn = not self._ordered or running is self._running[0]
            prunable = self._is_prunable()
            if prunable and its_turn and not running.error and self._should_prune(running):
                self._end(running, "pruned")
                return True
            if not (running.error or running.continued or running.pending):
                if prunable and not its_turn:
                    continue
                running.carry_on()
            if running.uneven and self.finished:
                self._end(running, "pruned", cut=True)
                return True
            if its_turn and not running.pending:
                self._end(running, "failed" if running.error else "finished")
                return True
        return False

    def _is_prunable(self) -> bool:
        """Under a count, every trial runs to its end unless the user gave a pruner."""
        wanted = self.options.trials is None or self.options.pruner is not None
        return wanted and self._heldout.problem.folds.count >= PARTS

    def _should_prune(self, running: Running) -> bool:
        """Report the folds that are back, in order. Our own pruner needs only the first."""
        folds = running.folds.count
        steps = 1 if self.options.pruner is None else folds
        given = self._planner.scripted or running.trial.user_attrs.get("start", False)
        while running.reported < steps and running.reported in running.fits:
            running.report(self._heldout)
            open_ = not given and bool(self.finished) and running.reported < folds
            if open_ and running.trial.should_prune():
                return True
        return False

    def _is_over(self) -> bool:
        if self.finished or any(running.scored for running in self._running):
            return time.time() >= self.deadline
        return time.time() >= self._last_call

    def _wait(self, executor: Executor) -> None:
        here = [each for each in self._running if each.executor is not executor and each.pending]
        futures = [future for running in self._running for future in running.pending]
        left = self.deadline - time.time()
        self._waiting = True
        try:
            if not self.interrupted:
                seconds = min(left, _POLL_SECONDS) if left > 0 else _POLL_SECONDS
                (here[0].executor if here else executor).wait(futures, seconds)
        finally:
            self._waiting = False

    def _end(self, running: Running, status: str, cut: bool = False) -> None:
        running.cancel()
        self._running.remove(running)
        seconds = sum(fit.seconds for fit in running.fits.values())
        result = Result(running.trial.number, running.job.setup, status, "", seconds, cut=cut)
        error = running.error
        if status == "finished":
            try:
                self._score(running, result)
                result = self._store.keep(result)  # before the study hears of it
            except (ArithmeticError, MemoryError, ValueError) as fault:
                error = fault
        if error:
            self._errors = self._errors or [error]
            result = Result(result.number, result.setup, "failed", cause(error), seconds)
            running.trial.set_user_attr("error", result.error)
        if result.status == "finished":
            self.finished.append(result)
        else:
            self._store.keep(result)
        self.results.append(result)
        frozen = tell(self.study, result)
        self._registry.notify("trial_end", search=self, result=result)
        for callback in self.options.callbacks:
            callback(self.study, frozen)

    def _score(self, running: Running, result: Result) -> None:
        fit = running.shipped
        result.scores, result.link = running.scores(), fit.link
        result.state, result.centring = fit.state or {}, fit.centring
        result.losses = self._heldout.losses(result.scores, result.link)
        result.loss = float(result.losses[0])
        if not math.isfinite(result.loss):
            raise ValueError(f"its held-out loss is {result.loss}")
        if not runtime(running.job.record):  # now, so that it is not paid after the deadline
            import_ahead(running.job.record.requires)

    def _abandon(self) -> None:
        """Keep the trials that lack only their fit on all rows, and drop the rest."""
        for running in list(self._running):
            running.collect()
            usable = running.scored and not (running.uneven and self.finished)
            with suppress(KeyboardInterrupt):  # from a callback that raised it once before
                self._end(running, "finished" if usable else "pruned", cut=not usable)

    def _give_up(self) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        if self.lost:
            raise SearchError(f"{self.lost} before any trial had finished")
        if not self._errors:
            raise SearchError("no trial finished in time. Give a larger budget, or a quicker model")
        if isinstance(self._errors[0], InputError):
            raise self._errors[0]
        first = next(result for result in self.results[self.resumed :] if result.error)
        raise SearchError(
            f"every trial failed. The first was {first.setup.model}: {first.error}"
        ) from self._errors[0]
