"""What the labels say about the target's units, and the transforms that they allow."""

from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Floats
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import Power

POWERS = {"identity": 1.0, "sqrt": 0.5, "log": 0.0}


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
    weights : the rows' weights, if any.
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

    @property
    def powers(self) -> tuple[float, float]:
        """The lowest and highest power worth trying."""
        return (0.25, 1.75) if self.origin is None else (0.0, 1.0)

    @property
    def edge_values(self) -> Floats:
        """The values below and above which few labels say anything."""
        return np.asarray(np.quantile(self.values, [0.02, 0.98], method="nearest"))

    def transform(self, power: float) -> Power:
        """The standardised transform of this power."""
        middle = float(np.median(self.values))
        if self.origin is None:
            shape = Power(power, middle, float(np.std(self.values)) or abs(middle) or 1.0)
        else:
            shape = Power(power, self.origin, middle - self.origin, signed=False)
        return shape.standardised(self.values)

    def link(self, power: float, noise: str) -> Link:
        return Link(self.transform(power), noise, self.bounds, self.edges)
