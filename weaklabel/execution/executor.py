"""What runs jobs, and how a job's fit or its failure comes back."""

import pickle
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait

from weaklabel.base.errors import InputError
from weaklabel.contracts.problem import Problem
from weaklabel.execution.job import Fit, Job, Trainer
from weaklabel.execution.packing import pack
from weaklabel.execution.process import WorkerLostError, import_ahead
from weaklabel.registry.records import Record


class Executor(ABC):
    """Runs the jobs of one problem, `slots` of them at a time, each on `threads` threads."""

    slots: int = 1
    threads: int = 1

    @property
    def lost(self) -> str | None:
        """Why no job will end any more, if none will."""
        return None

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


class RemoteError(Exception):
    """An exception in a worker, as text: the exception itself may not survive pickling."""


def run_packed(trainer: Callable[[], Trainer], job: Callable[[], Job]) -> bytes:
    """In a worker: run a job, and pack its fit or its failure."""
    try:
        unpacked = job()
        import_ahead(unpacked.record.requires)
        return pack(trainer().run(unpacked))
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
    told = isinstance(error, RemoteError | WorkerLostError)
    return str(error) if told else f"{type(error).__name__}: {error}"
