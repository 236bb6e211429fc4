"""Runs jobs in local worker processes."""

import functools
import itertools
import math
import pickle
import queue
import tempfile
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import numpy as np

from weaklabel.base.errors import SearchError
from weaklabel.execution import process as worker_process
from weaklabel.execution.executor import Executor, run_packed, runtime, settle, unpack
from weaklabel.execution.job import Fit, Job, Trainer
from weaklabel.execution.memory import room_for
from weaklabel.execution.packing import pack
from weaklabel.execution.process import Worker, default_jobs, pool
lazy from weaklabel.contracts.problem import Problem

#: Arrays of this size or more are mapped into workers, not copied.
_SHARED_BYTES = 2**20
#: How long a busy worker gets to end its job when the search ends, before it is killed.
_GRACE_SECONDS = 0.15


class LocalWorkers(Executor):
    """Single-threaded worker processes that map one shared copy of the data.

    A thread feeds each slot. It replaces a process that dies, so a crash costs only one job.
    Unless `slots` is given, there is one for each core, as far as the memory allows.
    """

    def __init__(self, slots: int | None) -> None:
        self.slots, self._given = slots or default_jobs(), slots
        self._queue: queue.PriorityQueue[tuple[float, int, Job | None, Future[Fit]]]
        self._queue, self._order = queue.PriorityQueue(), itertools.count()
        self._folder = tempfile.TemporaryDirectory(prefix="weaklabel-", ignore_cleanup_errors=True)
        self._feeders: dict[threading.Thread, dict[str, Worker]] = {}
        self._starting = [pool.take() for _ in range(self.slots)]

    def load(self, problem: Problem) -> None:
        if not self._given:
            X = problem.X
            size = X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes
            self.slots = room_for(self.slots, X.shape[0], size)
        while len(self._starting) > self.slots:
            self._starting.pop().close()
        while self._starting:
            own = {"": self._starting.pop()}
            feeder = threading.Thread(target=self._feed, args=[own], daemon=True)
            self._feeders[feeder] = own
            feeder.start()
        self._share(problem)

    def _share(self, problem: Problem) -> None:
        folder, numbers = Path(self._folder.name), itertools.count()

        def in_band(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < _SHARED_BYTES:
                return True
            (folder / f"{next(numbers):06}.bin").write_bytes(buffer.raw())
            return False

        try:
            (folder / "problem").write_bytes(pack(problem, in_band))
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
        return unpack(own[kind].ask(f"{__name__}:_run", self._folder.name, pack(job)))

    def close(self) -> None:
        while self._starting:
            pool.keep(self._starting.pop())
        feeders, self._feeders = self._feeders, {}
        for _ in feeders:
            self._queue.put((-math.inf, next(self._order), None, Future()))
        end = time.time() + _GRACE_SECONDS
        for feeder, own in feeders.items():
            feeder.join(max(end - time.time(), 0))
            for worker in list(own.values()):
                worker.kill()
        self._folder.cleanup()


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
