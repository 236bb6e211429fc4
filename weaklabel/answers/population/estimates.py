"""Statistics of the population, with intervals from a Bayesian bootstrap.

A group's distribution is the mixture of its rows' own, so its bracket shares are its own, and the
model only places values inside their labels. The model also adds a few rows of its own to each
group. They steady a small group, and stand for the values that a small sample happened to miss.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from weaklabel.answers.decisions import chance_above
from weaklabel.answers.population.figures import Figures
from weaklabel.answers.population.values import (
    Unseen,
    closed_ranges,
    confined,
)
from weaklabel.answers.posterior.beliefs import Belief, Posterior, latent_quantiles
from weaklabel.answers.posterior.sample import Sample
from weaklabel.base.text import number
from weaklabel.base.types import Floats, Ints
from weaklabel.distributions.forecast import Forecast

#: How many rows the model adds to each group.
_ADDED = 4
#: About how many values stand for the rows: in the estimate, in one draw, and in all the draws.
_FINE, _COARSE, _WORK = 40_000, 3_000, 8e6
_NODES, _UNSEEN_SHARE = 13, 0.1
_SPREADS = ["sd", "gini"]
_GOLDEN = (5**0.5 - 1) / 2
#: The arguments of `Figures.of`.
type Atoms = tuple[Floats, Floats, Floats, Ints]


def _under(values: Floats, line: float | None) -> Floats:
    return 1.0 * (values < (np.inf if line is None else line))


class _Nodes:
    """Rows as values to be weighted: an exact row as itself, and any other as a few quantiles."""

    def __init__(self, forecast: Forecast, sample: Sample, room: int, least: int) -> None:
        used = sample.weights > 0
        exact = np.equal(*forecast.within) if forecast.within else np.zeros(len(sample), bool)
        self.exact, self.rows = np.flatnonzero(used & exact), np.flatnonzero(used & ~exact)
        self.values = forecast.within[0][self.exact] if forecast.within else np.empty(0)
        self.count = int(np.clip(room // max(len(self.rows), 1), least, 200))
        # Each row's levels are offset, so that rows with one label fill in each other's gaps.
        places = np.arange(self.count) + (np.arange(len(self.rows))[:, None] * _GOLDEN + 0.5) % 1
        self.levels, self.shares = places / self.count, np.full(places.shape, 1 / self.count)
        if self.count >= _NODES:  # the trapezoid rule in normal scores, which reaches the tails
            scores = 9 * self.levels - 4.5
            self.levels, density = ndtr(scores), np.exp(-(scores**2) / 2)
            self.shares = density / density.sum(axis=1, keepdims=True)
        self.ranges = closed_ranges(forecast)[self.rows]
        self.groups = sample.groups[np.append(self.exact, np.repeat(self.rows, self.count))]

    def atoms(
        self, forecast: Forecast, weights: Floats, line: float | None, unseen: Unseen | None = None
    ) -> Atoms:
        own = forecast.take(self.rows)
        if unseen:
            values = unseen.values(own, self.levels, self.ranges)
        else:
            values = confined(own, latent_quantiles(own, self.levels))
        flat = np.append(self.values, values)
        under = _under(flat, line)
        if line is not None and self.count >= _NODES and not own.link.step:
            # A value stands for all those nearer to it than to its neighbours.
            middles = (values[:, 1:] + values[:, :-1]) / 2
            low, high = np.hstack([values[:, :1], middles]), np.hstack([middles, values[:, -1:]])
            cut = (low < line) & (line < high)
            under[len(self.exact) :][cut.ravel()] = (line - low[cut]) / (high - low)[cut]
        mass = np.append(weights[self.exact], weights[self.rows, None] * self.shares)
        return flat, mass, under, self.groups


class Estimator:
    """Works out the figures of each group of a sample.

    Parameters
    ----------
    modelled : whether the rows are not typical of the population, so that only the model counts.
    """

    def __init__(
        self, posterior: Posterior, sample: Sample, figures: Figures, modelled: bool = False
    ) -> None:
        self.posterior, self.sample, self.figures = posterior, sample, figures
        self.modelled = modelled
        self.best = [(weight, self._seen(belief)) for weight, belief in posterior.best()]
        #: Each group's weights sum to its effective size.
        self.weights = sample.weights * (sample.sizes / sample.total(sample.weights))[sample.groups]

    def table(self, coverage: float, rng: np.random.Generator, most: int = 200) -> pd.DataFrame:
        """`group`, `statistic`, `estimate`, `se`, `lower` and `upper`, from `most` draws."""
        sample, names, first = self.sample, self.figures.names, self.best[0][1].own
        # No other rows fill the gaps between a counted row's values.
        counted = bool(sample.counts.max() > 1)
        fine = _Nodes(first, sample, _FINE, _NODES * (1 + counted))
        own = self._estimate(fine)
        estimate = self._estimate(fine, borrowing=True) if sample.groups.any() else own.copy()
        nodes = _Nodes(first, sample, _COARSE, _NODES if counted else 1 + (len(sample) < 3e4))
        count = int(np.clip(_WORK // len(nodes.groups), 50, most))
        draws = np.array(
            [self._draw(nodes, *each, rng) for each in self.posterior.draws(count, sample, rng)]
        )
        # Few nodes are off by the same amount in every draw.
        draws += own - self._estimate(nodes)
        # A sample's spread runs low, and that of its resamples as much lower again.
        spreads = np.isin(names, _SPREADS)
        draws += 2 * spreads * np.maximum(own - np.median(draws, axis=0), 0)
        for each in (estimate, draws):
            each[..., names.index("sd")] *= np.sqrt(sample.sizes / np.maximum(sample.sizes - 1, 1))
        se, lower, upper = self._intervals(estimate, draws, coverage)
        columns = {"estimate": estimate, "se": se, "lower": lower, "upper": upper}
        return pd.DataFrame(
            {
                "group": np.repeat(np.arange(len(estimate)), len(names)),
                "statistic": np.tile(names, len(estimate)),
                **{name: values.ravel() for name, values in columns.items()},
            }
        )

    def rough(self) -> Floats:
        """The estimates (groups, statistics) alone, from fewer values."""
        return self._estimate(_Nodes(self.best[0][1].own, self.sample, _COARSE, 2))

    def notes(self) -> list[str]:
        """Say where the figures rest on the model more than on the labels."""
        scale, own, notes = self.posterior.scale, self.best[0][1].own, []
        if not scale.units:
            return ["No label gives units, so the figures are in standard scores."]
        if self.modelled:
            notes.append(
                "Some rows never entered the table, so these are the model's figures for the whole "
                "population, with features like the table's."
            )
        low, high = scale.values[[0, -1]]
        above, not_below = (
            np.average(chance_above(own, np.full(len(own), end)), weights=self.sample.weights)
            for end in (high, low - 1e-9 * (high - low))
        )
        sides = zip(
            (1 - not_below, above), ("below", "above"), (low, high), scale.edges, strict=True
        )
        for share, side, end, edge in sides:
            if share > _UNSEEN_SHARE * (3 if np.isfinite(edge) else 1):  # an edge hems them in
                notes.append(
                    f"About {share:.0%} of the values lie {side} {number(float(end), 6)}, beyond "
                    "every label. Figures that depend on how far they go rest on the fitted tail."
                )
        return notes

    def _seen(self, belief: Belief) -> Belief:
        return Belief(belief.new, belief.new) if self.modelled else belief

    def _borrowed(self, new: Forecast) -> list[Atoms]:
        """The model's own rows for each group. Exact values are reported as they are."""
        sample, within, size = self.sample, self.best[0][1].own.within, len(self.sample.sizes)
        if within is None:
            return []
        inexact = sample.total(self.weights * np.not_equal(*within)) / sample.sizes
        count = int(np.clip(_FINE // size, 32, 500))
        groups = np.repeat(np.flatnonzero(inexact), count)
        like = new.take(sample.pick(groups, np.random.default_rng(0)))
        levels = (np.arange(len(groups))[:, None] % count + 0.5) / count
        values = confined(like, latent_quantiles(like, levels))[:, 0]
        return [
            (values, _ADDED * inexact[groups] / count, _under(values, self.figures.below), groups)
        ]

    def _estimate(self, nodes: _Nodes, borrowing: bool = False) -> Floats:
        """The beliefs' figures, averaged in logarithms where they can be, lest one tail decide."""
        found, line = [], self.figures.below
        for _, belief in self.best:
            parts = [nodes.atoms(belief.own, self.weights, line)]
            found.append(self._figures(parts + (self._borrowed(belief.new) if borrowing else [])))
        each, weights = np.array(found), np.array([weight for weight, _ in self.best])
        least = each.min(axis=0)
        ratios = np.where(least > 0, each / np.where(least > 0, least, 1), 1.0)
        geometric = least * np.exp(np.tensordot(weights, np.log(ratios), 1))
        plain = least + np.tensordot(weights, each - least, 1)
        return np.asarray(np.where(least > 0, geometric, plain))

    def _figures(self, parts: list[Atoms]) -> Floats:
        joined: list[Any] = [np.concatenate(each) for each in zip(*parts, strict=True)]
        return self.figures.of(*joined)

    def _draw(
        self, nodes: _Nodes, multipliers: Floats, belief: Belief, rng: np.random.Generator
    ) -> Floats:
        sample, line, belief = self.sample, self.figures.below, self._seen(belief)
        unseen = Unseen.draw(self.posterior.scale, rng)
        own = nodes.atoms(belief.own, self.weights * multipliers, line, unseen)
        groups = np.repeat(np.arange(len(sample.sizes)), _ADDED)
        like = belief.new.take(sample.pick(groups, rng))
        values = unseen.values(like, rng.random((len(groups), 1)), np.empty(0, int))[:, 0]
        added = values, rng.standard_exponential(len(groups)), _under(values, line), groups
        return self._figures([own, added])

    def _intervals(
        self, estimate: Floats, draws: Floats, coverage: float
    ) -> tuple[Floats, Floats, Floats]:
        """A quadratic in normal scores is fitted to the sorted draws. It keeps their skew, and
        is steadier than their own quantiles. Few rows or clusters widen it, as in Student's t."""
        sample, names = self.sample, np.array(self.figures.names)
        clusters = sample.cluster_counts
        freedom = np.where(clusters > 0, clusters - 1, sample.sizes - 1 + _ADDED)
        widening = np.sqrt(1 + 2 / np.where(clusters > 0, freedom, np.inf))[:, None]
        z = ndtri((1 + coverage) / 2)
        # A few extreme rows decide a mean or a spread, so far fewer of them count.
        few = np.minimum(freedom, np.maximum(sample.sizes / 5, 6))
        freedom = np.where(np.isin(names, ["mean", *_SPREADS]), few[:, None], freedom[:, None])
        reach = widening * stdtrit(freedom, (1 + coverage) / 2) / z
        shares = np.isin(names, ["gini", "share_below"])
        logged = ~shares & (draws.min(axis=0) > 0)
        with np.errstate(all="ignore"):
            angles = np.arcsin(np.sqrt(np.clip(draws, 0, 1)))
            even = np.where(shares, angles, np.where(logged, np.log(draws), draws))
            scores = ndtri((np.arange(len(draws)) + 0.625) / (len(draws) + 0.25))
            skew, slope, middle = np.tensordot(
                np.linalg.pinv(np.vander(scores, 3)), np.sort(even, 0), 1
            )
            skew = np.clip(skew, -slope / (2 * z), slope / (2 * z))
            ends = np.array([middle + reach * (skew * z**2 + side * slope * z) for side in (-1, 1)])
            turned = np.sin(np.clip(ends, 0, np.pi / 2)) ** 2
            ends = np.where(shares, turned, np.where(logged, np.exp(ends), ends))
        low, high = self.best[0][1].own.link.bounds
        located = ~shares & (names != "sd")
        ends = np.where(located, np.clip(ends, low, high), np.maximum(ends, 0))
        # Where a tail is so long that a few draws would decide the s.d., the interval gives it.
        se = np.minimum(widening * draws.std(axis=0, ddof=1), (ends[1] - ends[0]) / z)
        return se, np.minimum(ends[0], estimate), np.maximum(ends[1], estimate)
