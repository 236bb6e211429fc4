"""A trial: what it trains, and what came of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from weaklabel.base.types import Floats, State
from weaklabel.distributions.link import Link

#: What to subtract from a model's scores, and what then to divide them by.
type Centring = tuple[float, float]
AS_IS: Centring = (0.0, 1.0)


@dataclass(frozen=True)
class Setup:
    """What one trial trains. `params` are named `<model or label type>.<parameter>`."""

    model: str
    params: Mapping[str, Any]
    power: float
    noise: str
    sigma: float
    seed: int

    @property
    def model_params(self) -> dict[str, Any]:
        prefix = f"{self.model}."
        return {k.removeprefix(prefix): v for k, v in self.params.items() if k.startswith(prefix)}


@dataclass
class Result:
    """A trial that has ended.

    Attributes
    ----------
    number : its number in the Optuna study.
    status : "finished", "pruned" or "failed". `error` holds the cause of a failure.
    loss : the held-out negative log-likelihood per label, after rescaling the scores.
    losses : the same without each part of the folds, which keeps selection honest.
    scores : array (rows,) on the latent scale of `link`; out-of-fold for held-out rows.
    cut : whether it was pruned only because the search ran out of time or was interrupted.
    """

    number: int
    setup: Setup
    status: str = "finished"
    error: str = ""
    seconds: float = 0.0
    loss: float = math.nan
    losses: Floats = field(default_factory=lambda: np.empty(0))
    scores: Floats = field(default_factory=lambda: np.empty(0))
    link: Link = field(default_factory=Link)
    state: State = field(default_factory=dict)
    centring: Centring = AS_IS
    cut: bool = False


@dataclass(frozen=True)
class Pilot:
    """The transform's power, the noise family and σ that trials start from."""

    power: float
    noise: str
    sigma: float
