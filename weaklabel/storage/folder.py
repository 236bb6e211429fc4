"""The folder that a fit writes: who may use it, and how its model is replaced."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from weaklabel.base.errors import InputError, SearchError
from weaklabel.fitted.file import MODEL_FILE
from weaklabel.storage.checkpoint import Checkpoint, has_trials

_LOCK = ".lock"


@contextmanager
def open_run(folder: Path, resume: bool, overwrite: bool) -> Iterator[Checkpoint]:
    """Lock a run folder, and give the search to work on.

    Each search has a numbered folder, so a new one can fail without harm to the one before. A
    search that finishes no trial leaves nothing behind.
    """
    with _claimed(folder):
        found = searches(folder)
        resumable = [path for path in found if has_trials(path)]
        _check(folder, bool(resumable), resume, overwrite)
        number = int(found[-1].name.removeprefix("search-")) + 1 if found else 1
        path = resumable[-1] if resume and resumable else folder / f"search-{number}"
        try:
            yield Checkpoint(path)
        except OSError as error:
            if error.errno is None:
                raise
            kept = ". The finished trials are kept for --resume" if has_trials(path) else ""
            raise SearchError(f"the run in {folder} stopped: {error}{kept}") from error
        finally:
            if not has_trials(path):
                shutil.rmtree(path, ignore_errors=True)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    made = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    lock = FileLock(folder / _LOCK, blocking=False)  # the system frees it if we are killed
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another fit is using {folder}. Wait, or choose another --out") from None
    except OSError as error:
        raise InputError(f"cannot use {folder} as a run folder: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()


def searches(folder: Path) -> list[Path]:
    """The search folders, oldest first."""
    found = [path for path in folder.iterdir() if re.fullmatch(r"search-\d+", path.name)]
    return sorted(found, key=lambda path: int(path.name.removeprefix("search-")))


def _check(folder: Path, resumable: bool, resume: bool, overwrite: bool) -> None:
    model = (folder / MODEL_FILE).exists()
    if resume and model and not resumable:
        raise InputError(f"{folder} holds a model but no trials to resume. Pass --overwrite")
    if (model or resumable) and not (resume or overwrite):
        raise InputError(
            f"{folder} already holds {'a model' if model else 'an unfinished search'}. "
            "Pass --resume to add to it or --overwrite to replace it, or choose another --out"
        )
