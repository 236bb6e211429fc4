"""Runs jobs on a Dask cluster.

The scheduler unpickles every task, and need not have weaklabel. So what passes through it is bytes,
or a lambda, which travels as code.
"""

import logging
import pickle
import pkgutil
import threading
import time
import uuid
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from weaklabel.base.errors import InputError, SearchError
from weaklabel.contracts.problem import Problem
from weaklabel.execution.devices import NO_CUDA, has_cuda
from weaklabel.execution.executor import Executor, run_packed, settle, unpack
from weaklabel.execution.job import Fit, Job, Trainer
from weaklabel.execution.packing import pack
from weaklabel.execution.threads import limited

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
_PREFIX = "weaklabel/"
_LOST = "the connection to the Dask scheduler was lost"


class Cluster(Executor):
    """A scheduler's address, or a `Client`, which is left open."""

    def __init__(self, scheduler: Any, device: str) -> None:
        self._owned = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._owned else scheduler
        if not isinstance(self._client, Client):
            raise InputError(f"scheduler must be an address or a Dask Client; got {scheduler!r}")
        self._plugin, self._dropped = "", False
        try:
            self._check(device)
        except BaseException:
            self.close()
            raise

    def _check(self, device: str) -> None:
        try:
            self._client.wait_for_workers(1, _WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"no Dask worker joined in {_WORKER_SECONDS} s") from None
        self.slots = sum(self._client.nthreads().values())
        for address, found in self._client.run(lambda: bool(find_spec("weaklabel"))).items():
            if not found:
                raise InputError(f"weaklabel is not installed on the Dask worker at {address}")
        if device == "cuda":
            for address, found in self._client.run(has_cuda).items():
                if not found:
                    raise InputError(NO_CUDA.format(f"the Dask worker at {address}"))

    @property
    def lost(self) -> str | None:
        return _LOST if self._dropped or self._client.status != "running" else None

    def load(self, problem: Problem) -> None:
        if self.lost:
            raise SearchError(_LOST)
        self._plugin = f"{_PREFIX}{self._client.id}/{uuid.uuid4().hex}"
        try:
            self._clear_abandoned()
            self._client.register_plugin(_Data(pack(problem)), self._plugin)
        except OSError as error:
            raise SearchError(_LOST) from error

    def _clear_abandoned(self) -> None:
        """Drop the data of drivers that were killed."""
        plugins, clients = self._client.run_on_scheduler(
            lambda dask_scheduler: ([*dask_scheduler.worker_plugins], [*dask_scheduler.clients])
        )
        for name in plugins:
            if name.startswith(_PREFIX) and name.split("/")[1] not in clients:
                self._client.unregister_worker_plugin(name)

    def submit(self, job: Job) -> Future[Fit]:
        future: Future[Fit] = Future()
        if self.lost:
            return future
        remote = self._client.submit(
            lambda *arguments: pkgutil.resolve_name(f"{__name__}:_fit")(*arguments),
            self._plugin,
            # The machines' clocks may differ, so the deadline travels as a duration.
            pack(replace(job, deadline=job.deadline - time.time())),
            key=f"weaklabel-{uuid.uuid4().hex}",
            priority=-job.trial,
        )

        def deliver(remote: Any) -> None:
            if not future.set_running_or_notify_cancel():
                return
            try:
                reply = remote.result()
            except OSError, CancelledError:  # a job's own faults come packed, so this is Dask's
                self._dropped = True
            except Exception as error:
                future.set_exception(error)
            else:
                settle(future, lambda: unpack(reply))

        remote.add_done_callback(deliver)
        future.add_done_callback(partial(_cancel, remote))
        return future

    def close(self) -> None:
        name, self._plugin = self._plugin, ""
        if name and self._client.status == "running":
            with suppress(OSError):  # a lost scheduler must not cost the finished trials
                self._client.unregister_worker_plugin(name)
        if self._owned:
            # Closed while it is trying to reconnect, a client logs a traceback.
            log, terse = logging.getLogger("distributed.client"), lambda record: not record.exc_info
            log.addFilter(terse)
            try:
                self._client.close()
            finally:
                log.removeFilter(terse)


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _cancel(remote: Any, future: Future[Fit]) -> None:
    if future.cancelled() and remote.client.status == "running":
        with suppress(OSError):
            remote.cancel()


class _Data(WorkerPlugin):  # type: ignore[misc]
    """The problem. Dask sends a plugin once to each worker, late and restarted ones included."""

    def __init__(self, problem: bytes) -> None:
        self._packed = problem

    def setup(self, worker: Any) -> None:
        self._lock, self._trainers = threading.Lock(), dict[int, Trainer]()

    def trainer(self) -> Trainer:
        """This thread's trainer. Threads share the data, but not what models cache."""
        with self._lock:
            if not self._trainers:  # not in `setup`, where a missing plugin would stop the worker
                self._problem, self._packed = pickle.loads(self._packed), b""
            return self._trainers.setdefault(threading.get_ident(), Trainer(self._problem))


def _fit(plugin: str, sent: bytes) -> bytes:
    def job() -> Job:
        found: Job = pickle.loads(sent)
        return replace(found, deadline=time.time() + found.deadline)

    with limited(1):
        return run_packed(lambda: get_worker().plugins[plugin].trainer(), job)
