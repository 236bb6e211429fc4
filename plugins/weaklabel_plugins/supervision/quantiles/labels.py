"""Known quantiles of the target. They give units to scores that have only an order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from weaklabel import (
    Bools,
    Curve,
    Description,
    Forecast,
    Link,
    Measure,
    Objective,
    Range,
    Scale,
    Supervision,
    Table,
)
from weaklabel_plugins.supervision.omega import with_omega
from weaklabel_plugins.supervision.quantiles.curve import quantile_curve
from weaklabel_plugins.supervision.quantiles.forms import read_quantiles


class Quantiles(Supervision):
    """Quantiles over the table's rows, applied by calibration after the fit.

    With `lambda` above 0 they also act during the fit, through the regulariser Ω. `units="raw"`
    gives the paper's own loss, whose λ depends on the target's units.
    """

    defaults = {"lambda": 0.0, "units": "standard"}
    space = {"lambda": Range(1e-3, 1e3, log=True), "units": ("standard", "raw")}
    searched = False
    measures = {"quantile_gap": Measure("Largest miss of a known quantile’s level", True)}

    def __init__(self, table: Table, quantiles: Any) -> None:
        self.levels, self.values = read_quantiles(quantiles)
        self.floors = self.ceilings = self.values

    def term(self, link: Link) -> None:
        return None

    def describe(self) -> dict[str, Any]:
        return {"levels": self.levels.tolist(), "values": self.values.tolist()}

    @classmethod
    def present(cls, facts: Mapping[str, Any]) -> Description:
        known = list(zip(facts["levels"], facts["values"], strict=True))
        rows = [(f"{100 * level:g}% quantile", value) for level, value in known]
        return Description(rows, {"known quantile": len(known)}, quantiles=known)

    def score(self, forecast: Forecast, rows: Bools) -> dict[str, float]:
        chosen = np.flatnonzero(rows)
        own = forecast.take(chosen[:: len(chosen) // 20_000 + 1])
        implied = own.marginal(forecast.link.transform.forward(self.values))
        return {"quantile_gap": float(np.abs(implied - self.levels).max())}

    def regularise(self, objective: Objective, params: Mapping[str, Any]) -> Objective:
        raw = params["units"] == "raw"
        if not (params["lambda"] or raw):
            return objective
        return with_omega(objective, self.levels, self.values, params["lambda"], raw)

    def calibrate(self, forecast: Forecast, scale: Scale) -> Curve:
        return quantile_curve(forecast, self.levels, self.values, scale)
