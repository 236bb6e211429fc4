"""Refuses known quantiles and means that the rows' own labels rule out."""

from collections.abc import Mapping

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats
from weaklabel.contracts.problem import row_bounds, truncated
from weaklabel.contracts.supervision import Supervision

#: Known figures may describe a larger population, so the rows may miss them by this many s.e.s.
_STANDARD_ERRORS = 4.0


def check_marginals(labels: Mapping[str, Supervision], weights: Floats | None) -> None:
    """Raise `InputError` unless the rows' bounds leave room for each quantile and mean."""
    extents = [each.extent() for each in labels.values()]
    if (bounds := row_bounds(labels)) is None or truncated(labels):
        return
    lower, upper = bounds
    weights = np.ones(len(lower)) if weights is None else weights
    slack = _STANDARD_ERRORS * np.sqrt(weights @ weights) / weights.sum()
    for each in labels.values():
        for level, value in () if each.extent().rows else each.present(each.describe()).quantiles:
            surely = (upper < value) | ((upper == value) & (lower < value))
            least, most = (np.average(rows, weights=weights) for rows in (surely, lower <= value))
            if max(least - level, level - most) > slack * np.sqrt(level * (1 - level)):
                said = f"at least {least:.0%}" if least > level else f"at most {most:.0%}"
                raise InputError(
                    f"the quantiles say that {level:.0%} of the rows lie below {value:.6g}, but "
                    f"the rows' own values and intervals put {said} there. Check that both "
                    "describe the same rows, in the same unit, or leave the quantiles out"
                )
    for mean in (each.mean for each in extents if each.mean is not None):
        for sign, side, word in ((1, lower, "least"), (-1, upper, "most")):
            if np.isfinite(side).all():
                limit = np.average(side, weights=weights)
                if sign * (limit - mean) > slack * side.std():
                    raise InputError(
                        f"--mean is {mean:.6g}, but the rows' own values and intervals put the "
                        f"mean at {word} {limit:.6g}. Check that both describe the same rows"
                    )
