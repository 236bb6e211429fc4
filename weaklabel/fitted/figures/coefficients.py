"""A linear model's coefficients, in the units of the user's columns."""

import numpy as np
import pandas as pd

from weaklabel.distributions.transforms import Power
from weaklabel.fitted.model import Fitted
lazy from weaklabel.fitted.model import Member


def linear_members(fitted: Fitted) -> list[Member]:
    """The members that have coefficients, the one with the most weight first."""
    linear = [each for each in fitted.blend.members if each.model.coefficients() is not None]
    return sorted(linear, key=lambda member: -member.weight)


def in_units(fitted: Fitted) -> bool:
    """Whether the members' scores are tied to the target's units."""
    return fitted.scaled or not fitted.calibrated


def coefficient_table(fitted: Fitted, member: Member) -> pd.DataFrame:
    """The intercept, the slopes and log σ, on the scale of the transformed target.

    That scale is y for the identity, log y for the log, and (yᵖ − 1)/p for a power p. Without
    labels in real units there is no such scale, and coefficients are in latent s.d.s.
    """
    features, found = fitted.features, member.model.coefficients()
    assert found is not None
    (coef, covariance), transform = found, member.link.transform
    covariance = covariance if member.covariance is None else member.covariance
    shift, factor = 0.0, 1.0
    if isinstance(transform, Power) and in_units(fitted):
        shift, factor = _units(transform)
    slopes = factor / features.spread
    intercept = np.append(factor, -slopes * features.centre)  # as a function of `coef`
    values = np.append(shift + intercept @ coef, slopes * coef[1:])
    errors = np.full(len(values), np.nan)
    if covariance is not None:
        block = covariance[: len(coef), : len(coef)]
        errors = np.sqrt(np.append(intercept @ block @ intercept, slopes**2 * np.diag(block)[1:]))
    table = pd.DataFrame(
        {"coefficient": values, "std_error": errors}, ["intercept", *features.names]
    )
    if (sigma := member.model.sigma) and covariance is not None and len(covariance) > len(coef):
        last = [[np.log(factor * sigma), np.sqrt(covariance[-1, -1])]]
        return pd.concat([table, pd.DataFrame(last, ["log(sigma)"], table.columns)])
    return table


def _units(transform: Power) -> tuple[float, float]:
    """The shift and factor that undo a transform's standardisation."""
    power, unit = transform.power, transform.unit
    if power == 1:
        shift, factor = transform.origin, unit
    elif transform.signed:
        shift, factor = 0.0, 1.0
    else:
        shift, factor = ((unit**power - 1) / power if power else np.log(unit)), unit**power
    return shift + factor * transform.centre, factor * transform.spread
