"""Threads: the limits of native libraries, for calls that may overlap, and a pool of our own."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController, get_cached_controller


class SharedSetting:
    """The last call to leave restores what the first one found.

    If each restored what it had found itself, the last could put back another's change for good.
    """

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0

    @contextmanager
    def changed(self, change: Callable[[], Callable[[], object]]) -> Iterator[None]:
        """Make a change for a while. `change` returns the function that undoes it."""
        with self._lock:
            undo = change()
            if not self._holders:
                self._undo = undo
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._undo()


_blas = SharedSetting()


@contextmanager
def limited(threads: int) -> Iterator[None]:
    """Limit the threads of the native libraries that are loaded."""
    pools = get_cached_controller()
    paths = [each["filepath"] for each in pools.info() if _is_shared(each)]
    shared = pools.select(filepath=paths)
    own = pools.select(
        filepath=[e.filepath for e in pools.lib_controllers if e.filepath not in paths]
    )

    def change() -> Callable[[], None]:
        limiter = shared.limit(limits=threads)
        _release(shared)

        def undo() -> None:
            limiter.restore_original_limits()
            _release(shared)

        return undo

    with _blas.changed(change), own.limit(limits=threads):
        yield


def threaded[A, B](work: Callable[[A], B], items: Sequence[A]) -> list[B]:
    """Work on each item, in as many threads as BLAS may use now: so in just one inside a worker."""
    allowed = [
        each["num_threads"] for each in get_cached_controller().select(user_api="blas").info()
    ]
    stated = os.environ.get("OMP_NUM_THREADS", "")
    fallback = int(stated) if stated.isdigit() else os.process_cpu_count() or 1
    threads = min(min(allowed, default=fallback), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    with limited(1), ThreadPoolExecutor(threads, initializer=_limit_this_thread) as pool:
        return list(pool.map(work, items))


def _limit_this_thread() -> None:
    pools = get_cached_controller()
    own = [each["filepath"] for each in pools.info() if not _is_shared(each)]
    pools.select(filepath=own).limit(limits=1)


def _is_shared(library: dict[str, Any]) -> bool:
    """Whether it has one limit for the process. Under OpenMP and MKL, each thread has its own."""
    local = library["internal_api"] in ("openmp", "mkl")
    return not local and library.get("threading_layer") != "openmp"


def _release(pools: ThreadpoolController) -> None:
    """Once a thread sets OpenBLAS's limit, threadpoolctl ignores others until it ends a block."""
    with pools.limit():
        pass
