"""Scores a forecast against labels of any type."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from weaklabel.arrays import Bools, Floats
from weaklabel.dataset import given_keywords, read_labels, read_weights
from weaklabel.forecast import Forecast
from weaklabel.problem import weighted
from weaklabel.supervision import Supervision
from weaklabel.tables import as_table

if TYPE_CHECKING:
    from weaklabel.predictor import Predictor


def evaluate(predictor: Predictor, data: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The loss per label and each label type's own measures, on a new table."""
    registry, table = predictor.registry, as_table(data)
    keywords = given_keywords(keywords, ["id", "weight", *registry.keywords("supervision")])
    if "id" in keywords:
        table.identify(keywords["id"])
    elif (name := predictor.summary.get("id")) and table.find(name):
        by_id = any(
            w.kind == "table" and n in keywords for n, w in registry.keywords("supervision").items()
        )
        table.identify(name, unique=by_id)
    labels = read_labels(table, registry, keywords)
    forecast = predictor.forecast(table)
    weights = read_weights(table, keywords.get("weight"))
    return {"rows": len(table), **measures(labels, forecast, np.ones(len(table), bool), weights)}


def measures(
    labels: Mapping[str, Supervision], forecast: Forecast, rows: Bools, weights: Floats | None
) -> dict[str, float]:
    """`loss`, the negative log-likelihood per label, and the label types' measures on `rows`."""
    found: dict[str, float] = {}
    loss = weight = 0.0
    own = forecast.take(rows)
    for each in labels.values():
        found |= each.score(forecast, rows)
        if (term := weighted(each.term(forecast.link), weights)) is not None:
            term = term.take(np.flatnonzero(rows))
            loss, weight = loss + term.evaluate(own.location, own.scale).loss, weight + term.weight
    found = {"loss": loss / weight, **found} if weight else found
    return {name: float(value) for name, value in found.items() if np.isfinite(value)}
