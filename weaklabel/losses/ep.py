"""Expectation propagation: what a term's labels say of each row's latent value.

A label observes a sum of latent values zᵢ = fᵢ + σ·εᵢ. Under Gaussian beliefs about the z's, the
label's own loss, evaluated at their mean with their variance as its noise, is the exact predictive
loss. Its derivatives are then all that an EP update needs, whatever the label type.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Floats, Ints

#: From the mean and variance of each entry's row, given all the other labels, to the slope and the
#: curvature of its label's predictive loss. An entry is one row's part in one label.
type Response = Callable[[Floats, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Messages:
    """The outcome of EP on one term.

    Attributes
    ----------
    precision, shift : arrays (rows,) to add to each prior's precision and precision × mean.
    mean, variance : arrays (entries,): each entry's row, given all the other labels.
    """

    precision: Floats
    shift: Floats
    mean: Floats
    variance: Floats


def ep_site(
    mean: Floats, variance: Floats, slope: Floats, bend: Floats, floor: Floats | float = 1e-9
) -> tuple[Floats, Floats]:
    """The precision and precision × mean of the Gaussian that stands in for a label.

    `mean` and `variance` leave that label out, and `slope` and `bend` are its predictive loss's.
    The label may shrink the variance to no less than a share `floor` of it.
    """
    gain = 1 / np.maximum(1 - bend * variance, floor)
    return gain * bend, gain * (bend * mean - slope)


def propagate(row: Ints, respond: Response, mean: Floats, variance: Floats) -> Messages:
    """Run damped, parallel EP from Gaussian priors."""
    sites, totals = np.zeros((2, len(row))), np.zeros((2, len(mean)))
    apart = len(row) == len(np.unique(row))
    for step in range(int(np.clip(2e7 / max(len(row), 1), 4, 24))):
        spread = 1 / np.maximum((1 / variance + totals[0])[row] - sites[0], 1 / variance[row])
        centre = ((mean / variance + totals[1])[row] - sites[1]) * spread
        matched = np.array(ep_site(centre, spread, *respond(centre, spread)))
        sites += (1.0 if apart and not step else 0.6) * (matched - sites)
        totals[:] = [np.bincount(row, each, len(mean)) for each in sites]
    return Messages(totals[0], totals[1], centre, spread)
