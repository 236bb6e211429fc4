"""Opens the Optuna study, in a journal file or a database, and mends it after a crash."""

import copy
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import optuna
from optuna.storages import BaseStorage, InMemoryStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from weaklabel.base.errors import InputError, SearchError
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.trial import Result
from weaklabel.execution.threads import SharedSetting

_verbosity = SharedSetting()


class _Journal(JournalFileBackend):
    """Optuna's journal file, for the one writer that the run folder's lock admits.

    Optuna's own lock would outlive a killed writer. It also syncs every line, which costs more than
    the rest of the driver's work, so here only a change of a trial's state is synced.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        with self._path.open("ab") as file:
            file.writelines(f"{json.dumps(log)}\n".encode() for log in logs)
            if any("state" in log for log in logs):
                file.flush()
                os.fsync(file.fileno())


def journal(path: Path) -> BaseStorage:
    """A journal file, less any line that a crash or a full disk left half written."""
    with path.open("a+b") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
    return JournalStorage(_Journal(path.absolute()))


def connect(storage: Any) -> BaseStorage | None:
    """The storage that the user gave, as a URL or as an Optuna object."""
    if storage is None or isinstance(storage, BaseStorage):
        return storage
    if not isinstance(storage, str):
        kind = type(storage).__name__
        raise InputError(f"storage must be a URL or an Optuna storage; got a {kind}")
    url = re.sub(r"^postgres(?=[:+])", "postgresql", storage)  # libpq takes both, SQLAlchemy one
    try:
        return optuna.storages.RDBStorage(url, {"pool_pre_ping": True})
    except Exception as error:
        reason = _reason(error.__cause__ or error, storage)
        if isinstance(error, ImportError):
            reason += '. For PostgreSQL: pip install sqlalchemy "psycopg[binary]"'
    # Raised out here, so that the original and its password are not chained to it.
    raise InputError(f"cannot open the storage: {reason}")


def _reason(error: BaseException, url: Any) -> str:
    """An error's first line, without the URL's password or any piece of a misparsed one."""
    text = str(error).strip().partition("\n")[0]
    found = re.findall(r"(?:://[^:]*|^[^:/]*):(?!//)(.*)@|(?:password|pwd)=([^&;]*)", str(url))
    secrets = {form for pair in found for each in pair for form in (each, unquote(each))}
    pieces = {piece for secret in secrets for piece in re.split(r"[@/:?#]", secret)}
    for secret in sorted((secrets | pieces) - {""}, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text


@contextmanager
def guarding(storage: Any) -> Iterator[None]:
    """Turn a database's failure into a message with no password."""
    try:
        yield
    except Exception as error:
        module = sys.modules.get("sqlalchemy.exc")  # loaded only if there is a database
        causes = error, error.__cause__
        if not (module and any(isinstance(each, module.SQLAlchemyError) for each in causes)):
            raise
        raise SearchError(f"the storage failed: {_reason(error, storage)}") from None


def quiet() -> AbstractContextManager[None]:
    """Keep Optuna from logging each trial."""

    def silence() -> Callable[[], None]:
        level = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        return lambda: optuna.logging.set_verbosity(level)

    return _verbosity.changed(silence)


class EndedStudy(optuna.Study):
    """A study that pickles as a copy of its trials.

    Its storage may hold a password, and may be gone by the time that the pickle is opened.
    """

    def __init__(self, study: optuna.Study, storage: BaseStorage) -> None:
        name, memory = study.study_name, InMemoryStorage()
        super().__init__(name, storage, study.sampler, study.pruner)
        optuna.copy_study(from_study_name=name, from_storage=storage, to_storage=memory)
        self._copy = optuna.load_study(study_name=name, storage=memory)

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.copy, (self._copy,)


def open_study(
    storage: BaseStorage, name: str, options: SearchOptions, earlier: Sequence[Result]
) -> optuna.Study:
    """A new study, or the one that gave the `earlier` trials."""
    pruner = options.pruner or optuna.pruners.MedianPruner(n_startup_trials=5)
    if earlier and name not in optuna.get_all_study_names(storage):
        raise InputError(
            f'cannot resume: the study "{name}" is not in this storage. '
            "Give the same --storage as before, or none if there was none"
        )
    study = optuna.create_study(
        storage=storage, study_name=name, pruner=pruner, load_if_exists=True
    )
    count = _mend(study, earlier)
    # With its first seed, a resumed sampler would draw its first trials again.
    seed = np.random.default_rng([options.seed, count]).integers(2**31) if count else options.seed
    study.sampler = options.sampler or optuna.samplers.TPESampler(seed=int(seed))
    if options.sampler and count:
        study.sampler.reseed_rng()
    return study


def _mend(study: optuna.Study, earlier: Sequence[Result]) -> int:
    """End the trials that a killed run left open. Returns the number of trials."""
    for _ in study.get_trials(False, [TrialState.WAITING]):
        study.ask()
    stored = {result.number: result for result in earlier}
    for trial in study.get_trials(False, [TrialState.RUNNING]):
        if trial.number in stored:
            tell(study, stored[trial.number])
        else:
            study.tell(trial.number, state=TrialState.FAIL)
    count = len(study.get_trials(False))
    if max(stored, default=-1) >= count:
        raise InputError("cannot resume: the study has lost trials that the run folder holds")
    return count


def tell(study: optuna.Study, result: Result) -> optuna.trial.FrozenTrial:
    """Give the study a trial's verdict."""
    if result.status == "finished":
        return study.tell(result.number, result.loss)
    return study.tell(result.number, state=TrialState.FAIL if result.error else TrialState.PRUNED)
