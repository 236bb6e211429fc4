"""The fitted models that a predictor combines into one score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weaklabel.base.types import Floats, Matrix
from weaklabel.contracts.model import Model
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import polyline
from weaklabel.execution.job import checked_scores


@dataclass(frozen=True)
class Member:
    """One fitted model.

    Attributes
    ----------
    name : its registered name.
    centring : what to subtract from its scores, and what then to divide them by.
    link : the link that it was trained with.
    bridge : knots (2, k) of the polyline from its latent scale to the blend's.
    """

    name: str
    model: Model
    weight: float
    centring: tuple[float, float]
    link: Link
    bridge: Floats

    def scores(self, X: Matrix) -> Floats:
        """Its scores on its own scale."""
        return (checked_scores(self.model, X) - self.centring[0]) / self.centring[1]


@dataclass(frozen=True)
class Blend:
    """A weighted sum of members."""

    members: Sequence[Member]
    intercept: float = 0.0

    def scores(self, X: Matrix) -> Floats:
        total = np.full(X.shape[0], self.intercept)
        for member in self.members:
            total += member.weight * polyline(member.scores(X), *member.bridge)
        return total
