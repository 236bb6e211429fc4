"""Moves draws of the rows' latent values to meet what is known of those very rows as a whole.

Comparisons leave the rows' level and spread to the prior, which describes a population. Twenty
items are not one: their own quartiles, mean and s.d. lie well off the population's.
"""

from dataclasses import replace

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.contracts.scale import Scale
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import Curve, polyline

#: Quantiles do not say how the judges' scale bends between them and beyond. This is the s.d. of its
#: log slope there.
_BEND = 0.25


def standardised(draws: Floats, link: Link, weights: Floats | None) -> Floats:
    """Draws (rows, count) that each give standard scores: a mean of 0 and an s.d. of 1."""
    draws = draws - np.average(draws, axis=0, weights=weights)
    return link.transform.forward(draws / np.sqrt(np.average(draws**2, axis=0, weights=weights)))


def straightened(link: Link, draws: Floats, known: list[tuple[float, float]], scale: Scale) -> Link:
    """The link through the same quantiles that is otherwise straight on a power scale.

    A forecast's link has the tails that targets usually have. Rows that are well known show their
    own, so only the power is left: the one that lines the quantiles up, half way to the middle one.
    """
    levels, values = np.transpose(sorted(known))
    goals = link.transform.forward(values)
    if len(values) < 2 or min(np.diff(values).min(), np.diff(goals).min()) <= 0:
        return link
    knots, powers = np.quantile(draws, levels, axis=0).mean(axis=1), np.linspace(*scale.powers, 11)
    fits = [np.corrcoef(knots, scale.transform(power).forward(values))[0, 1] for power in powers]
    best = (powers[np.argmax(fits)] + powers.mean()) / 2 if len(values) > 2 else powers.mean()
    shape = scale.transform(float(best) if scale.power is None else scale.power)
    fine = np.union1d(np.linspace(goals[0] - 8, goals[-1] + 8, 400), goals)
    heights = shape.inverse(polyline(fine, goals, shape.forward(values)))
    return replace(link, transform=Curve.through(fine, heights))


def through_quantiles(
    draws: Floats, known: list[tuple[float, float]], link: Link, weights: Floats | None
) -> Floats:
    """Draws (rows, count) that each have the `known` quantiles, given as (level, value)."""
    levels, values = np.transpose(sorted(known))
    if weights is None:
        knots = np.quantile(draws, levels, axis=0)
    else:
        knots = np.quantile(draws, levels, axis=0, weights=weights, method="inverted_cdf")
    # A value that many rows share, or a bound, takes up a whole stretch of the latent scale.
    nudge = 1e-9 * np.abs(values).max()
    goals = np.sort(np.clip(knots.mean(axis=1), *link.interval(values - nudge, values + nudge)))
    pinned, slopes = np.empty_like(draws), _outer_slopes(knots, goals, values)
    bends = _BEND * np.random.default_rng(0).standard_normal((draws.shape[1] // 2, len(goals) + 1))
    for k, (draw, own, bend) in enumerate(zip(draws.T, knots.T, [*bends, *-bends], strict=True)):
        inside, cell = np.interp(draw, own, goals), np.searchsorted(own, draw)
        low, high = goals[(cell - 1).clip(0)], goals[cell.clip(max=len(goals) - 1)]
        bow = (inside - low) * (high - inside) / (high - low).clip(1e-12)
        beyond = (draw - draw.clip(own[0], own[-1])) * slopes[(cell > 0).astype(int), k]
        pinned[:, k] = inside + beyond + bend[cell] * (bow + beyond)
    return pinned


def _outer_slopes(knots: Floats, goals: Floats, values: Floats) -> Floats:
    """The slopes (2, count) from each draw to the link's scale, below and above the quantiles.

    An outer stretch gives its own slope where its ends are well placed. As far as they are not, the
    target keeps its mean slope, whatever bend the link read into a few rows' uneven quantiles.
    """
    spans = np.ptp(knots, axis=0)
    if not (np.ptp(goals) and spans.all()):
        return np.ones((2, len(spans)))
    slopes = np.tile(np.ptp(goals) / spans, (2, 1))
    for end in (0, -1):
        gaps, goal, value = (np.diff(each, axis=0)[end] for each in (knots, goals, values))
        if goal and value and gaps.all():
            shares = gaps / spans
            trust = _BEND**2 / (_BEND**2 + shares.var() / shares.mean() ** 2)
            share = shares.mean() ** trust * (value / np.ptp(values)) ** (1 - trust)
            slopes[end] = goal / (share * spans)
    return slopes
