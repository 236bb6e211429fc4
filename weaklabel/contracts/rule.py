"""The contract for selection rules."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from weaklabel.base.types import Floats, Ints
from weaklabel.contracts.description import Sweep
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.trial import Result
from weaklabel.losses.objective import Objective


@dataclass(frozen=True)
class Candidates:
    """Finished trials, with their out-of-fold scores on one latent scale.

    Attributes
    ----------
    results : the trials.
    scores : array (rows, trials).
    losses : each trial's held-out loss per label on these rows.
    objective : the likelihood of these rows' labels.
    rows : these rows' positions in `problem`.
    """

    results: Sequence[Result]
    scores: Floats
    losses: Floats
    objective: Objective
    rows: Ints
    problem: Problem


@dataclass(frozen=True)
class Selection:
    """What to ship.

    Attributes
    ----------
    weights : a weight for each chosen position in `Candidates.results`.
    calibrate : if False, the one chosen model's scores are its point predictions as they stand.
    summary : JSON values to add to the run's summary.
    """

    weights: Mapping[int, float]
    calibrate: bool = True
    summary: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Proposal:
    """A trial to run: a model's name, and parameters named `<model or label type>.<name>`."""

    model: str
    params: Mapping[str, Any] = field(default_factory=dict)


class Rule(ABC):
    """Chooses among finished trials."""

    @abstractmethod
    def select(self, candidates: Candidates) -> Selection:
        """Choose. It is also called on parts of the rows, to measure the choice honestly."""

    def propose(self, problem: Problem, models: Sequence[str]) -> Sequence[Proposal] | None:
        """Trials to run, unpruned, in place of the usual search; or None for the usual search."""
        return None

    @staticmethod
    def sweep(summary: Mapping[str, Any]) -> Sweep | None:
        """Curves for the report, from a run's summary, to which `select` added its own."""
        return None
