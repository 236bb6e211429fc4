"""Labels that confine a row's value: exact, censored on either side, or in a bracket."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from weaklabel import (
    Bools,
    Description,
    Forecast,
    LabelTerm,
    Link,
    Measure,
    Supervision,
    Table,
    interval_loss,
)
from weaklabel_plugins.supervision.intervals.forms import read_bounds

_KINDS = {
    "exact": ("Exact values", "exact value"),
    "between": ("Between two bounds", "range"),
    "at_least": ("“At least” a bound", "lower bound"),
    "at_most": ("“At most” a bound", "upper bound"),
    "unlabelled": ("Rows with no value or bound", ""),
}


class Intervals(Supervision):
    """Each label costs −log P(lower ≤ y ≤ upper), or −log density for an exact value."""

    measures = {
        "rmse": Measure("Error on exact values (RMSE)"),
        "mae": Measure("Mean absolute error on exact values"),
        "coverage_90": Measure("Exact values inside the 90% band", True),
        "median_inside": Measure("Ranges that hold the predicted median", True),
    }

    def __init__(self, table: Table, **columns: Any) -> None:
        read = read_bounds(table, **columns)
        lower, upper, self.notes = read.lower, read.upper, read.notes
        self.lower, self.upper = self.row_bounds = lower, upper
        self.labelled = np.isfinite(lower) | np.isfinite(upper)
        self.floors, self.ceilings = lower[self.labelled], upper[self.labelled]

    def term(self, link: Link) -> LabelTerm:
        lower, upper = link.interval(self.floors, self.ceilings)
        # The Jacobian makes the likelihoods of exact values comparable across transforms.
        exact, offset = lower == upper, None
        if exact.any():
            offset = np.zeros(len(exact))
            offset[exact] = -link.transform.log_slope(self.floors[exact])
        loss = partial(interval_loss, noise=link.noise)
        return LabelTerm(self.labelled, loss, offset=offset, lower=lower, upper=upper)

    def describe(self) -> dict[str, Any]:
        below, above = np.isfinite(self.floors), np.isfinite(self.ceilings)
        exact = self.floors == self.ceilings
        return {
            "exact": int(exact.sum()),
            "between": int((below & above & ~exact).sum()),
            "at_least": int((~above).sum()),
            "at_most": int((~below).sum()),
            "unlabelled": int((~self.labelled).sum()),
        }

    @classmethod
    def present(cls, facts: Mapping[str, Any]) -> Description:
        rows = [(heading, facts[key]) for key, (heading, _) in _KINDS.items() if facts.get(key)]
        counts = {noun: facts[key] for key, (_, noun) in _KINDS.items() if noun and facts[key]}
        return Description(rows, counts, exact=list(counts) == ["exact value"])

    def score(self, forecast: Forecast, rows: Bools) -> dict[str, float]:
        chosen = np.flatnonzero(rows & self.labelled)
        exact = self.lower[chosen] == self.upper[chosen]
        found = {}
        if exact.any():
            own, y = forecast.take(chosen[exact]), self.lower[chosen[exact]]
            errors, (low, high) = own.prediction() - y, own.quantiles([0.05, 0.95]).T
            found["rmse"], found["mae"] = np.sqrt(np.mean(errors**2)), np.mean(np.abs(errors))
            found["coverage_90"] = np.mean((low <= y) & (y <= high))
        if not exact.all():
            chosen = chosen[~exact]
            median = forecast.take(chosen).quantiles([0.5])[:, 0]
            found["median_inside"] = np.mean(
                (self.lower[chosen] <= median) & (median <= self.upper[chosen])
            )
        return found
