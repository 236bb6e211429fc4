"""The transform y = Q(G(z)) that makes the latent marginal G pass through known quantiles."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from weaklabel import Forecast
from weaklabel.arrays import Floats
from weaklabel.scale import Scale
from weaklabel.transforms import Curve, polyline


def quantile_curve(forecast: Forecast, levels: Floats, values: Floats, scale: Scale) -> Curve:
    """Map each latent value to the target's value at the same level of the marginal."""
    step = len(forecast) // 2000 + 1
    order = np.argsort(forecast.location)[step // 2 :: step]
    sample, weights = forecast.take(order), None if scale.weights is None else scale.weights[order]
    reach = 7 * sample.scale
    latent = np.linspace((sample.location - reach).min(), (sample.location + reach).max(), 400)
    normal = ndtri(sample.marginal(latent, weights).clip(1e-15, 1 - 1e-15))
    knots = ndtri(levels)
    transform = scale.transform(0.5)
    return Curve.through(
        latent, transform.inverse(polyline(normal, knots, transform.forward(values)))
    )
