"""Continues the transform beyond the labels, where only a prior can speak.

The prior is a regression, fitted to public tables whose true values are known, from a tail's
`Profile` to how far the target, and each row, lies beyond the edge. benchmarks/tail_prior.py
writes it.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.calibration.beyond import Beyond
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.profile import Profile, profiles
from weaklabel.calibration.spread import Conditions
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.transforms import Curve, Transform, polyline, storable

#: The distances beyond the edge, in normal scores, at which the curve is set.
DISTANCES = np.linspace(0.1, 5, 50)
#: The distance past which a location's error grows no more.
BLURRED = 2.0
#: Above labels that reach the top, their transform holds for this share of their span.
_TRUSTED = 0.5


class TailPrior(NamedTuple):
    """One side's prior. Its `context` is a 1, and then the profile's as standard scores.

    Attributes
    ----------
    centre, spread : of `Profile.context` over the corpus.
    curve : from the context to weights of `Profile.terms`, for the log excess over `straight`.
    sd : that log's residual s.d., at the edge and for each unit of distance.
    rows : from the context to the weights of a `Beyond`.
    blur : from the context to the log s.d. of a location's error, as a share of its distance.
    """

    centre: Sequence[float]
    spread: Sequence[float]
    curve: Sequence[Sequence[float]]
    sd: Sequence[float]
    rows: Sequence[Sequence[float]]
    blur: Sequence[float]

    def context(self, side: Profile) -> Floats:
        """Held within what the corpus showed, so that an odd table cannot lead it far astray."""
        return np.append(1, np.nan_to_num((side.context() - self.centre) / self.spread).clip(-3, 3))


@cache
def tail_priors() -> dict[str, Any]:
    """The contents of tail_prior.json."""
    return dict(json.loads(files(__package__).joinpath("tail_prior.json").read_text("utf-8")))


def prior_of(sign: int) -> TailPrior:
    return TailPrior(**tail_priors()["upper" if sign > 0 else "lower"])


def amended(problem: Problem, forecast: Forecast, last: bool | None = None) -> Transform | None:
    """The transform as label types that act after the fit amend it, if any does.

    A known mean depends on the tails, so it comes `last`. By default, all of them act.
    """
    found = None
    for labels in problem.labels.values():
        if last in (None, own := labels.extent().mean is not None):
            given = replace(forecast, within=problem.row_bounds) if own else forecast
            if transform := labels.calibrate(given, problem.scale):
                found, forecast = transform, through(forecast, transform)
    return found


def through[T: (Forecast, Calibration)](each: T, transform: Transform | None) -> T:
    """A forecast or a calibration with this transform, if there is one."""
    return (
        replace(each, link=replace(each.link, transform=storable(transform))) if transform else each
    )


def with_tails(
    problem: Problem, calibration: Calibration, scores: Floats, rows: Conditions
) -> tuple[Calibration, Transform | None]:
    """The calibration, continued; and its transform with the tails one s.d. heavier."""
    forecast = calibration.forecast(scores, rows)
    own = amended(problem, forecast, False)
    calibration, heavier = through(calibration, own), None
    inner = calibration.link.transform
    sides = profiles(problem, forecast, inner)
    calibration = _distrusted(calibration, sides)
    # A formula from the user or from a label type is a claim about the tails too.
    assumed = not isinstance(own, Curve | None) or problem.scale.power is not None
    tops = [side for side in sides if side.sign > 0 and not (side.unseen or side.truncated)]
    if tops and not assumed and problem.folds.clock is None:  # a trend is meant to go on
        calibration = through(calibration, inner := _straightened(inner, tops[0]))
    if (sides := [side for side in sides if side.unseen]) and not assumed:
        calibration = through(replace(calibration, beyond=_beyond(sides)), _continued(inner, sides))
        heavier = _continued(inner, sides, 1)
    if pinned := amended(problem, calibration.blurred(calibration.forecast(scores, rows)), True):
        return through(calibration, pinned), None
    return calibration, heavier


def _straightened(transform: Transform, top: Profile) -> Transform:
    """The transform, going on no faster than its tangent from some way past the top label.

    Few rows lie there. But on a log scale, a row with a wide band would owe most of its mean and
    its variance to values far beyond any that were seen.
    """
    curve = transform if isinstance(transform, Curve) else Curve.like(transform)
    at = int(np.searchsorted(curve.values, top.edge + _TRUSTED * (top.edge - top.other)))
    if not 0 < at < len(curve.values) - 1:
        return transform
    tangent = polyline(curve.latent, curve.latent[at - 1 : at + 1], curve.values[at - 1 : at + 1])
    values = np.append(curve.values[:at], np.minimum(curve.values, tangent)[at:])
    return Curve.through(curve.latent, values)


def _excess(side: Profile, sds: float = 0) -> Floats:
    """How far the prior puts the target past the edge, at 0 and at each of `DISTANCES`."""
    prior, u = prior_of(side.sign), DISTANCES
    logs = prior.curve @ prior.context(side) @ side.terms(u) + sds * (prior.sd[0] + prior.sd[1] * u)
    return np.maximum.accumulate(np.append(0, u * np.exp(logs)))


def _beyond(sides: Sequence[Profile]) -> Beyond:
    parts = []
    for side in sides:
        prior, (edge, unit) = prior_of(side.sign), side.ruler
        curve = (side.latent(np.append(0, DISTANCES)) - edge) / unit, _excess(side)
        parts.append((edge, unit, curve, side.opinions(), prior.rows @ prior.context(side)))
    return Beyond(sides[0].sample.line, *map(np.array, zip(*parts, strict=True)))


def _distrusted(calibration: Calibration, sides: Sequence[Profile]) -> Calibration:
    """Blur the locations past the edges, the more the further out, up to `BLURRED`."""
    ends = dict[float, float]()
    for side in sides:
        prior, (edge, unit) = prior_of(side.sign), side.ruler
        share = float(np.exp(prior.context(side) @ prior.blur))
        ends |= {edge: 0.0, edge + BLURRED * unit: BLURRED * abs(unit) * share}
    if not ends:
        return calibration
    parts = [
        np.array(sorted(ends.items())).T,
        *([] if calibration.blur is None else [calibration.blur]),
    ]
    knots = np.unique(
        np.concatenate([np.linspace(part[0, 0], part[0, -1], 30) for part in parts] + [list(ends)])
    )
    blur = np.linalg.norm([np.interp(knots, part[0], part[1]) for part in parts], axis=0)
    return replace(calibration, blur=np.array([knots, blur]))


def _continued(transform: Transform, sides: Sequence[Profile], sds: float = 0) -> Transform:
    """The transform with the prior's tails, this many of its s.d.s heavier."""
    inner = transform if isinstance(transform, Curve) else Curve.like(transform)
    latent, values = inner.latent, inner.values
    for side in sides:
        own = side.latent(np.append(0, DISTANCES))
        beyond = side.value(side.height(np.array(side.edge)) + side.straight(_excess(side, sds)))
        inside = side.sign * latent < side.sign * own[0] - 1e-9
        order = np.argsort(np.append(latent[inside], own), kind="stable")
        latent, values = (
            np.append(latent[inside], own)[order],
            np.append(values[inside], beyond)[order],
        )
    return Curve.through(latent, values)
