"""Scores a forecast against labels of any type."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Bools, Floats
from weaklabel.contracts.problem import weighted
from weaklabel.contracts.supervision import Supervision
from weaklabel.dataset.reading import given_keywords, read_labels, read_weights
from weaklabel.distributions.forecast import Forecast
from weaklabel.losses.terms import LabelTerm, Term
from weaklabel.tables import as_table
lazy from weaklabel.api.predictor import Predictor


def score_table(
    predictor: Predictor, data: Any, keywords: Mapping[str, Any]
) -> tuple[dict[str, float], list[str]]:
    """The `measures` of a model on a new table, and notes on how that table was read."""
    registry, table = predictor.registry, as_table(data)
    words = registry.keywords("supervision")
    keywords = given_keywords(keywords, ["id", "weight", *words])
    if "id" in keywords:
        table.identify(keywords["id"])
    elif (name := predictor.summary.get("id")) and table.find(name):
        table.identify(name, unique=any(words[k].kind == "table" for k in keywords.keys() & words))
    labels = read_labels(table, registry, keywords)
    weights = read_weights(table, keywords.get("weight"))
    forecast, rows = predictor.forecast(table), np.ones(len(table), bool)
    found = measures(labels, forecast, rows, weights, predictor.summary.get("inflation"))
    if not found:
        raise InputError(f"no row of {table.name} has a label to score the model on")
    notes = [*table.notes, *(note for each in labels.values() for note in each.notes)]
    if impossible := found.get("impossible"):
        low, high = forecast.link.bounds
        notes.append(
            f"The model gives no chance to {impossible:,} of the labels, so `loss` leaves them "
            f"out. Its values run from {low:g} to {high:g}."
        )
    return {"rows": len(table), **found}, notes


def measures(
    labels: Mapping[str, Supervision],
    forecast: Forecast,
    rows: Bools,
    weights: Floats | None,
    inflation: Mapping[str, float] | None = None,
) -> dict[str, float]:
    """`loss`, the negative log-likelihood per label, and the label types' measures on `rows`.

    Parameters
    ----------
    inflation : for label types with fallible judges, the usual factor on a label's noise.

    Returns
    -------
    The measures. `impossible`, if present, counts labels that have no chance under the forecast.
    One of them would make the loss infinite and hide all the others, so they are left out of it.
    """
    found: dict[str, float] = {}
    totals, own = np.zeros(3), forecast.take(rows)
    for name, each in labels.items():
        found |= each.score(forecast, rows)
        with np.errstate(all="ignore"):  # a label may lie where the transform is undefined
            term = weighted(each.term(forecast.link), weights)
            if term is not None and (term := term.take(np.flatnonzero(rows))).weight:
                totals += _losses(term, own, (inflation or {}).get(name, 1.0))
    loss, weight, impossible = totals
    found = {"loss": loss / weight, **found} if weight else found
    found = {name: float(value) for name, value in found.items() if np.isfinite(value)}
    return found | {"impossible": int(impossible)} if impossible else found


def _losses(term: Term, forecast: Forecast, inflation: float) -> tuple[float, float, int]:
    """The loss and the weight of the labels that are possible, and a count of the others."""
    if not isinstance(term, LabelTerm):
        return term.evaluate(forecast.location, forecast.scale).loss, term.weight, 0
    losses = term.label_losses(forecast.location, forecast.scale * inflation)[0]
    possible = np.isfinite(losses)
    weights = np.ones(term.count) if term.weights is None else term.weights
    weights = weights[possible]
    return float(losses[possible] @ weights), weights.sum(), term.count - len(weights)
