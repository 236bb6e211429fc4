"""The folder that a fit writes: who may use it, and how its model is replaced."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from weaklabel.checkpoint import Checkpoint, has_trials
from weaklabel.errors import InputError, SearchError
from weaklabel.model_file import MODEL_FILE
from weaklabel.outputs import write_outputs
from weaklabel.predictor import Predictor

#: Where the old model goes when the search that was to replace it is interrupted.
PREVIOUS_MODEL = "previous.wlm"
_LOCK, _DRAFT = ".lock", ".draft"


@contextmanager
def open_run(folder: Path, resume: bool, overwrite: bool) -> Iterator[Checkpoint]:
    """Lock a run folder, and give the search to work on.

    Each search has a numbered folder, so a new one can fail without harm to the one before. A
    search that finishes no trial leaves nothing behind.
    """
    with _claimed(folder):
        searches = _searches(folder)
        resumable = [path for path in searches if has_trials(path)]
        _check(folder, bool(resumable), resume, overwrite)
        number = int(searches[-1].name.removeprefix("search-")) + 1 if searches else 1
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


def _searches(folder: Path) -> list[Path]:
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


def write_run(checkpoint: Checkpoint, predictor: Predictor) -> None:
    """Write the model and what describes it. Nothing is replaced until all of it is on disk."""
    folder = checkpoint.path.parent
    draft = folder / _DRAFT
    spare = predictor.summary["interrupted"] and (folder / MODEL_FILE).exists()
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        if spare and not checkpoint.saved:
            shutil.copyfile(folder / MODEL_FILE, draft / PREVIOUS_MODEL)
            predictor.summary["notes"].append(f"The model from before is now {PREVIOUS_MODEL}.")
        predictor.save(draft / MODEL_FILE)
        write_outputs(draft, predictor)
        for path in list(draft.iterdir()):
            path.replace(folder / path.name)
    except (OSError, InputError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise SearchError(
            f"cannot save the run in {folder}: {reason}. The finished trials are kept for --resume"
        ) from error
    finally:
        if not (folder / MODEL_FILE).exists():
            with suppress(OSError):  # a model without its report is better than none
                (draft / MODEL_FILE).replace(folder / MODEL_FILE)
        shutil.rmtree(draft, ignore_errors=True)
    for path in _searches(folder):
        if not spare and path != checkpoint.path and (path / "trials").is_dir():
            shutil.rmtree(path, ignore_errors=True)
