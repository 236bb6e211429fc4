"""Continues the transform beyond the labels, where only a prior can speak.

The prior is a regression, fitted to public tables whose true values are known, from a tail's
`Profile` to how far the true quantiles lie beyond the edge. benchmarks/tail_prior.py writes it.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.calibration.beyond import RawLine
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.profile import Profile, profiles
from weaklabel.calibration.spread import Conditions
from weaklabel.contracts.problem import Problem
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import Curve, Transform, storable

#: The distances beyond the edge, in normal scores, at which the curve is set.
DISTANCES = np.linspace(0.1, 5, 50)


class TailPrior(NamedTuple):
    """One side's prior.

    Attributes
    ----------
    coef : of `Profile.terms`, for the log of the excess over `Profile.straight`.
    most : the largest such log that the corpus showed.
    sd : the residual s.d., at the edge and for each unit of distance.
    shrink : a location's distance d past the edge counts as d / (1 + a + b·d). There is an (a, b)
        for labels that do not show the rows' order out there, and one for labels that do.
    blur : for the same two, the s.d. of its error as a share of that distance.
    """

    coef: Sequence[float]
    most: float
    sd: Sequence[float]
    shrink: Sequence[Sequence[float]]
    blur: Sequence[float]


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
    forecast, calibration = through(forecast, own), through(calibration, own)
    sides, inner = profiles(problem, forecast), calibration.link.transform
    compared = any(not problem.labels[name].extent().rows for name in problem.terms(Link()))
    # A formula from the user or from a label type is a claim about the tails too.
    assumed = not isinstance(own, Curve | None) or problem.scale.power is not None
    calibration, heavier = _distrusted(calibration, sides, compared, assumed), None
    if (sides := [side for side in sides if side.unseen]) and not assumed:
        calibration = through(calibration, _continued(inner, sides, 0))
        heavier = _continued(inner, sides, 1)
    if pinned := amended(problem, calibration.blurred(calibration.forecast(scores, rows)), True):
        return through(calibration, pinned), None
    if heavier and (top := sides[-1]).sign > 0:
        line = RawLine.through(rows.X, forecast, top.other, top.edge, tail_priors()["line"])
        calibration = replace(calibration, beyond=line)
    return calibration, heavier


def _distrusted(
    calibration: Calibration, sides: Sequence[Profile], compared: bool, assumed: bool
) -> Calibration:
    """Pull in and blur the locations past the edges, where no label told the rows' values apart."""
    location, ends = calibration.location, dict[float, float]()
    for side in sides:
        prior, edge = prior_of(side.sign), float(side.latent(np.zeros(1))[0])
        reach = float(side.latent(np.array([2.0]))[0]) - edge
        if side.unseen and not assumed:
            past, (level, bend) = np.maximum((location - edge) / reach, 0), prior.shrink[compared]
            location = location + reach * (past / (1 + level + bend * past) - past)
        ends |= {edge: 0.0, edge + reach: abs(reach) * prior.blur[compared]}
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
    return replace(calibration, location=location, blur=np.array([knots, blur]))


def _continued(transform: Transform, sides: Sequence[Profile], sds: float) -> Transform:
    """The transform with the prior's tails, this many of its s.d.s heavier."""
    inner = transform if isinstance(transform, Curve) else Curve.like(transform)
    latent, values = inner.latent, inner.values
    for side in sides:
        prior, u, edge = prior_of(side.sign), DISTANCES, side.height(np.array([side.edge]))
        logs = np.minimum(side.terms(u) @ prior.coef, prior.most)
        logs += sds * (prior.sd[0] + prior.sd[1] * u)
        excess = np.maximum.accumulate(side.straight(u) * np.exp(logs))
        own, beyond = side.latent(np.append(0, u)), side.value(np.append(edge, edge + excess))
        inside = side.sign * latent < side.sign * own[0] - 1e-9
        order = np.argsort(np.append(latent[inside], own), kind="stable")
        latent, values = (
            np.append(latent[inside], own)[order],
            np.append(values[inside], beyond)[order],
        )
    return Curve.through(latent, values)
