"""Runs a set of checks on one plugin, and gathers what failed."""

import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from weaklabel.base.archive import read_archive, write_archive
from weaklabel.base.errors import InputError
from weaklabel.base.stateful import Stateful
from weaklabel.base.text import did_you_mean
from weaklabel.registry.manager import Registry


class ConformanceError(AssertionError):
    """A plugin breaks its contract.

    Attributes
    ----------
    failures : the reason that each failed check gave, by the check's name.
    """

    def __init__(self, message: str, failures: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.failures = failures or {}


class Suite:
    """The checks of one plugin: each is a method named `check_<name>`."""

    kind: ClassVar[str]

    def __init__(self, name: str, plugins: Iterable[Any]) -> None:
        self.plugins = list(plugins)
        self.registry = Registry(self.plugins)
        self.record = self.registry.find(self.kind, name)
        self.target = self.record.load()

    @classmethod
    def checks(cls) -> list[str]:
        """The names of the checks, in the order in which they run."""
        return [name.removeprefix("check_") for name in vars(cls) if name.startswith("check_")]

    def run(self, only: Collection[str] | None, skip: Collection[str]) -> None:
        for name in {*(only or ()), *skip} - set(self.checks()):
            raise InputError(f'there is no check "{name}". {did_you_mean(name, self.checks())}')
        errors: dict[str, Exception] = {}
        for name in self.checks() if only is None else only:
            try:
                if name not in skip:
                    getattr(self, f"check_{name}")()
            except Exception as error:
                errors[name] = error
        if errors:
            failures = {name: _reason(error) for name, error in errors.items()}
            lines = "".join(f"\n  {name}: {reason}" for name, reason in failures.items())
            cause = next(iter(errors.values()))
            raise ConformanceError(f"{self.record} failed:{lines}", failures) from cause


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, ConformanceError) else f"{type(error).__name__}: {error}"


def require(condition: Any, reason: str) -> None:
    """Fail the check unless the condition holds."""
    if not condition:
        raise ConformanceError(reason)


def require_close(found: Any, expected: Any, reason: str, tolerance: float = 1e-6) -> None:
    """Fail the check unless two arrays agree, relative to their largest entry."""
    found, expected = (np.asarray(dense(each), float) for each in (found, expected))
    require(found.shape == expected.shape, f"{reason}: shapes {found.shape} and {expected.shape}")
    gap = np.abs(found - expected).max(initial=0)
    require(gap <= tolerance * (1 + np.abs(expected).max(initial=0)), f"{reason}, by {gap:.3g}")


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@contextmanager
def during(activity: str) -> Iterator[None]:
    """Say in the reason for a failure which case it was."""
    try:
        yield
    except Exception as error:
        raise ConformanceError(f"{activity}: {_reason(error)}") from error


def reloaded[S: Stateful](fitted: S) -> S:
    """The object after a trip through a model file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "state.wlm")
        write_archive(path, {"state": fitted.state()})
        return type(fitted).restore(read_archive(path)["state"])


def require_rowwise(apply: Callable[[Any], Any], rows: Any) -> None:
    """Fail the check unless a row gives the same result alone as among the others."""
    together = dense(apply(rows))
    for at in (0, 1, len(together) - 1):
        reason = "a row's result alone differs from its result in a batch"
        require_close(apply(rows[at : at + 1]), together[at : at + 1], reason, 1e-4)
