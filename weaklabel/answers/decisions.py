"""Forecasts for decisions: given a row's own labels, and against a limit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.calibration.posterior import conditioned
from weaklabel.dataset.reading import given_keywords, read_labels
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.noise import NOISES
from weaklabel.fitted.model import Fitted
from weaklabel.tables import Table
lazy from weaklabel.losses.interval import interval_loss


def forecast_given(
    fitted: Fitted, table: Table, keywords: Mapping[str, Any]
) -> tuple[Forecast, list[str]]:
    """Each row's forecast, conditional on any labels that the keywords name; and notes."""
    words = fitted.registry.keywords("supervision")
    keywords = given_keywords(keywords, list(words))
    forecast = fitted.forecast(table)
    if not keywords:
        return forecast, table.notes
    if table.id_name and any(words[name].kind == "table" for name in keywords):
        table.identify(table.id_name)
    table.label_unit = fitted.features.label_unit
    labels = read_labels(table, fitted.registry, keywords)
    notes = [*table.notes, *(note for each in labels.values() for note in each.notes)]
    return conditioned(forecast, labels, fitted.learnt), notes


def chance_above(forecast: Forecast, limits: Floats) -> Floats:
    """The probability that each row's value is above its limit. A blank limit gives NaN."""
    link, blank = forecast.link, np.isnan(limits)
    limits = np.where(blank, 0.0, limits)
    with np.errstate(all="ignore"):
        cut = link.interval(limits, limits)[1]
        chance = NOISES[link.noise].sf((cut - forecast.location) / forecast.scale)
        low, high = (np.full(len(cut), side) for side in link.bounds)
        if forecast.within:
            # As a ratio of log-probabilities, which holds however far out the bounds are.
            first, last = link.interval(*forecast.within)
            whole, part = (
                interval_loss(forecast.location, forecast.scale, side, last, link.noise)[0]
                for side in (first, np.clip(cut, first, last))
            )
            chance = np.where(cut < last, np.exp(np.minimum(whole - part, 0)), 0.0)
            low, high = np.maximum(forecast.within[0], low), np.minimum(forecast.within[1], high)
    return np.select([blank, limits < low, limits >= high], [np.nan, 1.0, 0.0], chance)
