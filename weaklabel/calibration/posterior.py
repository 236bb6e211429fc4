"""Each row's latent value, given its own labels."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from weaklabel.base.types import Bools, Floats, Ints, State
from weaklabel.calibration.nuisance import with_nuisance
from weaklabel.calibration.pinning import standardised, straightened, through_quantiles
from weaklabel.contracts.problem import Problem, row_bounds
from weaklabel.contracts.scale import Scale
from weaklabel.contracts.supervision import Supervision
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.losses.judging.anchors import anchor_line
from weaklabel.losses.judging.judged import Judged
from weaklabel.losses.label_term import is_judged
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import Term

#: Draws are as many as fit in this many numbers, between a least and a most.
_CELLS, _DRAWS = 1_000_000, (16, 1000)
#: Where less than this share of the rows' variance is in doubt, judgements shape their tails.
_WELL_KNOWN = 0.25


class Posterior:
    """The training rows' out-of-fold forecast, conditioned on all their labels.

    Attributes
    ----------
    forecast : each row's own distribution.
    learnt : the label types' nuisance parameters, which a fit with no held-out rows learns here.
    """

    def __init__(self, problem: Problem, forecast: Forecast) -> None:
        labels, link, scale = problem.labels, forecast.link, problem.scale
        self.learnt, self._judged = problem.learnt, None
        self._draws: Floats = np.empty((0, 0))
        terms = _terms(labels, self.learnt, forecast)
        if not self.learnt and any(map(is_judged, terms.values())):
            mean, _, noise = forecast.moments()
            self.learnt = with_nuisance(problem, mean, link, float(noise.mean() ** 0.5)).learnt
            terms = _terms(labels, self.learnt, forecast)
        if not (judged := [term for term in terms.values() if is_judged(term)]):
            self.forecast = _given_others(forecast, labels, terms)
            return
        self._judged = Judged(judged)
        known = [q for each in labels.values() for q in each.present(each.describe()).quantiles]
        anchors, line = tuple(term for term in terms.values() if not is_judged(term)), None
        if anchors and len({value for _, value in known}) < 2:
            # A few anchors place the rows far better by their judged values than by their spread.
            mean, variance, _ = self._judged.hear(replace(forecast, within=None), _DRAWS[0])
            lines = []
            for each in _links(link, scale):
                own = _terms(labels, self.learnt, replace(forecast, link=each))
                anchors = tuple(term for term in own.values() if not is_judged(term))
                lines.append(
                    (anchor_line(Objective(anchors, len(mean)), mean, variance), each, own)
                )
            line, link, terms = min(lines, key=lambda found: found[0].surprise)
            forecast = replace(forecast, link=link)
            location, doubt = line.level + line.slope * forecast.location, line.doubt(mean)
            forecast = replace(forecast, location=location, scale=line.slope * forecast.scale)
        forecast = _given_others(forecast, labels, terms)
        count = int(np.clip(_CELLS // len(forecast), *_DRAWS)) // 2
        mean, variance, draws = self._judged.hear(forecast, count)
        forecast = _absorbed(forecast, mean, variance)
        self._draws = draws = mean[:, None] + np.hstack([draws, -draws])
        if line:
            mean, variance, _ = replace(forecast, within=None).moments()
            forecast = _with_moments(forecast, mean, variance + doubt)
        elif known or not scale.units:
            if known and not scale.scaled and variance.mean() < _WELL_KNOWN * draws.var():
                link = straightened(link, draws, known, scale)
                forecast = replace(forecast, link=link)
            self._draws = (
                through_quantiles(draws, known, link, scale.weights)
                if known
                else standardised(draws, link, scale.weights)
            )
            # The ratio of two variances from the same draws has little noise of its own.
            variance = variance * np.maximum(self._draws.var(axis=1) / draws.var(axis=1), 1e-6)
            free = slice(None) if not forecast.within else np.isinf(forecast.within).all(axis=0)
            moments = np.array(replace(forecast, within=None).moments()[:2])
            moments[:, free] = self._draws.mean(axis=1)[free], variance[free]
            forecast = _with_moments(forecast, *moments)
        self.forecast = forecast

    @property
    def compared(self) -> Bools:
        """Which rows some judgement involves."""
        return self._judged.network.involved if self._judged else np.zeros(len(self.forecast), bool)

    @cached_property
    def ranks(self) -> dict[str, Ints]:
        """Where there are judgements, each row's `rank` from 1 for the largest, with a 90% band."""
        if not self._judged:
            return {}
        draws, size = self._draws, len(self.forecast)
        mean, variance, _ = self.forecast.moments()
        order = -self.forecast.mean()
        rank = 1 + np.searchsorted(np.sort(order), order)
        if draws.shape[1] >= 200:
            places = 1 + np.argsort(np.argsort(-draws, axis=0), axis=0)
            lower, upper = np.quantile(places, [0.05, 0.95], axis=1, method="nearest")
        else:  # among so many rows, the others' doubts average out
            crowd = np.sort(-draws[:, :4].ravel())
            ends = (-mean + side * 1.645 * np.sqrt(variance) for side in (-1, 1))
            lower, upper = ((1 + np.searchsorted(crowd, end) // 4).clip(1, size) for end in ends)
        lower, upper = np.minimum(lower, rank), np.maximum(upper, rank)
        return {"rank": rank, "rank_lower": lower, "rank_upper": upper}

    def levels(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws (rows, count) of the level of each row's quantile, tied as judgements tie them."""
        if not self._judged:
            return np.asarray(ndtr(rng.standard_normal((len(self.forecast), count))))
        variance, draws = self._judged.sample(count, rng)
        return np.asarray(ndtr(draws / np.sqrt(variance)[:, None]))


def conditioned(
    forecast: Forecast, labels: Mapping[str, Supervision], learnt: Mapping[str, State]
) -> Forecast:
    """The forecast of new rows, given their own labels and what a fit learnt of such labels."""
    terms = _terms(labels, learnt, forecast)
    forecast = _given_others(forecast, labels, terms)
    if judged := [term for term in terms.values() if is_judged(term)]:
        forecast = _absorbed(forecast, *Judged(judged).hear(forecast, _DRAWS[0])[:2])
    return forecast


def _links(link: Link, scale: Scale) -> list[Link]:
    """The link, and plain ones that judged values may suit better than a guess from few rows."""
    powers = {*np.linspace(*scale.powers, 3), 1.0} if scale.power is None else ()
    return [link, *(replace(link, transform=scale.transform(float(p))) for p in sorted(powers))]


def _terms(
    labels: Mapping[str, Supervision], learnt: Mapping[str, State], forecast: Forecast
) -> dict[str, Term]:
    """The terms that involve rows, unweighted and with normal noise."""
    link = replace(forecast.link, noise="normal")
    return {
        name: each.adjust(term, learnt.get(name, {}), link)
        for name, each in labels.items()
        if (term := each.term(link)) is not None and len(term.rows_of(np.arange(term.count)))
    }


def _given_others(
    forecast: Forecast, labels: Mapping[str, Supervision], terms: Mapping[str, Term]
) -> Forecast:
    """The forecast, given all the labels that are not judgements."""
    forecast = replace(forecast, point=None, within=row_bounds(labels))
    for name, term in terms.items():
        if not (labels[name].extent().rows or is_judged(term)):
            said = term.messages(*forecast.moments())
            forecast = _told(forecast, said.precision, said.shift)
    return forecast


def _told(forecast: Forecast, precision: Floats, shift: Floats) -> Forecast:
    mean, variance, _ = replace(forecast, within=None).moments()
    total = 1 / variance + precision
    return _with_moments(forecast, (mean / variance + shift) / total, 1 / total)


def _absorbed(forecast: Forecast, mean: Floats, variance: Floats) -> Forecast:
    """The forecast whose moments inside its bounds are about these."""
    before, doubt, noise = forecast.moments()
    unknown = doubt > 1e-6 * noise
    precision = np.where(unknown, np.maximum(1 / variance - 1 / doubt, 0), 0)
    return _told(forecast, precision, unknown * (mean - before) / doubt + precision * mean)


def _with_moments(forecast: Forecast, mean: Floats, variance: Floats) -> Forecast:
    family = NOISES[forecast.link.noise]
    scale = np.sqrt(variance) / family.sd
    return replace(forecast, location=mean - scale * family.mean, scale=scale)
