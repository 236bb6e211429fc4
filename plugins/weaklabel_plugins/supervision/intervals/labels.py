"""Labels that confine a row's value: exact, censored on either side, or in a bracket."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from weaklabel import (
    Bools,
    Description,
    Extent,
    Floats,
    Forecast,
    Ints,
    LabelTerm,
    Link,
    Measure,
    Objective,
    State,
    Supervision,
    Table,
    Term,
    interval_loss,
)
from weaklabel_plugins.supervision.intervals.mistakes import (
    find_boxes,
    mistake_rates,
    with_mistakes,
    without_wild_values,
)
from weaklabel_plugins.supervision.intervals.reading.forms import read_bounds
from weaklabel_plugins.supervision.intervals.steps import inclusive, read_step
from weaklabel_plugins.supervision.intervals.truncation import read_window, truncated_loss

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

    def __init__(
        self,
        table: Table,
        step: Any = None,
        truncated_below: Any = None,
        truncated_above: Any = None,
        **columns: Any,
    ) -> None:
        read = read_bounds(table, **columns)
        self.name, self.unit, self.step = (
            read.name,
            read.unit,
            read_step(step, read.lower, read.upper),
        )
        lower, upper = inclusive(read, self.step) if self.step else (read.lower, read.upper)
        lower, upper, wild = without_wild_values(lower, upper)
        self.notes = [*read.notes, *wild]
        if self.step and step is None:
            self.notes.append("The target is taken to be a count. If it is not, give --step 0.")
        self.labelled, self.window = np.isfinite(lower) | np.isfinite(upper), None
        if truncated_below is not None or truncated_above is not None:
            self.window = low, high = read_window(
                table, truncated_below, truncated_above, lower, upper
            )
            lower, upper = np.maximum(lower, low), np.minimum(upper, high)
        self.lower, self.upper = self.row_bounds = lower, upper
        self.floors, self.ceilings = lower[self.labelled], upper[self.labelled]

    def extent(self) -> Extent:
        extent = replace(super().extent(), step=self.step)
        if self.window is None:
            return extent
        # Among positive limits, as with delayed entry, a 0 is a row that was there from the start.
        low, high = self.window
        low = low[low != 0] if low.max() > 0 else low
        ends = (
            low[np.isfinite(low)].min(initial=np.inf),
            high[np.isfinite(high)].max(initial=-np.inf),
        )
        least, most = (float(end if np.isfinite(end) else -end) for end in ends)
        return replace(extent, observed=(least, most))

    def term(self, link: Link) -> LabelTerm:
        return self.term_of(link, slice(None))

    def term_of(self, link: Link, rows: Ints | slice) -> LabelTerm:
        labelled = self.labelled[rows]
        values = self.lower[rows][labelled]
        lower, upper = link.interval(values, self.upper[rows][labelled])
        # The Jacobian makes the likelihoods of exact values comparable across transforms.
        exact, offset = lower == upper, None
        if exact.any():
            offset = np.zeros(len(exact))
            offset[exact] = -link.transform.log_slope(values[exact])
        loss = partial(interval_loss, noise=link.noise)
        data: dict[str, Any] = {"lower": lower, "upper": upper}
        if self.window:
            data["low"], data["high"] = link.interval(
                *(side[rows][labelled] for side in self.window)
            )
            loss = partial(truncated_loss, loss=loss)
        return LabelTerm(labelled, loss, offset=offset, **data)

    @cached_property
    def _boxes(self) -> tuple[Floats, Floats] | None:
        return None if self.window else find_boxes(self.floors, self.ceilings)

    def learn(self, term: Term, others: Objective, forecast: Forecast) -> State:
        if self._boxes is None:
            return {}
        box = np.searchsorted(self._boxes[0], self.floors)
        return mistake_rates(forecast.location[self.labelled], box, term.label_weights())

    def adjust(self, term: Term, learnt: State, link: Link) -> Term:
        if not learnt or self._boxes is None or not isinstance(term, LabelTerm):
            return term
        return with_mistakes(term, link.interval(*self._boxes), learnt["slip"], learnt["stray"])

    def describe(self) -> dict[str, Any]:
        below, above = np.isfinite(self.floors), np.isfinite(self.ceilings)
        exact = self.floors == self.ceilings
        return {
            "exact": int(exact.sum()),
            "between": int((below & above & ~exact).sum()),
            "at_least": int((~above).sum()),
            "at_most": int((~below).sum()),
            "unlabelled": int((~self.labelled).sum()),
            **{
                key: value
                for key, value in (("target", self.name), ("unit", self.unit), ("step", self.step))
                if value
            },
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
        forecast = replace(forecast, within=self.window)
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
