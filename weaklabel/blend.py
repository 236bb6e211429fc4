"""The fitted models that a predictor combines into one score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weaklabel.arrays import Floats, Matrix
from weaklabel.link import Link
from weaklabel.model import Model
from weaklabel.transforms import polyline

_BLOCK = 65_536


@dataclass(frozen=True)
class Member:
    """One fitted model.

    Attributes
    ----------
    name : its registered name.
    offset : subtracted from its scores.
    link : the link that it was trained with.
    bridge : knots (2, k) of the polyline from its latent scale to the blend's.
    """

    name: str
    model: Model
    weight: float
    offset: float
    link: Link
    bridge: Floats

    def scores(self, X: Matrix) -> Floats:
        """Its scores on its own scale, worked in blocks so that memory stays bounded."""
        blocks = [self.model.predict(X[i : i + _BLOCK]) for i in range(0, X.shape[0], _BLOCK)]
        return np.concatenate([np.empty(0), *blocks]) - self.offset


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
