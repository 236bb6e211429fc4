"""Each row's latent value, given its own labels."""

from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.losses.ep import propagate
from weaklabel.losses.terms import LabelTerm


def gaussian_priors(forecast: Forecast) -> tuple[Floats, Floats, Floats]:
    """Each row's latent mean and variance inside its bounds, and its variance without them."""
    family = NOISES[forecast.link.noise]
    mean, noise = (
        forecast.location + forecast.scale * family.mean,
        (forecast.scale * family.sd) ** 2,
    )
    if forecast.within is None:
        return mean, noise, noise
    lower, upper = forecast.link.interval(*forecast.within)
    rows = np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))
    latent = replace(forecast, link=Link(noise=forecast.link.noise), within=(lower, upper))
    variance = noise.copy()
    mean[rows], variance[rows] = latent.take(rows).mean(), latent.take(rows).variance()
    return mean, np.maximum(variance, 1e-8 * noise), noise


def with_row_bounds(problem: Problem, forecast: Forecast) -> Forecast:
    """The forecast of the training rows, confined to the bounds that their labels give."""
    bounds = [labels.row_bounds for labels in problem.labels.values() if labels.row_bounds]
    if not bounds:
        return forecast
    lower, upper = zip(*bounds, strict=True)
    return replace(forecast, within=(np.max(lower, axis=0), np.min(upper, axis=0)))


def own_estimates(problem: Problem, forecast: Forecast) -> Forecast:
    """Condition the out-of-fold forecast of the training rows on each row's own labels."""
    forecast = with_row_bounds(problem, replace(forecast, point=None))
    family = NOISES[forecast.link.noise]
    unweighted = {name: (1.0, inflation) for name, (_, inflation) in problem.adjustments.items()}
    plain = replace(problem, scale=replace(problem.scale, weights=None), adjustments=unweighted)
    for name, labels in problem.labels.items():
        if labels.row_bounds:
            continue
        term = plain.term(name, replace(forecast.link, noise="normal"))
        if not isinstance(term, LabelTerm):
            continue
        messages = propagate(term, *gaussian_priors(forecast))
        mean, variance, _ = gaussian_priors(replace(forecast, within=None))
        precision = 1 / variance + messages.precision
        scale = precision**-0.5 / family.sd
        location = (mean / variance + messages.shift) / precision - scale * family.mean
        forecast = replace(forecast, location=location, scale=scale)
    return forecast
