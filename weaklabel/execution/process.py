"""A worker process: a fresh interpreter that runs the calls sent down a pipe.

It never imports `__main__`, so scripts need no guard. It may be started from a daemon process, and
it ends as soon as the pipe closes, however its parent died. This module imports nothing heavy, so
that workers can start before the driver's own imports.
"""

import atexit
import gc
import importlib
import os
import pickle
import pkgutil
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast
lazy import multiprocessing

lazy from loky import cpu_count

from weaklabel.execution.memory import room_for

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
#: In a worker, the folder of shared data. A killed driver cannot remove it, so the worker does.
scratch: list[str] = []
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_IDLE_SECONDS = 30
#: Replies follow this line. Anything before it was printed as the interpreter started.
_READY = b"\0ready\n"


class WorkerLostError(RuntimeError):
    """The process died under a call."""


class Worker:
    """The driver's handle on one process. Functions are named as "package.module:function".

    Attributes
    ----------
    runtime : names the native libraries that it may load, for those that cannot share a process.
    """

    def __init__(self, runtime: str = "") -> None:
        self.runtime, self._ready = runtime, False
        self._process = subprocess.Popen(
            [sys.executable, "-c", _BOOT, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the driver
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.tell(
            f"{__name__}:import_ahead", ["weaklabel.execution.local", "weaklabel.losses.interval"]
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def tell(self, function: str, *arguments: Any) -> None:
        """Make a call without waiting for it."""
        with suppress(OSError):  # the next `ask` reports a dead process
            self._send(function, arguments, False)

    def ask(self, function: str, *arguments: Any) -> Any:
        """Make a call, and return its value."""
        try:
            self._ready = self._ready or any(line.endswith(_READY) for line in self._replies)
            self._send(function, arguments, True)
            return pickle.load(self._replies)
        except OSError, EOFError, pickle.UnpicklingError:
            self.kill()
            raise WorkerLostError(
                f"its worker crashed or ran out of memory (status {self._process.wait()})"
            ) from None

    def _send(self, *request: Any) -> None:
        pickle.dump(request, self._requests)
        self._requests.flush()

    def kill(self) -> None:
        """End the process. Any thread may call it."""
        self._process.kill()

    def close(self) -> None:
        """End the process, and free its pipes."""
        self.kill()
        with suppress(OSError):
            self._requests.close()
        self._replies.close()
        self._process.wait()


class _Pool:
    """Idle workers, kept for a while because their imports take a second."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._idle: dict[Worker, threading.Timer] = {}
        self._lock = threading.Lock()

    def take(self, runtime: str = "") -> Worker:
        """An idle worker, brought into line with this process; or a new one."""
        while worker := self._pop(runtime):
            if worker.alive:
                here = os.getcwd(), sys.path, os.environ | ONE_THREAD
                worker.tell(f"{__name__}:_follow", *here)
                return worker
            worker.close()
        return Worker(runtime)

    def _pop(self, runtime: str) -> Worker | None:
        with self._lock:
            worker = next((each for each in self._idle if each.runtime == runtime), None)
            if worker:
                self._idle.pop(worker).cancel()
            return worker

    def keep(self, worker: Worker) -> None:
        timer = threading.Timer(_IDLE_SECONDS, self._retire, [worker])
        timer.daemon = True
        with self._lock:
            self._idle[worker] = timer
            timer.start()

    def _retire(self, worker: Worker) -> None:
        with self._lock:
            timer = self._idle.pop(worker, None)
        if timer:
            timer.cancel()
            worker.close()

    def close(self) -> None:
        for worker in list(self._idle):
            self._retire(worker)


pool = _Pool()
atexit.register(pool.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.forget)  # a child must not share its parent's pipes


def default_jobs() -> int:
    """A worker for each core, as far as the memory allows."""
    return room_for(cores())


def cores() -> int:
    """The cores; inside another pool's worker, the share that the pool gave it."""
    if multiprocessing.parent_process() is None:
        return int(cpu_count())
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(share), 1) if share.isdigit() else 1


def import_ahead(modules: Iterable[str]) -> None:
    """Import modules before they are needed, so that no fit's clock pays for it."""
    for name in modules:
        with suppress(Exception):  # the fit that needs it will report the fault
            importlib.import_module(name)


def serve() -> None:
    """The worker's main loop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a model may print
    with suppress(BrokenPipeError):
        os.write(replies.fileno(), _READY)
    with suppress(OSError):  # short of memory, Linux should kill this process and not the driver
        Path("/proc/self/oom_score_adj").write_text("900")
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    gc.set_threshold(20_000)  # imports make many objects and no garbage
    while True:
        function, arguments, answer = calls.get()
        value = pkgutil.resolve_name(function)(*arguments)
        if answer:
            with suppress(BrokenPipeError):
                pickle.dump(value, replies)
                replies.flush()


def _listen(requests: IO[bytes], calls: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        for folder in scratch:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)


def _follow(folder: str, path: list[str], environment: dict[str, str]) -> None:
    with suppress(FileNotFoundError):  # a quick search may be over, and its folder gone
        os.chdir(folder)
    sys.path[:] = path
    for name in set(os.environ) - set(environment):
        del os.environ[name]
    os.environ.update(environment)
    importlib.invalidate_caches()
