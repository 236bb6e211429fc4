"""The report's charts, each from its table of figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from weaklabel.base.text import number
from weaklabel.contracts.description import Sweep
from weaklabel.report.charts import Axis, Bars, Chart, percent
from weaklabel.report.checks import spans_decades

_MOST_DOTS = 1000


def progress(trials: Sequence[Mapping[str, Any]]) -> Chart | None:
    """Each finished trial's loss, and the best so far."""
    done = sorted((t["trial"], t["loss"], t["weight"]) for t in trials if t["status"] == "finished")
    if len(done) < 2:
        return None
    at, loss, weight = np.array(done).T
    best = np.minimum.accumulate(loss)
    # One wild trial must not flatten the rest.
    top = min(loss.max(), best[-1] + 4 * (np.median(loss) - best[-1]) + 0.02)
    chart = Chart(
        "Search progress",
        Axis.around("Trial", at, label=lambda v: "" if v % 1 else number(int(v))),
        Axis.around("Held-out loss", [best[-1], top]),
        "Lower is better. If the line is still falling on the right, a larger budget may help."
        + " Much worse trials sit on the top edge." * bool(top < loss.max()),
    )
    step = len(at) // _MOST_DOTS + 1
    chart.add("dots", "faint", at[::step], loss[::step], "Trial")
    chart.add("line", "model", np.repeat(at, 2)[1:], np.repeat(best, 2)[:-1], "Best so far")
    return chart.add("dots", "label", at[weight > 0], loss[weight > 0], "In the model")


def calibration(name: str, table: pd.DataFrame) -> Chart:
    """What was forecast against what was seen."""
    count = number(int(table["labels"].iloc[0]))
    if name == "values":
        title, x, y, low = "Are the bands right?", "Level of the forecast", "Values below it", 0.0
        caption = (
            f"From {count} held-out labels. The forecast’s 30% point should have 30% of the values "
            "below it, and so on. A range only narrows down where its value fell, so wide or "
            "open ranges can hide a fault."
        )
    else:
        title, x, y = f"Are the odds right? ({name})", "Favourite’s forecast chance", "It won"
        low = min(0.5, np.floor(10 * table["observed"].min()) / 10)
        caption = (
            f"From {count} held-out comparisons, grouped by confidence. Favourites that were given "
            "a 70% chance should win 70% of the time, and so on."
        )
    chart = Chart(title, Axis(x, low, 1, label=percent), Axis(y, low, 1, label=percent), caption)
    chart.add("line", "guide", [low, 1], [low, 1], "Perfect")
    chart.add("line", "model", table["forecast"], table["observed"], "Observed")
    return chart.add("dots", "model", table["forecast"], table["observed"])


def distribution(table: pd.DataFrame, quantiles: list[tuple[float, float]]) -> Chart:
    """The implied distribution function, over what the labels say of it."""
    log = spans_decades(table)
    table = table[table["value"] > 0] if log else table
    chart = Chart(
        "Does the model match the labels?",
        Axis.around("Value" + " (log scale)" * bool(log), table["value"], log=log),
        Axis("Rows at or below it", 0, 1, label=percent),
        "The line adds up the rows’ forecasts.",
    )
    chart.add("line", "model", table["value"], table["implied"], "The model")
    if "at_most" in table and table["at_most"].equals(table["at_least"]):
        chart.add("line", "label", table["value"], table["at_most"], "The labels")
    elif "at_most" in table:
        outline = pd.concat([table["at_most"], table["at_least"][::-1]])
        edge = pd.concat([table["value"], table["value"][::-1]])
        chart.add("area", "label", edge, outline, "What the labels allow")
        chart.caption += (
            " It should stay in or near the shaded region, which is wide where the labels say "
            "little and pinches shut where they settle the share."
        ) + " The region covers only the rows that have a value or a bound." * bool(quantiles)
    if quantiles:
        levels, values = np.array(quantiles).T
        chart.add("dots", "label", values, levels, "Known quantiles")
        chart.caption += (
            " The known quantiles were used in the fit, so meeting them is no test. Between and "
            "beyond them, the shape is an assumption."
        )
    return chart


def importance(table: pd.DataFrame) -> Bars | None:
    """A bar for each column."""
    if table.empty:
        return None
    change = table["change"].tolist()
    return Bars("", table["feature"].tolist(), change, Axis("", 0, max(change) or 1))


def effects(tables: Mapping[str, pd.DataFrame]) -> list[Chart | Bars]:
    """A chart for each main effect. They share one axis, so that their sizes compare."""
    if not tables:
        return []
    y = Axis.around("Mean prediction", np.concatenate([t["prediction"] for t in tables.values()]))
    return [_effect(name, table, y) for name, table in tables.items()]


def _effect(name: str, table: pd.DataFrame, y: Axis) -> Chart | Bars:
    value, prediction = table["value"], table["prediction"]
    if isinstance(value.iloc[0], str):
        ranked = table.sort_values("prediction", ascending=False).to_dict("list")
        return Bars(name, ranked["value"], ranked["prediction"], y, prediction.mean())
    if value.dtype.kind == "M":
        value = (value - pd.Timestamp(0)) / pd.Timedelta(days=1)
        x = Axis.around("Date", value, label=_date, most_ticks=3)
    else:
        x = Axis.around("Value", value)
    chart = Chart(name, x, y).add("line", "model", value, prediction)
    return chart.add("dots", "model", value, prediction)


def _date(days: float) -> str:
    return str(np.datetime64(round(days * 1440), "m")).removesuffix("T00:00").rpartition("T")[2]


def sweep(own: Sweep) -> Chart:
    """A rule's curves, each scaled to run from 0 to 1."""
    x, y = (
        Axis.around(own.parameter, own.values, log=True),
        Axis.around("Scaled from 0 to 1", [0, 1]),
    )
    chart = Chart(own.title, x, y, own.caption)
    chart.add(
        "line",
        "guide",
        [own.chosen] * 2,
        [-1, 2],
        f"Chosen: {own.parameter} = {number(own.chosen)}",
    )
    for (label, values), style in zip(own.curves.items(), ("model", "label"), strict=False):
        curve = (np.array(values) - min(values)) / (np.ptp(values) or 1)
        chart.add("line", style, own.values, curve, label).add("dots", style, own.values, curve)
    return chart
