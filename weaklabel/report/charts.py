"""The geometry of the report's charts. Templates draw them, so all text is escaped in one place."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from weaklabel.base.text import number
from weaklabel.base.types import Floats

WIDTH, HEIGHT = 380, 255
LEFT, RIGHT, TOP, BOTTOM = 48, WIDTH - 16, 28, HEIGHT - 42


def short(value: float) -> str:
    """A tick's label."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e9:
            return number(value / size, 6) + suffix
    return number(value, 6).replace(",", "")  # years, too, pass through here


def percent(share: float) -> str:
    """A share as a whole percentage."""
    return f"{share:.0%}"


@dataclass(frozen=True)
class Axis:
    """A range of values, with a title and a way to write its ticks."""

    title: str
    low: float
    high: float
    log: bool = False
    label: Callable[[float], str] = short
    most_ticks: float = 5.5

    @classmethod
    def around(cls, title: str, values: Any, **options: Any) -> Axis:
        """An axis with a little room on each side of the finite values."""
        values = np.asarray(values, float)
        low, high = (float(f(values[np.isfinite(values)])) for f in (np.min, np.max))
        if options.get("log"):
            return cls(title, low / 1.3, high * 1.3, **options)
        low, high = (end * (abs(end) > 1e-280) for end in (low, high))  # a step would underflow
        flat = high - low <= 1e-9 * abs(high)
        room = 0.05 * ((abs(high) or 1.0) if flat else high - low)
        return cls(title, low - room, high + room, **options)

    def place(self, values: Any, start: float, end: float) -> Floats:
        """Where these values fall between two pixels. Those out of range sit on its edge."""
        values, ends = (
            np.clip(np.asarray(values, float), self.low, self.high),
            [self.low, self.high],
        )
        warp = np.log if self.log else np.asarray
        return np.asarray(np.interp(warp(values), warp(ends), [start, end])).round(1)

    def round_values(self) -> list[float]:
        """A few round values in the range."""
        if self.log:
            first, last = math.ceil(math.log10(self.low)), math.floor(math.log10(self.high))
            return [10.0**k for k in range(first, last + 1, max(last - first, 0) // 7 + 1)]
        least = (self.high - self.low) / self.most_ticks
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(m * decade for m in (1, 2, 5, 10) if m * decade >= least)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [k * step for k in range(first, last + 1)]

    def ticks(self, start: float, end: float) -> list[tuple[float, str]]:
        """The pixel and the label of each of those values."""
        values = self.round_values()
        return list(zip(self.place(values, start, end), map(self.label, values), strict=True))


class Mark(NamedTuple):
    """Points in pixels, and how to draw them. `style` is a class of the style sheet."""

    shape: Literal["line", "dots", "area"]
    style: str
    label: str
    points: list[tuple[float, float]]

    @property
    def path(self) -> str:
        """SVG path data. A dot is a stroke of no length, with round ends."""
        places = [f"{x:g} {y:g}" for x, y in self.points]
        if self.shape == "dots":
            return "".join(f"M{place}h0" for place in places)
        return f"M{'L'.join(places)}{'Z' * (self.shape == 'area')}"


@dataclass
class Chart:
    """Marks on two axes."""

    title: str
    x: Axis
    y: Axis
    caption: str = ""
    marks: list[Mark] = field(default_factory=list)

    def add(
        self, shape: Literal["line", "dots", "area"], style: str, x: Any, y: Any, label: str = ""
    ) -> Chart:
        """Draw the points that are numbers. A `label` puts them in the legend."""
        pixels = np.column_stack([self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP)])
        if points := [(a, b) for a, b in pixels[np.isfinite(pixels).all(axis=1)].tolist()]:
            self.marks.append(Mark(shape, style, label, points))
        return self


@dataclass(frozen=True)
class Bars:
    """Named amounts, drawn from an `origin` along an `axis`. As HTML, long names can wrap."""

    title: str
    names: Sequence[str]
    values: Sequence[float]
    axis: Axis
    origin: float = 0.0

    @property
    def rows(self) -> list[tuple[str, float, float, float]]:
        """Each name and value, with where its bar starts and its length, as percentages."""
        ends, origin = self.axis.place(self.values, 0, 100), self.axis.place(self.origin, 0, 100)
        starts, lengths = np.minimum(ends, origin), np.abs(ends - origin).round(1)
        return list(zip(self.names, self.values, starts, lengths, strict=True))
