"""From a blend's score to a whole distribution."""

from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Floats, State
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import polyline


@dataclass(frozen=True)
class Calibration:
    """Gives each score a distribution: polylines for its location and log σ, and a link."""

    knots: Floats
    location: Floats
    log_sigma: Floats
    link: Link

    @classmethod
    def plain(cls, link: Link, sigma: float) -> Calibration:
        """The scores as they stand, with one σ."""
        knots = np.array([0.0, 1.0])
        return cls(knots, knots, np.full(2, np.log(sigma)), link)

    def forecast(self, scores: Floats) -> Forecast:
        scale = np.exp(np.interp(scores, self.knots, self.log_sigma))
        return Forecast(polyline(scores, self.knots, self.location), scale, self.link)

    def state(self) -> State:
        return {**vars(self), "link": self.link.state()}

    @classmethod
    def restore(cls, state: State) -> Calibration:
        return cls(**{**state, "link": Link.restore(state["link"])})
