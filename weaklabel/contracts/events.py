"""What event hooks see of a search."""

from typing import Protocol

lazy import optuna

from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.trial import Result


class Search(Protocol):
    """One search, as it runs.

    Attributes
    ----------
    study : the Optuna study.
    options : the search options.
    results : the trials that have ended, in that order. The first `resumed` are from earlier runs.
    finished : those of them that gave a model.
    began, deadline : the `time.time()` at which the command began, and at which trials must end.
    """

    study: optuna.Study
    options: SearchOptions
    results: list[Result]
    finished: list[Result]
    resumed: int
    began: float
    deadline: float

    def stop(self) -> None:
        """Start no more trials."""
