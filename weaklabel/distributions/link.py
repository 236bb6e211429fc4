"""The link between scores and the target: y = T⁻¹(f + σ·ε), kept inside the target's bounds."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np

from weaklabel.base.types import Floats, State
from weaklabel.distributions.transforms import Curve, Power, Transform, storable

UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Link:
    """A transform, a noise family and the values that the target can take.

    Attributes
    ----------
    transform : T, with `forward`, `inverse` and `log_slope`.
    noise : "normal", "logistic" or "extreme".
    bounds : no value leaves them. Latent mass beyond a bound sits on it.
    edges : a label's bound at or past one of these is an open side.
    step : values are rounded to multiples of this; 0 for a continuous target.
    """

    transform: Transform = field(default_factory=Power)
    noise: str = "normal"
    bounds: tuple[float, float] = UNBOUNDED
    edges: tuple[float, float] = UNBOUNDED
    step: float = 0.0

    def value(self, latent: Floats) -> Floats:
        """The target's value at each point of the latent scale."""
        values = self.transform.inverse(latent)
        if self.step:
            values = np.round(values / self.step) * self.step + 0.0
        return np.clip(values, *self.bounds)

    def interval(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Bounds on the target, as bounds on the latent scale. Both ends are included."""
        (low, high), first, last = self.edges, lower, upper
        if step := self.step:
            first = (np.ceil(lower / step - 1e-9) - 0.5) * step
            last = (np.floor(upper / step + 1e-9) + 0.5) * step
        return (
            np.where(lower <= low, -np.inf, self.transform.forward(first)),
            np.where(upper >= high, np.inf, self.transform.forward(last)),
        )

    def state(self) -> State:
        return asdict(replace(self, transform=storable(self.transform)))

    @classmethod
    def restore(cls, state: State) -> Link:
        fields = state["transform"]
        transform = Curve(**fields) if "latent" in fields else Power(**fields)
        (low, high), (left, right) = state["bounds"], state["edges"]
        return cls(transform, state["noise"], (low, high), (left, right), state.get("step", 0.0))
