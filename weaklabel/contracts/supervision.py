"""The contract for label types."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from weaklabel.base.text import title
from weaklabel.base.types import Bools, Floats, Ints, State
from weaklabel.contracts.description import Description, Measure
from weaklabel.contracts.model import Space
from weaklabel.contracts.scale import Extent, Scale
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import Power, Transform
from weaklabel.losses.judging.judges import learn_judges, with_judges
from weaklabel.losses.label_term import is_judged
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import Term
from weaklabel.tables.table import Table


class Supervision(ABC):
    """Labels of one type, read for one table. Only `__init__` and `term` are required.

    It is built as `cls(table, **keywords)`, with those of its record's keywords that the user
    gave. It is sent to workers, so it should keep arrays and not the table.

    Attributes
    ----------
    floors, ceilings, row_bounds, identity_only : the parts of the default `extent`.
    groups : a code for each row, where rows must share a fold for their labels to stay whole.
    notes : sentences for the user about how the labels were read.
    defaults, space : parameters for `regularise`, and the ranges that a search may try.
    searched : whether a default search tries that space. If not, only rules and users do.
    measures : what each of the keys of `score` means.
    """

    floors: Floats = np.empty(0)
    ceilings: Floats = np.empty(0)
    row_bounds: tuple[Floats, Floats] | None = None
    groups: Ints | None = None
    notes: Sequence[str] = ()
    identity_only: ClassVar[bool] = False
    defaults: ClassVar[Mapping[str, Any]] = {}
    space: ClassVar[Space] = {}
    searched: ClassVar[bool] = True
    measures: ClassVar[Mapping[str, Measure]] = {}

    @abstractmethod
    def term(self, link: Link) -> Term | None:
        """The labels' negative log-likelihood, or None if they only act after the fit."""

    def term_of(self, link: Link, rows: Ints) -> Term | None:
        """The term over some rows alone. Override it if that is much quicker than the whole."""
        return (term := self.term(link)) and term.take(rows)

    def extent(self) -> Extent:
        """What the labels say of the target's scale."""
        term = self.term(Link()) if len(self.floors) and not self.row_bounds else None
        reached = term is None or len(term.rows_of(np.arange(term.count))) <= term.count
        return Extent(self.floors, self.ceilings, reached, self.row_bounds, self.identity_only)

    def learn(self, term: Term, others: Objective, forecast: Forecast) -> State:
        """Learn the labels' own nuisance parameters; by default, the noise of a term's judges.

        Parameters
        ----------
        term, others : these labels before `adjust`, and those of the other types.
        forecast : every row's out-of-fold distribution, confined to its own bounds.

        Returns
        -------
        What `adjust` needs. The model keeps the plain numbers, and applies them to new labels.
        """
        return learn_judges(term, others, forecast) if is_judged(term) and term.weight else {}

    def adjust(self, term: Term, learnt: State, link: Link) -> Term:
        """The term, or any part of it, under what `learn` gave."""
        return with_judges(term, learnt) if is_judged(term) else term

    def remarks(self, learnt: State) -> Sequence[str]:
        """Sentences for the user about what `learn` gave."""
        return ()

    def check(self, others: Mapping[str, Supervision], table: Table) -> None:
        """Raise `InputError` if labels of other types, or the table, rule these out."""
        return

    def tables(self, learnt: State, posterior: Forecast) -> Mapping[str, Mapping[str, Any]]:
        """Tables of its own, such as `judges`, as columns. A run folder has each as a CSV file."""
        return {}

    @staticmethod
    def items(**keywords: Any) -> Table | None:
        """For a fit with no table: one of the rows that these keywords name, with its ids."""
        return None

    @staticmethod
    def example(y: Floats, rng: np.random.Generator) -> Mapping[str, Any] | None:
        """Label keywords for rows whose true values are `y`, for `weaklabel.testing`."""
        return None

    def describe(self) -> dict[str, Any]:
        """Counts and other facts about the labels, as JSON values."""
        return {}

    @classmethod
    def present(cls, facts: Mapping[str, Any]) -> Description:
        """What `describe` gave, for people to read."""
        return Description([(title(key), value) for key, value in facts.items() if value != 0])

    def score(self, forecast: Forecast, rows: Bools) -> dict[str, float]:
        """Measures that a user can read, over the labels that involve only the marked rows."""
        return {}

    def regularise(self, objective: Objective, params: Mapping[str, Any]) -> Objective:
        """Amend the objective that a trial trains on, given that trial's parameters."""
        return objective

    def calibrate(self, forecast: Forecast, scale: Scale) -> Transform | None:
        """A better transform, given the out-of-fold forecast of the training rows; or None.

        By default, a target that has no units becomes a standard score.
        """
        if scale.units:
            return None
        mean, variance, _ = forecast.moments()
        middle = np.average(mean, weights=scale.weights)
        total = np.average(variance + (mean - middle) ** 2, weights=scale.weights)
        return Power(centre=-float(middle / total**0.5), spread=float(total**-0.5))
