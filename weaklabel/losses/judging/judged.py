"""What all the judgements together say of the target's latent values."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from weaklabel.base.types import Floats
from weaklabel.distributions.forecast import Forecast
from weaklabel.losses.judging.network import Network
from weaklabel.losses.label_term import LabelTerm


class Judged:
    """All the judgements, as one network over the values that the judges see.

    Those differ from the target's by the judges' shared bias, where `seen` is above 1. Where it is
    below 1, they lack a level that each connected group of rows has in common.
    """

    def __init__(self, terms: Sequence[LabelTerm]) -> None:
        self.terms, self.seen = terms, max(term.seen for term in terms)
        design = sparse.vstack([term.design for term in terms], format="csr")
        self.network = Network(design, np.concatenate([_weights(term) for term in terms]))

    def hear(self, forecast: Forecast, count: int) -> tuple[Floats, Floats, Floats]:
        """Each row's mean and variance, and joint draws of its distance from that mean."""
        mean, self._prior, noise = forecast.moments()
        bias = max(self.seen - 1, 0) * noise
        perceived = self._prior * min(self.seen, 1) + bias
        self._gain = self._prior / (self._prior + bias)
        self._rest = self._prior - self._gain**2 * perceived
        own = [term.own_variance(noise) for term in self.terms]
        cuts = np.cumsum([term.count for term in self.terms])[:-1]

        def loss(centre: Floats, spread: Floats) -> tuple[Floats, Floats, Floats]:
            parts = zip(
                self.terms, own, np.split(centre, cuts), np.split(spread, cuts), strict=True
            )
            found = (np.broadcast_arrays(*term.predictive(*rest)) for term, *rest in parts)
            losses, slope, bend = map(np.concatenate, zip(*found, strict=True))
            return losses, slope, bend

        self.network.start(mean, perceived)
        self.network.settle(loss)
        mean = mean + self._gain * (self.network.mean - mean)
        return mean, *self.sample(count, np.random.default_rng(0))

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """As `Network.sample`, for the target's own values."""
        variance, draws = self.network.sample(count, rng)
        if self.seen == 1:
            return variance, draws
        rest, apart = np.maximum(self._rest, 0), rng.standard_normal(draws.shape)
        if self.seen < 1:
            links = abs(self.network.design)
            apart = apart[connected_components(links.T @ links, directed=False)[1]]
        draws = self._gain[:, None] * draws + np.sqrt(rest)[:, None] * apart
        return self._gain**2 * variance + rest, draws


def _weights(term: LabelTerm) -> Floats:
    """The labels' weights. Where judges never err, a unanimous answer's usual repeats count once.

    EP would count each repeat as a fresh wall, and make the bands far too narrow.
    """
    weights = term.label_weights()
    if not term.faultless:
        return weights
    sums = term.project(np.random.default_rng(0).random(term.size))
    question = np.unique(np.abs(sums), return_inverse=True)[1]
    asked, net = (
        np.bincount(question, weights * each) for each in (1, np.sign(sums) * term.direction())
    )
    excess = np.where(np.isclose(abs(net), asked), np.maximum(np.median(asked), 1), 1)
    return np.asarray(weights / excess[question])
