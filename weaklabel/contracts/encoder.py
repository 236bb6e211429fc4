"""The base class of feature plugins."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from weaklabel.base.errors import InputError
from weaklabel.base.stateful import Stateful
from weaklabel.base.types import Matrix

_device = ContextVar("device", default="cpu")


@contextmanager
def encoding_on(device: str) -> Iterator[None]:
    """Give this device to the encoders that run meanwhile in this thread."""
    with _device.set(device):
        yield


class Encoder(Stateful):
    """Turns one column of text into features. Only `transform` must be written.

    Parameters
    ----------
    **options : the values of its record's keywords after the first, where they were given.
    """

    class BadValue(InputError):
        """Raise `self.BadValue(position, "is not a...")`, and the user is shown the row."""

        def __init__(self, position: int, problem: str) -> None:
            super().__init__(position, problem)
            self.position, self.problem = position, problem

    def __init__(self, **options: Any) -> None:
        self.options = options

    @staticmethod
    def current_device() -> str:
        """Where to compute: the fit's "cpu" or "cuda" for the training rows, and later "cpu"."""
        return _device.get()

    def fit(self, values: list[str | None]) -> None:
        """Learn from the training rows. Blank cells are None."""

    def names(self) -> list[str] | None:
        """What each feature stands for, to show beside its coefficient. By default, its number."""
        return None

    def transform(self, values: list[str | None]) -> Matrix:
        """Return finite features of about unit size, dense or sparse: (len(values), width)."""
        raise NotImplementedError
