"""What is believed of the rows' values, with draws that carry the model's own uncertainty."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from weaklabel.answers.posterior.design import Design
from weaklabel.answers.posterior.regression import Regression
from weaklabel.answers.posterior.sample import Sample
from weaklabel.answers.posterior.shapes import Shapes
from weaklabel.base.types import Floats, Ints
from weaklabel.contracts.problem import row_bounds
from weaklabel.contracts.scale import Scale
from weaklabel.contracts.supervision import Supervision
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.fitted.rows import Training
from weaklabel.losses.terms import Term

_LEAST_WEIGHT = 0.03
#: The prior s.d. of a coefficient, where labels couple rows.
_COEFFICIENT_SD = 0.4
#: A sample of under this share of the rows holds few that were compared, so they are drawn apart.
_APART = 0.1


class Belief(NamedTuple):
    """Each row's distribution given its `own` labels, and that of a `new` row like it."""

    own: Forecast
    new: Forecast


class Posterior(Protocol):
    """A source of beliefs."""

    scale: Scale

    def best(self) -> Sequence[tuple[float, Belief]]:
        """The best estimate: a few beliefs, each with its weight."""

    def draws(
        self, count: int, sample: Sample, rng: np.random.Generator
    ) -> Iterator[tuple[Floats, Belief]]:
        """Draws, each with the bootstrap's multipliers for the rows' weights."""


def about_single_rows(labels: Mapping[str, Supervision], scale: Scale) -> bool:
    """Whether the labels give units, and say of each row only between which bounds it lies."""
    termed = [each for each in labels.values() if each.term(Link()) is not None]
    return scale.scaled and all(each.extent().rows for each in termed)


class Quick:
    """The quick model's posterior, averaged over the families of noise by their evidence.

    Parameters
    ----------
    rows : the sample's positions among the labels', if they are not all.
    """

    def __init__(
        self,
        labels: Mapping[str, Supervision],
        scale: Scale,
        design: Design,
        sample: Sample,
        noise: str | None = None,
        rows: Ints | None = None,
    ) -> None:
        self.labels, self.scale, self.rows = labels, scale, rows
        self.within = row_bounds(labels)
        if self.within and rows is not None:
            self.within = self.within[0][rows], self.within[1][rows]
        fits: list[Regression] = []
        for name in [noise] if noise else NOISES:
            start = max(fits, key=lambda fit: fit.evidence, default=None)
            fits.append(Regression(self._terms, Shapes(scale, name), design, sample, start))
        weights = softmax([fit.evidence for fit in fits])
        kept = weights > _LEAST_WEIGHT
        self.fits = [fit for fit, keep in zip(fits, kept, strict=True) if keep]
        self.weights = weights[kept] / weights[kept].sum()

    def best(self) -> list[tuple[float, Belief]]:
        beliefs = [self._belief(fit.forecast()) for fit in self.fits]
        return list(zip(self.weights, beliefs, strict=True))

    def draws(
        self, count: int, sample: Sample, rng: np.random.Generator
    ) -> Iterator[tuple[Floats, Belief]]:
        turns = (rng.permutation(count) + rng.random()) / count
        for at in np.searchsorted(np.cumsum(self.weights)[:-1], turns):
            multipliers = sample.multipliers(rng)
            yield multipliers, self._belief(self.fits[at].draw(multipliers, rng))

    def _terms(self, link: Link) -> list[Term]:
        terms = (
            each.term(link) if self.rows is None else each.term_of(link, self.rows)
            for each in self.labels.values()
        )
        return [term for term in terms if term is not None]

    def _belief(self, forecast: Forecast) -> Belief:
        """The forecast, once labels such as a known mean have had their say."""
        own = replace(forecast, within=self.within)
        for each in self.labels.values():
            if transform := each.calibrate(own, self.scale):
                own = replace(own, link=replace(own.link, transform=transform))
        return Belief(own, replace(own, within=None))


class Coupled:
    """A fit's posterior, for labels that tie rows together. Its `rows` are drawn jointly."""

    def __init__(self, training: Training, design: Design, rows: Ints) -> None:
        self.training, self.scale, self.rows = training, training.problem.scale, rows
        self.own, self.new = training.posterior.take(rows), training.forecast.take(rows)
        # The coefficients are known as well as the labels narrow the rows that they act on.
        prior, given = self.new.moments()[1], self.own.moments()[1]
        worth = np.maximum(1 - given / prior, 0) / prior
        basis = design.location if self.scale.levelled else design.location[:, 1:]
        information = basis.T * worth @ basis + np.eye(basis.shape[1]) / _COEFFICIENT_SD**2
        self.root = basis @ np.linalg.cholesky(np.linalg.inv(information))

    def best(self) -> list[tuple[float, Belief]]:
        return [(1.0, Belief(self.own, self.new))]

    def draws(
        self, count: int, sample: Sample, rng: np.random.Generator
    ) -> Iterator[tuple[Floats, Belief]]:
        own, new = self.own, self.new
        if len(self.rows) < _APART * len(self.training.given):
            tied: Floats = rng.random((len(self.rows), count))
        else:
            tied = self.training.joint.levels(count, rng)[self.rows]
        for levels in tied.T:
            shift = self.root @ rng.normal(size=self.root.shape[1])
            moved = replace(own, location=own.location + shift * (own.scale / new.scale) ** 2)
            latent = latent_quantiles(moved, levels[:, None])[:, 0]
            drawn = replace(own, location=latent, scale=1e-6 * own.scale)
            yield (
                sample.multipliers(rng),
                Belief(drawn, replace(new, location=new.location + shift)),
            )


def latent_quantiles(forecast: Forecast, levels: Floats) -> Floats:
    """Each row's latent value at its own levels: arrays (rows, levels)."""
    noise = NOISES[forecast.link.noise]
    location, scale = forecast.location[:, None], forecast.scale[:, None]
    if forecast.within is None:
        return location + scale * noise.ppf(levels)
    a, b = ((side[:, None] - location) / scale for side in forecast.link.interval(*forecast.within))
    high, errors = (a > -b)[:, 0], np.empty(levels.shape)
    with np.errstate(divide="ignore"):
        for rows, cdf, ppf in ((high, noise.sf, noise.isf), (~high, noise.cdf, noise.ppf)):
            first = cdf(a[rows])
            errors[rows] = ppf(first + (cdf(b[rows]) - first) * levels[rows])
    return location + scale * np.where(np.isfinite(errors), errors, np.clip(0, a, b))
