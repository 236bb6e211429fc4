"""What the labels say about the target's units, and the transforms that they allow."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.distributions.link import UNBOUNDED, Link
from weaklabel.distributions.transforms import Power

POWERS = {"identity": 1.0, "sqrt": 0.5, "log": 0.0}


@dataclass(frozen=True)
class Extent:
    """What one label type says of the target's scale.

    Attributes
    ----------
    floors, ceilings : for each label that has units, the value that it puts the target above, and
        below; ±inf for an open side.
    reached : whether single rows reach those values. A group's mean only gives units.
    rows : arrays (rows,), lower and upper, where labels bound each row's own value.
    identity_only : whether the labels make sense only for an untransformed target. If not, the
        transform is learnt from them.
    observed : rows outside this range never entered the table, though the target may go there.
    step : the target moves in steps of this size; 0 if it is continuous.
    mean : the target's mean over the rows, if it is known.
    """

    floors: Floats = field(default_factory=lambda: np.empty(0))
    ceilings: Floats = field(default_factory=lambda: np.empty(0))
    reached: bool = True
    rows: tuple[Floats, Floats] | None = None
    identity_only: bool = False
    observed: tuple[float, float] = UNBOUNDED
    step: float = 0.0
    mean: float | None = None


@dataclass(frozen=True)
class Scale:
    """The target's scale.

    Attributes
    ----------
    values : a sorted sample of the finite values that the labels mention, with the extremes.
    anchors : those that the terms mention, so that training ties them to the latent scale.
    bounds, edges : as for `Link`.
    origin : where power transforms start, or None for a target of either sign.
    power : the transform's power where it is not to be searched.
    scaled, levelled : whether the terms alone determine σ, and the scores' offset.
    weights : the rows' weights, if any: sampling weights with a mean of 1, times any counts.
    counts : how many identical rows each one stands for, if not 1.
    reach : the values below and above which few labels say anything; ±inf if none says how far
        single rows reach.
    step : as for `Link`.
    units : whether any label gives units. If none does, the target is a standard score.
    """

    values: Floats
    anchors: Floats
    bounds: tuple[float, float]
    edges: tuple[float, float]
    origin: float | None
    power: float | None
    scaled: bool
    levelled: bool
    weights: Floats | None = None
    counts: Floats | None = None
    reach: tuple[float, float] = UNBOUNDED
    step: float = 0.0
    units: bool = True

    @cached_property
    def effective_share(self) -> float:
        """Kish's effective sample size over the actual one: what uneven weights leave of a row."""
        if self.weights is None:
            return 1.0
        counts = 1.0 if self.counts is None else np.maximum(self.counts, 1e-300)
        return float(self.weights.sum() / np.sum(self.weights**2 / counts))

    @property
    def powers(self) -> tuple[float, float]:
        """The lowest and highest power worth trying."""
        return (0.25, 1.75) if self.origin is None else (0.0, 1.0)

    def transform(self, power: float) -> Power:
        """The standardised transform of this power."""
        middle = float(np.median(self.values))
        if self.origin is None:
            shape = Power(power, middle, float(np.std(self.values)) or abs(middle) or 1.0)
        else:
            shape = Power(power, self.origin, middle - self.origin, signed=False)
        return shape.standardised(self.values)

    def link(self, power: float, noise: str) -> Link:
        return Link(self.transform(power), noise, self.bounds, self.edges, self.step)
