"""The link between scores and the target: y = T⁻¹(f + σ·ε), kept inside the target's bounds."""

from dataclasses import asdict, dataclass, field

import numpy as np

from weaklabel.base.types import Floats, State
from weaklabel.distributions.transforms import Curve, Power, Transform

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
    """

    transform: Transform = field(default_factory=Power)
    noise: str = "normal"
    bounds: tuple[float, float] = UNBOUNDED
    edges: tuple[float, float] = UNBOUNDED

    def value(self, latent: Floats) -> Floats:
        """The target's value at each point of the latent scale."""
        return np.clip(self.transform.inverse(latent), *self.bounds)

    def interval(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Bounds on the target, as bounds on the latent scale."""
        low, high = self.edges
        return (
            np.where(lower <= low, -np.inf, self.transform.forward(lower)),
            np.where(upper >= high, np.inf, self.transform.forward(upper)),
        )

    def state(self) -> State:
        return asdict(self)

    @classmethod
    def restore(cls, state: State) -> Link:
        fields = state["transform"]
        transform = Curve(**fields) if "latent" in fields else Power(**fields)
        (low, high), (left, right) = state["bounds"], state["edges"]
        return cls(transform, state["noise"], (low, high), (left, right))
