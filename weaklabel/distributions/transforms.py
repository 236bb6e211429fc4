"""Monotone maps between the target's units and the latent scale."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from weaklabel.base.types import Floats


class Transform(Protocol):
    """The T of y = T⁻¹(f + σ·ε)."""

    def forward(self, y: Floats) -> Floats:
        """From the target's units to the latent scale."""

    def inverse(self, z: Floats) -> Floats:
        """From the latent scale to the target's units."""

    def log_slope(self, y: Floats) -> Floats:
        """The logarithm of dT/dy."""


def _box_cox(log_x: Floats, power: float) -> Floats:
    return np.expm1(power * log_x) / power if power else log_x


def _box_cox_log_root(z: Floats, power: float) -> Floats:
    return np.log1p(np.maximum(power * z, -1)) / power if power else z


@dataclass(frozen=True)
class Power:
    """A power transform: Box–Cox above an origin, or else Yeo–Johnson about a middle.

    Power 1 is affine on the whole line. The result is shifted by `centre` and divided by `spread`,
    so that models see the same problem whatever the target's units.
    """

    power: float = 1.0
    origin: float = 0.0
    unit: float = 1.0
    signed: bool = True
    centre: float = 0.0
    spread: float = 1.0

    def standardised(self, values: Floats) -> Power:
        """The same shape, giving these target values a mean of 0 and an s.d. of 1."""
        z = replace(self, centre=0.0, spread=1.0).forward(values)
        z = z[np.isfinite(z)]
        return replace(self, centre=float(z.mean()), spread=float(z.std()) or 1.0)

    def forward(self, y: Floats) -> Floats:
        x = (np.asarray(y, float) - self.origin) / self.unit
        with np.errstate(divide="ignore"):
            if self.power == 1:
                z = x
            elif self.signed:
                size = np.log1p(np.abs(x))
                z = np.where(x < 0, -_box_cox(size, 2 - self.power), _box_cox(size, self.power))
            else:
                z = _box_cox(np.log(np.maximum(x, 0)), self.power)
        return np.asarray((z - self.centre) / self.spread)

    def inverse(self, z: Floats) -> Floats:
        z = z * self.spread + self.centre
        with np.errstate(divide="ignore"):
            if self.power == 1:
                x = z
            elif self.signed:
                below, above = (_box_cox_log_root(abs(z), p) for p in (2 - self.power, self.power))
                x = np.sign(z) * np.expm1(np.minimum(np.where(z < 0, below, above), 200))
            else:
                x = np.exp(np.minimum(_box_cox_log_root(z, self.power), 200))
        return self.origin + self.unit * x

    def log_slope(self, y: Floats) -> Floats:
        x = (y - self.origin) / self.unit
        if self.power == 1:
            size = np.zeros_like(x)
        else:
            size = np.sign(x) * np.log1p(np.abs(x)) if self.signed else np.log(x)
        slope: Floats = (self.power - 1) * size - np.log(self.unit * self.spread)
        return slope


def polyline(x: Floats, knots: Floats, values: Floats) -> Floats:
    """Interpolate linearly, and continue the first and last segments beyond the knots."""
    if len(knots) == 2 and values[0] != values[1]:
        slope = (values[1] - values[0]) / (knots[1] - knots[0])
        return np.asarray(values[0] + slope * (np.asarray(x, float) - knots[0]))
    result: Floats = np.interp(x, knots, values)
    for end, inner, outside in ((0, 1, x < knots[0]), (-1, -2, x > knots[-1])):
        if values[end] != values[inner] and outside.any():
            slope = (values[end] - values[inner]) / (knots[end] - knots[inner])
            result[outside] += slope * (x[outside] - knots[end])
    return result


@dataclass(frozen=True)
class Curve:
    """A learnt transform: straight segments through (latent, value) knots, and straight tails."""

    latent: Floats
    values: Floats

    @classmethod
    def through(cls, latent: Floats, values: Floats) -> Curve:
        """A curve through rising knots. Flat runs get a tiny slope, so that it has an inverse."""
        values = np.maximum.accumulate(values)
        size = np.abs(values)
        size = np.maximum(size, size[size > 0].min(initial=1.0))
        at = np.argmin(size)  # counted outwards, so that a huge tail cannot move the middle
        lift = np.r_[-np.cumsum(size[:at][::-1])[::-1], 0, np.cumsum(size[at + 1 :])]
        return cls(latent, values + 1e-14 * lift)

    @classmethod
    def like(cls, transform: Transform) -> Curve:
        """A curve through many points of another transform, closest where scores usually lie."""
        latent = np.sinh(np.linspace(-5, 5, 2001))
        with np.errstate(all="ignore"):
            values = transform.inverse(latent)
        return cls.through(latent[np.isfinite(values)], values[np.isfinite(values)])

    def forward(self, y: Floats) -> Floats:
        return polyline(y, self.values, self.latent)

    def inverse(self, z: Floats) -> Floats:
        return polyline(z, self.latent, self.values)

    def log_slope(self, y: Floats) -> Floats:
        slopes: Floats = np.log(np.diff(self.latent) / np.diff(self.values))
        return slopes[np.searchsorted(self.values[1:-1], y)]


def storable(transform: Transform) -> Power | Curve:
    """The transform itself if a model file can hold it, and else a fine curve through it."""
    return transform if isinstance(transform, Power | Curve) else Curve.like(transform)
