"""Runs jobs on a Dask cluster."""

import pickle
import threading
import time
import uuid
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import cloudpickle
from distributed import Client, WorkerPlugin, get_worker
from threadpoolctl import threadpool_limits

from weaklabel.base.errors import InputError, SearchError
from weaklabel.contracts.problem import Problem
from weaklabel.execution.devices import NO_CUDA, has_cuda
from weaklabel.execution.executor import Executor, run_packed, settle, unpack
from weaklabel.execution.job import Fit, Job, Trainer

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
_PREFIX = "weaklabel/"


class Cluster(Executor):
    """A scheduler's address, or a `Client`, which is left open."""

    def __init__(self, scheduler: Any, device: str) -> None:
        self._owned = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._owned else scheduler
        if not isinstance(self._client, Client):
            raise InputError(f"scheduler must be an address or a Dask Client; got {scheduler!r}")
        self._plugin = ""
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
        if device == "cuda":
            for address, found in self._client.run(has_cuda).items():
                if not found:
                    raise InputError(NO_CUDA.format(f"the Dask worker at {address}"))

    def load(self, problem: Problem) -> None:
        for name in self._client.run_on_scheduler(_abandoned):
            self._client.unregister_worker_plugin(name)
        self._plugin = f"{_PREFIX}{self._client.id}/{uuid.uuid4().hex}"
        self._client.register_plugin(_Data(cloudpickle.dumps(problem)), self._plugin)

    def submit(self, job: Job) -> Future[Fit]:
        # The machines' clocks may differ, so the deadline travels as a duration.
        sent = cloudpickle.dumps(replace(job, deadline=job.deadline - time.time()))
        if self._client.status != "running":
            raise SearchError("the connection to the Dask scheduler was lost")
        remote = self._client.submit(_fit, self._plugin, sent, pure=False, priority=-job.trial)
        future: Future[Fit] = Future()

        def deliver(remote: Any) -> None:
            if future.set_running_or_notify_cancel():
                settle(future, lambda: unpack(remote.result()))

        remote.add_done_callback(deliver)
        future.add_done_callback(partial(_cancel, remote))
        return future

    def close(self) -> None:
        name, self._plugin = self._plugin, ""
        if name and self._client.status == "running":
            with suppress(OSError):  # a lost scheduler must not cost the finished trials
                self._client.unregister_worker_plugin(name)
        if self._owned:
            self._client.close()


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _cancel(remote: Any, future: Future[Fit]) -> None:
    if future.cancelled() and remote.client.status == "running":
        with suppress(OSError):
            remote.cancel()


def _abandoned(dask_scheduler: Any) -> list[str]:
    """The data of drivers that were killed."""
    ours = [name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX)]
    return [name for name in ours if name.split("/")[1] not in dask_scheduler.clients]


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

    with threadpool_limits(1):
        return run_packed(lambda: get_worker().plugins[plugin].trainer(), job)
