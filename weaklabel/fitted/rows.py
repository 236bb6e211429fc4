"""What a fresh fit still knows about its training rows."""

from dataclasses import dataclass
from functools import cached_property

from weaklabel.base.types import Bools
from weaklabel.calibration.posterior import own_estimates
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
    """

    table: Table
    problem: Problem
    forecast: Forecast
    unseen: Bools

    @cached_property
    def posterior(self) -> Forecast:
        """Each row's distribution given its own labels too."""
        return own_estimates(self.problem, self.forecast)
