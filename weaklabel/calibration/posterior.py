"""Each row's latent value, given its own labels."""

from dataclasses import replace

import numpy as np

from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.noise import NOISES


def own_estimates(problem: Problem, forecast: Forecast) -> Forecast:
    """Condition the out-of-fold forecast of the training rows on each row's own labels."""
    forecast = replace(forecast, point=None, within=problem.row_bounds)
    family = NOISES[forecast.link.noise]
    plain = replace(problem, scale=replace(problem.scale, weights=None), shares={})
    for name, labels in problem.labels.items():
        if labels.extent().rows:
            continue
        term = plain.term(name, replace(forecast.link, noise="normal"))
        if term is None or not len(term.rows_of(np.arange(term.count))):
            continue
        messages = term.messages(*forecast.moments())
        mean, variance, _ = replace(forecast, within=None).moments()
        precision = 1 / variance + messages.precision
        scale = precision**-0.5 / family.sd
        location = (mean / variance + messages.shift) / precision - scale * family.mean
        forecast = replace(forecast, location=location, scale=scale)
    return forecast
