"""What a fresh fit still knows about its training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from weaklabel.base.types import Bools, Floats, Ints, State
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.posterior import Posterior
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.tables import Table


@dataclass(eq=False)
class Training:
    """The training rows.

    Attributes
    ----------
    forecast : each row's distribution given its features; out-of-fold where it was held out.
    unseen : the rows whose forecast owes nothing to their labels, not even through early stopping
        or selection. Held-out figures use these alone.
    origin : where counted rows were written out as copies, the input row of each.
    calibration, scores : what gave the forecast, which leaves out the calibration's own error.
    """

    table: Table
    problem: Problem
    forecast: Forecast
    unseen: Bools
    origin: Ints | None = None
    calibration: Calibration | None = None
    scores: Floats | None = None

    @property
    def given(self) -> Ints:
        """A position here for each row of the user's table."""
        if self.origin is None:
            return np.arange(len(self.table))
        return np.unique(self.origin, return_index=True)[1]

    @property
    def clusters(self) -> Ints | None:
        """A code for each row's group or subject, if rows were sampled in such."""
        return self.problem.folds.clusters if self.problem.folds.clock is None else None

    @cached_property
    def joint(self) -> Posterior:
        """The rows' values given their own labels too, with how comparisons couple them."""
        return Posterior(self.problem, self.forecast)

    @cached_property
    def posterior(self) -> Forecast:
        """Each row's distribution given its own labels too."""
        own = self.joint.forecast
        return self.calibration.blurred(own) if self.calibration else own

    @property
    def learnt(self) -> dict[str, State]:
        """The nuisance parameters that are plain numbers, and so apply to new labels too."""
        return {
            name: {key: value for key, value in own.items() if isinstance(value, int | float)}
            for name, own in self.problem.learnt.items()
        }

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The label types' own tables, by name."""
        return {
            key: pd.DataFrame(columns)
            for name, labels in self.problem.labels.items()
            for key, columns in labels.tables(
                self.joint.learnt.get(name, {}), self.posterior
            ).items()
        }
