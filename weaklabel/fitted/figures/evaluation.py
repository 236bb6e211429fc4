"""Scores a forecast against labels of any type."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Bools, Floats, State
from weaklabel.contracts.supervision import Supervision
from weaklabel.dataset.reading import given_keywords, read_labels, read_weights
from weaklabel.distributions.forecast import Forecast
from weaklabel.fitted.model import Fitted
from weaklabel.losses.terms import Term
from weaklabel.tables import as_table


def score_table(
    fitted: Fitted, data: Any, keywords: Mapping[str, Any]
) -> tuple[dict[str, float], list[str]]:
    """The `measures` of a model on a new table, and notes on how that table was read."""
    registry, table = fitted.registry, as_table(data, encoding=keywords.get("encoding"))
    table.label_unit = fitted.features.label_unit
    words = registry.keywords("supervision")
    keywords = given_keywords(keywords, ["id", "weight", "encoding", *words])
    if "id" in keywords:
        table.identify(keywords["id"])
    elif (name := fitted.id) and table.find(name):
        table.identify(name, unique=any(words[k].kind == "table" for k in keywords.keys() & words))
    labels = read_labels(table, registry, keywords)
    weights = read_weights(table, keywords.get("weight"))
    forecast, rows = fitted.forecast(table), np.ones(len(table), bool)
    found = measures(labels, forecast, rows, weights, fitted.learnt)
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
    learnt: Mapping[str, State],
) -> dict[str, float]:
    """`loss`, the negative log-likelihood per label, and the label types' measures on `rows`.

    Parameters
    ----------
    learnt : the label types' nuisance parameters.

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
            if (term := each.term(forecast.link)) is None:
                continue
            term = each.adjust(term, learnt.get(name, {}), forecast.link)
            term = (term if weights is None else term.weighted(weights)).take(np.flatnonzero(rows))
            totals += _losses(term, own) if term.weight else 0
    loss, weight, impossible = totals
    found = {"loss": loss / weight, **found} if weight else found
    found = {name: float(value) for name, value in found.items() if np.isfinite(value)}
    return found | {"impossible": int(impossible)} if impossible else found


def _losses(term: Term, forecast: Forecast) -> tuple[float, float, int]:
    """The loss and the weight of the labels that are possible, and a count of the others."""
    if np.isfinite(loss := term.evaluate(forecast.location, forecast.scale).loss):
        return loss, term.weight, 0
    losses, weights = term.losses(forecast.location, forecast.scale), term.label_weights()
    possible = np.isfinite(np.broadcast_to(losses, term.count))
    lost = np.count_nonzero(weights[~possible])
    return float(losses[np.isfinite(losses)].sum()), float(weights[possible].sum()), int(lost)
