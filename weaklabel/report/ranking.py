"""The section that leads the report of a fit to judgements: the ranking, and the judges."""

from typing import Any

import pandas as pd

from weaklabel.fitted.figures.ranking import ranking
from weaklabel.fitted.model import Fitted

#: Of a longer list, the page shows this many from the top and this many from the bottom.
_ITEMS, _JUDGES = (30, 5), (10, 10)


def section(fitted: Fitted) -> dict[str, Any] | None:
    """What `ranking.html` shows; None without judgements, or without the training rows."""
    if (training := fitted.training) is None or not training.joint.ranks:
        return None
    table = ranking(training)
    low, span = table["lower"].min(), (table["upper"].max() - table["lower"].min()) or 1.0
    for name, column in (("start", "lower"), ("point", "prediction"), ("end", "upper")):
        table[name] = (100 * (table[column] - low) / span).clip(0, 100).round(1)
    judges = training.tables.get("judges")
    return {
        "items": _ends(table, *_ITEMS),
        "judges": None if judges is None else _ends(judges, *_JUDGES),
        "units": training.problem.scale.units,
        "reliability": fitted.summary.get("reliability"),
    }


def _ends(table: pd.DataFrame, first: int, last: int) -> list[Any]:
    """The rows as dicts. In a long table, a count stands in for the middle ones."""
    if len(table) <= first + last + 1:
        return list(table.to_dict("records"))
    head, tail = (part.to_dict("records") for part in (table.head(first), table.tail(last)))
    return [*head, len(table) - first - last, *tail]
