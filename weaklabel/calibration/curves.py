"""Rising polylines, in which the location and the transform may bend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.distributions.transforms import Transform, polyline


@dataclass(frozen=True)
class Segments:
    """A rising polyline that is 0 at `middle`. Its parameters are the changes in its log slope."""

    knots: Floats
    middle: float

    @classmethod
    def over(cls, values: Floats, levels: Sequence[float]) -> Segments:
        """With knots at these quantiles of some values. One value gives one segment."""
        knots = np.unique(np.quantile(values, levels, method="nearest"))
        return cls(knots if len(knots) > 1 else knots + np.array([0, 1]), float(np.median(values)))

    @cached_property
    def steps(self) -> Floats:
        """From the changes to the segments' log slopes, which average 0: (segments, changes)."""
        steps = np.tri(len(self.knots) - 1, len(self.knots) - 2, -1)
        return np.asarray(steps - steps.mean(axis=0))

    def runs(self, at: Floats) -> Floats:
        """How far along each segment these points lie, counted from the middle."""
        offsets = np.append(at, self.middle)[:, None] - self.knots[:-1]
        along = np.clip(offsets, 0, np.diff(self.knots))
        return np.asarray(along[:-1] - along[-1])


@dataclass(frozen=True)
class Warped:
    """A transform, and then a rising polyline through `knots` and `heights`."""

    base: Transform
    knots: Floats
    heights: Floats

    @classmethod
    def of(cls, base: Transform, segments: Segments, changes: Floats) -> Warped:
        heights = segments.runs(segments.knots) @ np.exp(segments.steps @ changes)
        # Past the labels, one noisy segment is a worse guide than the transform itself.
        knots, heights = (
            np.r_[each[0] - 1, each, each[-1] + 1]
            for each in (segments.knots, segments.middle + heights)
        )
        return cls(base, knots, heights)

    def forward(self, y: Floats) -> Floats:
        return polyline(self.base.forward(y), self.knots, self.heights)

    def inverse(self, z: Floats) -> Floats:
        return self.base.inverse(polyline(z, self.heights, self.knots))

    def log_slope(self, y: Floats) -> Floats:
        slopes: Floats = np.log(np.diff(self.heights) / np.diff(self.knots))[1:-1]
        return (
            self.base.log_slope(y) + slopes[np.searchsorted(self.knots[2:-2], self.base.forward(y))]
        )
