"""The contract for label types."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from weaklabel.base.types import Floats
lazy from weaklabel.base.types import Bools, Ints
lazy from weaklabel.contracts.model import Space
lazy from weaklabel.contracts.scale import Scale
lazy from weaklabel.distributions.forecast import Forecast
lazy from weaklabel.distributions.link import Link
lazy from weaklabel.distributions.transforms import Transform
lazy from weaklabel.losses.objective import Objective
lazy from weaklabel.losses.terms import Term


class Supervision(ABC):
    """Labels of one type, read for one table. Only `__init__` and `term` are required.

    It is built as `cls(table, **keywords)`, with those of its record's keywords that the user
    gave. It is sent to workers, so it should keep arrays and not the table.

    Attributes
    ----------
    floors, ceilings : for each label that has units, the value that it puts the target above, and
        below; ±inf for an open side. They set the latent scale, and decide whether the labels can
        determine one.
    row_bounds : arrays (rows,), lower and upper, where labels bound each row's own value.
    groups : a code for each row, where rows must share a fold for their labels to stay whole.
    notes : sentences for the user about how the labels were read.
    identity_only : whether the labels make sense only for an untransformed target.
    defaults, space : parameters for `regularise`, and the ranges that a search may try.
    """

    floors: Floats = np.empty(0)
    ceilings: Floats = np.empty(0)
    row_bounds: tuple[Floats, Floats] | None = None
    groups: Ints | None = None
    notes: Sequence[str] = ()
    identity_only: ClassVar[bool] = False
    defaults: ClassVar[Mapping[str, Any]] = {}
    space: ClassVar[Space] = {}

    @abstractmethod
    def term(self, link: Link) -> Term | None:
        """The labels' negative log-likelihood, or None if they only act after the fit."""

    @staticmethod
    def example(y: Floats, rng: np.random.Generator) -> Mapping[str, Any] | None:
        """Label keywords for rows whose true values are `y`, for `weaklabel.testing`."""
        return None

    def describe(self) -> dict[str, Any]:
        """Counts and other facts about the labels, as JSON values."""
        return {}

    def score(self, forecast: Forecast, rows: Bools) -> dict[str, float]:
        """Measures that a user can read, over the labels that involve only the marked rows."""
        return {}

    def regularise(self, objective: Objective, params: Mapping[str, Any]) -> Objective:
        """Amend the objective that a trial trains on, given that trial's parameters."""
        return objective

    def calibrate(self, forecast: Forecast, scale: Scale) -> Transform | None:
        """A better transform, given the out-of-fold forecast of the training rows; or None."""
        return None
