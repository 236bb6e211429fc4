"""What a forecast does beyond the values that the labels mention.

No label can check it there, so these are priors. They were set on public tables whose true values
are known; docs/accuracy.md lists them.
"""

from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.calibration.mapping import Calibration
from weaklabel.contracts.scale import Scale
from weaklabel.distributions.link import UNBOUNDED
from weaklabel.distributions.noise import NOISES
from weaklabel.distributions.transforms import Curve, Power
from weaklabel.losses.objective import Objective

#: Growth slows by half this many e-folds above the largest label, so no mean can explode.
_REACH = 2.5
#: The share of the transform's curvature that is taken back from the highest locations, and the
#: share of the rows that this leaves alone.
_DAMPING, _UNDAMPED = 0.5, 0.95
#: The s.d. of an extrapolated location, as a share of its distance below and above the edges.
_DOUBT_BELOW, _DOUBT_ABOVE = 0.35, 0.2
#: Nats by which the held-out labels must prefer a departure from the usual choice.
_EVIDENCE = 2.0


def with_tail(calibration: Calibration, scale: Scale) -> Calibration:
    """Give a power transform an upper tail that is heavier at first, and bounded in the end.

    Real targets have heavier tails than the power that suits their middle, so past the edge the
    power is halved.
    """
    base = calibration.link.transform
    if not isinstance(base, Power) or base.signed or scale.reach == UNBOUNDED:
        return calibration
    edge, top = scale.reach[1], scale.values[-1]
    start = float(base.forward(np.array(edge)))
    reach = 12 * np.exp(calibration.log_sigma.max())
    low = min(calibration.location[0] - reach, float(base.forward(scale.values[0])) - 1)
    high = max(calibration.location[-1] + reach, float(base.forward(top)) + 1)
    below, above = (
        start + span * np.linspace(0, 1, 600) ** 2 for span in (low - start, high - start)
    )
    size = edge - base.origin
    # e-folds of (y − origin) for each latent unit, at the edge
    run = (above - start) * np.exp(-base.log_slope(np.array(edge))) / size
    power = base.power / 2 if scale.power is None else base.power
    past_labels = np.maximum(run - np.interp(float(base.forward(top)), above, run), 0)
    rate = 1 / (1 + power * run + (past_labels / _REACH) ** 2)
    growth = np.append(0, np.cumsum((rate[1:] + rate[:-1]) / 2 * np.diff(run)))
    latent = np.append(below[:0:-1], above)
    values = np.append(base.inverse(below[:0:-1]), base.origin + size * np.exp(growth))
    return replace(
        calibration, link=replace(calibration.link, transform=Curve.through(latent, values))
    )


def temper(
    calibration: Calibration, scale: Scale, scores: Floats, objective: Objective
) -> Calibration:
    """Distrust locations past the edges of the labels, unless held-out labels vouch for them.

    A convex transform turns a smooth model's straight extrapolation into runaway growth, so
    locations above the upper edge are damped. Where no label tells rows apart, σ widens too.
    """
    if scale.reach == UNBOUNDED:
        return calibration
    transform, location = calibration.link.transform, calibration.location
    low, high = transform.forward(np.array(scale.reach))
    under, over = np.maximum(low - location, 0), np.maximum(location - high, 0)
    # A wide open bracket holds many rows, whose trend is sound. Only the highest are damped.
    high = max(high, np.quantile(calibration.forecast(scores).location, _UNDAMPED))
    extreme = np.maximum(location - high, 0)
    steps = np.diff(transform.inverse(high + np.array([0.02, 0.12, 0.22])))
    rate = _DAMPING * max(np.log(steps[1] / steps[0]) / 0.1, 1e-6) if steps.min() > 0 else 1e-6
    sd = NOISES[calibration.link.noise].sd

    def loss(tried: Calibration) -> float:
        forecast = tried.forecast(scores)
        return objective.evaluate(forecast.location, forecast.scale).loss

    def unless_refuted(tried: Calibration, slack: float = 0.0) -> Calibration:
        return tried if loss(tried) < loss(calibration) + _EVIDENCE + slack else calibration

    damped = replace(calibration, location=location - extreme + np.log1p(rate * extreme) / rate)
    if not scale.scaled:  # pairs speak of the order out there, and nothing of the values
        return damped
    calibration = unless_refuted(damped)
    for extra in (_DOUBT_BELOW * under, _DOUBT_ABOVE * over):
        variance = np.exp(2 * calibration.log_sigma) + (extra / sd) ** 2
        # A one-sided label always likes a narrower forecast a little, and that refutes nothing.
        slack = 0.03 * np.count_nonzero(np.interp(scores, calibration.knots, extra))
        calibration = unless_refuted(replace(calibration, log_sigma=np.log(variance) / 2), slack)
    return calibration
