"""Where jobs run: in this process, or in local worker processes."""

import functools
import itertools
import math
import pickle
import queue
import tempfile
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import cloudpickle
import numpy as np

from weaklabel import worker_process
from weaklabel.errors import InputError, SearchError
from weaklabel.trainer import Fit, Job, Trainer
from weaklabel.worker_process import Worker, import_ahead, pool
lazy from weaklabel.problem import Problem
lazy from weaklabel.records import Record

#: Arrays of this size or more are mapped into workers, not copied.
_SHARED_BYTES = 2**20
#: How long a busy worker gets to end its job when the search ends, before it is killed.
_GRACE_SECONDS = 0.15


class Executor(ABC):
    """Runs the jobs of one problem, `slots` of them at a time, each on `threads` threads."""

    slots: int = 1
    threads: int = 1

    @abstractmethod
    def load(self, problem: Problem) -> None:
        """Hand over the problem, once."""

    @abstractmethod
    def submit(self, job: Job) -> Future[Fit]:
        """Queue a job. Those of earlier trials go first."""

    def wait(self, futures: Collection[Future[Fit]], seconds: float) -> None:
        """Return when one of these jobs has ended, or after this long."""
        wait(futures, seconds, FIRST_COMPLETED)

    def close(self) -> None:  # noqa: B027
        """Abandon whatever is unfinished. It may be called twice."""


class Inline(Executor):
    """Runs jobs in this process, while they are waited for."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._jobs: dict[Future[Fit], Job] = {}

    def load(self, problem: Problem) -> None:
        self._trainer = Trainer(problem)

    def submit(self, job: Job) -> Future[Fit]:
        future: Future[Fit] = Future()
        self._jobs[future] = job
        future.add_done_callback(self._jobs.pop)
        return future

    def wait(self, futures: Collection[Future[Fit]], seconds: float) -> None:
        future, job = min(self._jobs.items(), key=lambda item: item[1].trial)
        import_ahead(job.record.requires)
        settle(future, lambda: self._trainer.run(job))


def settle(future: Future[Fit], work: Callable[[], Fit]) -> None:
    """Give a future the result of this work, or its exception."""
    try:
        future.set_result(work())
    except (Exception, SystemExit) as error:
        future.set_exception(error)


def runtime(record: Record) -> str:
    """torch gets processes of its own: on macOS its OpenMP clashes with other libraries'."""
    return "torch" if "torch" in record.requires else ""


class LocalWorkers(Executor):
    """Single-threaded worker processes that map one shared copy of the data.

    A thread feeds each slot. It replaces a process that dies, so a crash costs only one job.
    """

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._queue: queue.PriorityQueue[tuple[float, int, Job | None, Future[Fit]]]
        self._queue, self._order = queue.PriorityQueue(), itertools.count()
        self._folder = tempfile.TemporaryDirectory(prefix="weaklabel-", ignore_cleanup_errors=True)
        self._feeders: dict[threading.Thread, dict[str, Worker]] = {}
        for _ in range(slots):
            own = {"": pool.take()}
            feeder = threading.Thread(target=self._feed, args=[own], daemon=True)
            self._feeders[feeder] = own
            feeder.start()

    def load(self, problem: Problem) -> None:
        folder, numbers = Path(self._folder.name), itertools.count()

        def in_band(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < _SHARED_BYTES:
                return True
            (folder / f"{next(numbers):06}.bin").write_bytes(buffer.raw())
            return False

        try:
            (folder / "problem").write_bytes(cloudpickle.dumps(problem, 5, in_band))
        except OSError as error:
            raise SearchError(
                f"cannot share the data with workers in {folder.parent}: {error.strerror}. "
                "Set TMPDIR to a folder with more room"
            ) from error

    def submit(self, job: Job) -> Future[Fit]:
        future: Future[Fit] = Future()
        self._queue.put((job.trial, next(self._order), job, future))
        return future

    def _feed(self, own: dict[str, Worker]) -> None:
        while True:
            _, _, job, future = self._queue.get()
            if job is None:
                break
            if future.set_running_or_notify_cancel():
                settle(future, functools.partial(self._run, own, job))
        while own:
            worker = own.popitem()[1]
            if worker.alive:
                worker.tell(f"{__name__}:_forget")
                pool.keep(worker)
            else:
                worker.close()

    def _run(self, own: dict[str, Worker], job: Job) -> Fit:
        kind = runtime(job.record)
        if kind in own and not own[kind].alive:
            own.pop(kind).close()
        if kind not in own:
            own[kind] = pool.take(kind)
        return unpack(own[kind].ask(f"{__name__}:_run", self._folder.name, cloudpickle.dumps(job)))

    def close(self) -> None:
        feeders, self._feeders = self._feeders, {}
        for _ in feeders:
            self._queue.put((-math.inf, next(self._order), None, Future()))
        end = time.time() + _GRACE_SECONDS
        for feeder, own in feeders.items():
            feeder.join(max(end - time.time(), 0))
            for worker in list(own.values()):
                worker.kill()
        self._folder.cleanup()


class RemoteError(Exception):
    """An exception in a worker, as text: the exception itself may not survive pickling."""


def run_packed(trainer: Callable[[], Trainer], job: Callable[[], Job]) -> bytes:
    """In a worker: run a job, and pack its fit or its failure."""
    try:
        unpacked = job()
        import_ahead(unpacked.record.requires)
        return bytes(cloudpickle.dumps(trainer().run(unpacked)))
    except (Exception, SystemExit) as error:
        failure = (
            InputError(str(error)) if isinstance(error, InputError) else RemoteError(cause(error))
        )
        failure.add_note(traceback.format_exc())
        return pickle.dumps(failure)


def unpack(reply: bytes) -> Fit:
    """In the driver: the fit that `run_packed` gave. Its failure is raised."""
    found: Fit | Exception = pickle.loads(reply)
    if isinstance(found, Exception):
        raise found
    return found


def cause(error: BaseException) -> str:
    """One line on why a job failed."""
    told = isinstance(error, RemoteError | worker_process.WorkerLostError)
    return str(error) if told else f"{type(error).__name__}: {error}"


@functools.lru_cache(1)
def _trainer(folder: str) -> Trainer:
    # Copy-on-write: pages are shared, yet libraries that want writable arrays accept them.
    buffers = [np.memmap(path, mode="c") for path in sorted(Path(folder).glob("*.bin"))]
    return Trainer(pickle.loads(Path(folder, "problem").read_bytes(), buffers=buffers))


def _forget() -> None:
    worker_process.scratch.clear()
    _trainer.cache_clear()


def _run(folder: str, job: bytes) -> bytes:
    worker_process.scratch[:] = [folder]
    return run_packed(lambda: _trainer(folder), lambda: pickle.loads(job))
