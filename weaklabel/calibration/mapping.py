"""From a blend's score to a whole distribution."""

from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Floats, Matrix, State
from weaklabel.calibration.beyond import Beyond
from weaklabel.calibration.spread import Conditions, Spread
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import polyline


@dataclass(frozen=True)
class Calibration:
    """Gives each row a distribution.

    Attributes
    ----------
    knots, location, log_sigma : polylines in the score.
    saturation : past the knots, where no score was checked, the location levels off at this rate.
    spread : how the noise depends on the row, besides its score.
    blur : a polyline (2, k) in the location: the s.d. of the calibration's own error there.
    beyond : moves the rows that lie past the labels.
    """

    knots: Floats
    location: Floats
    log_sigma: Floats
    link: Link
    saturation: float = 0.0
    spread: Spread | None = None
    blur: Floats | None = None
    beyond: Beyond | None = None

    @classmethod
    def plain(cls, link: Link, sigma: float) -> Calibration:
        """The scores as they stand, with one σ."""
        knots = np.array([0.0, 1.0])
        return cls(knots, knots, np.full(2, np.log(sigma)), link)

    def line(self, scores: Floats, X: Matrix) -> Floats:
        """The location, were it to go straight on past the knots."""
        location = polyline(scores, self.knots, self.location)
        return self.beyond.moved(location, X) if self.beyond else location

    def forecast(self, scores: Floats, rows: Conditions | None = None) -> Forecast:
        """The distribution of each row's latent value, were the calibration exact."""
        log_sigma: Floats = np.interp(scores, self.knots, self.log_sigma)
        if rate := self.saturation:
            beyond = scores - np.clip(scores, self.knots[0], self.knots[-1])
            scores = scores - beyond + np.sign(beyond) * np.log1p(rate * np.abs(beyond)) / rate
        location = polyline(scores, self.knots, self.location)
        if self.spread and rows:
            location, log_sigma = self.spread.apply(rows, location, log_sigma)
        if self.beyond and rows:
            location = self.beyond.moved(location, rows.X)
        return Forecast(location, np.exp(log_sigma), self.link)

    def blurred(self, forecast: Forecast) -> Forecast:
        """The forecast, widened by the calibration's own error."""
        if self.blur is None:
            return forecast
        return forecast.widened(np.interp(forecast.location, self.blur[0], self.blur[1]) ** 2)

    def state(self) -> State:
        return vars(self) | {
            "link": self.link.state(),
            "spread": self.spread and vars(self.spread),
            "beyond": self.beyond and self.beyond.state(),
        }

    @classmethod
    def restore(cls, state: State) -> Calibration:
        parts: State = {"link": Link.restore(state["link"])}
        if spread := state.get("spread"):
            parts["spread"] = Spread(**spread)
        if beyond := state.get("beyond"):
            parts["beyond"] = Beyond.restore(beyond)
        return cls(**state | parts)
