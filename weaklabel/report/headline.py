"""The report's findings, in words and rows that a reader can take in at a glance."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from weaklabel.base.text import number
from weaklabel.report.charts import Axis, Bars, percent
from weaklabel.report.checks import spans_decades
from weaklabel.report.overview import MOST_ROWS, Overview

_MEANINGS = {
    "mean": "Mean",
    "median": "Median",
    "q0.1": "One in ten is below",
    "q0.9": "One in ten is above",
    "sd": "Standard deviation",
    "gini": "Gini coefficient",
}


class Target(NamedTuple):
    """The target's name and unit, each "" if no label gives it; and whether it has units at all."""

    name: str
    unit: str
    scaled: bool

    @classmethod
    def of(cls, summary: Mapping[str, Any]) -> Target:
        name, unit = (
            next((str(own[key]) for own in summary["labels"].values() if own.get(key)), "")
            for key in ("target", "unit")
        )
        return cls(name, unit, summary.get("units", True))

    @property
    def units(self) -> str:
        """What follows "in"."""
        return (self.unit or "the target’s units") if self.scaled else "standard scores"

    def amount(self, value: float) -> str:
        """A value with the unit."""
        text = number(float(value))
        if self.unit in ("$", "£", "€", "¥"):
            return f"−{self.unit}{text[1:]}" if value < 0 else self.unit + text
        return f"{text} {self.unit}".strip()


def basis(overview: Overview) -> str:
    """Which rows the figures are about, and how they count."""
    sample = overview.sample
    said = [
        "Intervals hold the population’s figure 19 times in 20, and allow for the sample and "
        "for the coarseness of the labels."
    ]
    if overview.weighted:
        said.append(
            f"All figures use the sampling weights, which make the rows worth "
            f"{number(round(sample.sizes[0]))} of equal weight."
        )
    if (sample.counts != 1).any():
        said.append("Each row counts as many times as its count says.")
    if not overview.weighted:
        said.append("No sampling weights were given.")
    if sample.clusters is not None:
        said.append(f"The rows were sampled in {sample.clusters.max() + 1:,} clusters.")
    if overview.modelled:
        said.append("Some rows never entered the table, so the figures are the model’s for all.")
    if overview.thinned:
        said.append(f"This page uses {MOST_ROWS:,} rows drawn at random; weaklabel stats uses all.")
    return " ".join(said)


def spread(overview: Overview, distribution: pd.DataFrame, target: Target) -> dict[str, Any]:
    """The lead, the tiles, the table of figures, and the shares in round ranges."""
    found = overview.figures.set_index("statistic")
    mean, median, low, high = (target.amount(found["estimate"][k]) for k in list(_MEANINGS)[:4])
    ranges = {
        k: f"{number(float(a))} to {number(float(b))}"
        for k, a, b in found[["lower", "upper"]].itertuples()
    }
    first, last = found["estimate"][["q0.1", "q0.9"]]
    edges = _edges(first, last, spans_decades(distribution), overview)
    written = [number(float(edge), 6) for edge in edges]
    names = [
        f"Under {written[0]}",
        *(f"{a} to {b}" for a, b in pairwise(written)),
        f"{written[-1]} or more",
    ]
    shares = overview.shares(edges).tolist()
    return {
        "lead": f"The mean is {mean} and the median is {median}. "
        f"Eight values in ten lie between {low} and {high}.",
        "tiles": [
            ("Mean", ranges["mean"], mean),
            ("Median", ranges["median"], median),
            ("Top tenth starts at", ranges["q0.9"], high),
        ],
        "rows": [
            (meaning, float(found["estimate"][k]), ranges[k])
            for k, meaning in _MEANINGS.items()
            if k in ranges
        ],
        "shares": Bars("", names, shares, Axis("", 0, max(shares), label=percent)),
    }


def groups(overview: Overview, target: Target) -> list[dict[str, Any]]:
    """For each column: a sentence, and each group's mean with its interval, largest first."""
    found = []
    for name, table in overview.groups.items():
        means = table[table["statistic"] == "mean"].reset_index(drop=True)
        means["median"] = table["estimate"][table["statistic"] == "median"].to_numpy()
        means["value"] = ["(blank)" if pd.isna(value) else str(value) for value in means["value"]]
        axis = Axis.around("", means[["lower", "upper"]].to_numpy())
        for column, source in (("start", "lower"), ("point", "estimate"), ("end", "upper")):
            means[column] = axis.place(means[source], 0, 100)
        rows = means.sort_values("estimate", ascending=False).to_dict("records")
        top, bottom = rows[0], rows[-1]
        text = (
            f"The mean is highest for “{top['value']}”, at {target.amount(top['estimate'])}, and "
            f"lowest for “{bottom['value']}”, at {target.amount(bottom['estimate'])}."
        ) + " Their intervals overlap, so that may be chance." * (top["lower"] < bottom["upper"])
        found.append({"name": name, "text": text, "rows": rows})
    return found


def drivers(importance: pd.DataFrame) -> list[str]:
    """The few columns that move a prediction most."""
    change = importance["change"]
    return list(importance["feature"][change > change.max() / 4][:3])


def _edges(low: float, high: float, log: bool, overview: Overview) -> Any:
    """A few round values across the middle of the distribution, inside the target's range."""
    scale = overview.training.problem.scale
    if log and low > 0:
        edges = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        edges = edges[:: len(edges) // 9 + 1]
    else:
        room = max((high - low) / 4, 3 * scale.step) or abs(high) or 1.0
        edges = np.array(Axis("", low - room, high + room, most_ticks=10).round_values())
    inside = edges[(edges > scale.edges[0]) & (edges <= scale.edges[1])]
    return inside if len(inside) else np.array([high])
