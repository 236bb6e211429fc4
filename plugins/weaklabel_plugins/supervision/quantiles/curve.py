"""The transform y = Q(G(z)) that makes the latent marginal G pass through known quantiles."""

import numpy as np

from weaklabel import Curve, Floats, Forecast, Scale, Transform, polyline

#: The usual power of a positive target.
_USUAL_POWER = 0.25


def quantile_curve(forecast: Forecast, levels: Floats, values: Floats, scale: Scale) -> Curve:
    """Place each quantile at the latent value of its level, and join them up.

    Between and beyond them the curve is straight on a power scale against the latent value itself.
    That keeps the shape which the comparisons give the extremes; ranks alone would lose it.
    """
    step = len(forecast) // 2000 + 1
    order = np.argsort(forecast.location)[step // 2 :: step]
    sample, weights = forecast.take(order), None if scale.weights is None else scale.weights[order]
    if weights is not None and not weights.any():
        weights = None
    reach = 8 * sample.scale
    latent = np.linspace((sample.location - reach).min(), (sample.location + reach).max(), 300)
    shares = sample.marginal(latent, weights)
    knots = np.interp(levels, shares, latent)
    fine = np.union1d(np.linspace(latent[0], latent[-1], 1200), knots)
    transform = forecast.link.transform
    if scale.scaled:  # other labels gave the transform, and the quantiles only correct it
        shifts = transform.forward(np.maximum(values, scale.values[0])) - knots
        return Curve.through(fine, transform.inverse(fine + np.interp(fine, knots, shifts)))

    extra = [(float(transform.forward(value)), value) for value in np.unique(scale.anchors)[:1]]
    power = scale.power
    if len({*values, *(value for _, value in extra)}) < 2:  # a bound gives the second value
        ends = np.interp(np.array([1, 2 * len(forecast) - 1]) / (2 * len(forecast)), shares, latent)
        extra, power = list(zip(ends, scale.bounds, strict=True)), 1.0
    for place, value in extra:
        if np.isfinite(value) and np.all((place - knots) * (value - values) > 0):
            knots, values = np.sort(np.append(knots, place)), np.sort(np.append(values, value))
    if len(knots) < 2:  # the other value contradicts the quantile, so only its distance is used
        knots, values = (
            np.append(knots, knots + 1),
            np.append(values, values + np.ptp(scale.values)),
        )
    transform = _straightening(knots, values, scale) if power is None else scale.transform(power)
    return Curve.through(fine, transform.inverse(polyline(fine, knots, transform.forward(values))))


def _straightening(knots: Floats, values: Floats, scale: Scale) -> Transform:
    """The power that lines the quantiles up best, moved half way to the usual one."""
    usual = 1.0 if scale.origin is None else _USUAL_POWER
    if len(np.unique(values)) < 3:
        return scale.transform(max(usual, 0.5))
    powers = np.linspace(*scale.powers, 21)
    fits = [np.corrcoef(knots, scale.transform(power).forward(values))[0, 1] for power in powers]
    return scale.transform(float(powers[np.argmax(fits)] + usual) / 2)
