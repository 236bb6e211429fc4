"""Where jobs run: in this process, or in local worker processes."""

from __future__ import annotations

import atexit
import functools
import pickle
import queue
import signal
import tempfile
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from weaklabel.problem import Problem
from weaklabel.trainer import Fit, Job, Trainer

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_IDLE_SECONDS = 30


class Executor(ABC):
    """Runs the jobs of one problem, `slots` of them at a time, each on `threads` threads."""

    slots: int = 1
    threads: int = 1

    @abstractmethod
    def load(self, problem: Problem) -> None:
        """Hand over the problem, once."""

    @abstractmethod
    def submit(self, job: Job) -> Future[Fit]:
        """Queue a job."""

    def close(self) -> None:  # noqa: B027
        """Abandon whatever is unfinished."""


class Inline(Executor):
    """Runs each job at once, in this process."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads

    def load(self, problem: Problem) -> None:
        self._trainer = Trainer(problem)

    def submit(self, job: Job) -> Future[Fit]:
        future: Future[Fit] = Future()
        try:
            future.set_result(self._trainer.run(job))
        except Exception as error:
            future.set_exception(error)
        return future


#: Workers from earlier searches, kept for a while because their imports take a second.
_warm: list[Any] = []


class LocalWorkers(Executor):
    """Single-threaded worker processes that map one shared copy of the data.

    Each has a pool to itself, so a crash costs only the job that it was running.
    """

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._free: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._busy: set[Any] = set()
        self._closed = False
        self._feeders = ThreadPoolExecutor(slots, "weaklabel")
        self._folder = tempfile.TemporaryDirectory(prefix="weaklabel-", ignore_cleanup_errors=True)
        for _ in range(slots):
            self._free.put(_warm.pop() if _warm else _start_worker())

    def load(self, problem: Problem) -> None:
        buffers: list[pickle.PickleBuffer] = []
        folder = Path(self._folder.name)
        (folder / "problem").write_bytes(cloudpickle.dumps(problem, 5, buffers.append))
        for number, buffer in enumerate(buffers):
            np.save(folder / f"{number:06}.npy", np.frombuffer(buffer.raw(), np.uint8))

    def submit(self, job: Job) -> Future[Fit]:
        return self._feeders.submit(self._feed, job)

    def _feed(self, job: Job) -> Fit:
        from loky import BrokenProcessPool

        worker = self._free.get()
        self._busy.add(worker)
        try:
            fit: Fit = worker.submit(_run, self._folder.name, job).result()
        except BrokenProcessPool as error:
            raise RuntimeError("its worker crashed or ran out of memory") from error
        finally:
            self._busy.discard(worker)
            if not self._closed:
                self._free.put(_start_worker() if _is_broken(worker) else worker)
        return fit

    def close(self) -> None:
        self._closed = True
        self._feeders.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._busy):
            worker.shutdown(wait=False, kill_workers=True)
        while not self._free.empty():
            worker = self._free.get()
            worker.submit(_forget)
            _warm.append(worker)
        self._folder.cleanup()


def _is_broken(worker: Any) -> bool:
    try:
        worker.submit(int)
    except RuntimeError:
        return True
    return False


def _start_worker() -> Any:
    from loky import ProcessPoolExecutor

    worker = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=_prepare, env=_ONE_THREAD)
    worker.submit(int)  # starts the process now
    return worker


@atexit.register
def _stop_workers() -> None:
    while _warm:
        _warm.pop().shutdown(wait=False, kill_workers=True)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the driver handles Ctrl-C
    import weaklabel.likelihood  # noqa: F401  (loads while the driver reads the data)


@functools.lru_cache(1)
def _trainer(folder: str) -> Trainer:
    buffers = [np.load(path, mmap_mode="r") for path in sorted(Path(folder).glob("*.npy"))]
    return Trainer(pickle.loads(Path(folder, "problem").read_bytes(), buffers=buffers))


def _forget() -> None:
    _trainer.cache_clear()


def _run(folder: str, job: Job) -> Fit:
    return _trainer(folder).run(job)
