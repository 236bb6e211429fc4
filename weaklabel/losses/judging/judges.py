"""Tells careless judges from a noisy target.

On held-out rows the two look alike. They differ where a row is judged several times: the target's
noise stays with the row, so its other labels predict it, and a judge's error does not. The ratio of
the two variances is chosen by the marginal likelihood of all the judgements.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from weaklabel.base.types import Floats, Ints, State
from weaklabel.distributions.forecast import Forecast
from weaklabel.losses.judging.anchors import shared_bias
from weaklabel.losses.judging.network import Network
from weaklabel.losses.label_term import LEAST_JUDGE_VARIANCE, LabelTerm, Loss, is_judged
from weaklabel.losses.newton import fit_line
from weaklabel.losses.objective import Objective

#: A judge's `level` is the log of their error's variance over that of the rows' noise.
_LOWEST, _HIGHEST, _LEVEL_SD = np.log(LEAST_JUDGE_VARIANCE), 10.0, 2.5
#: Errors that are put down to judges narrow the bands of new rows, so where there are features,
#: they must gain this many nats over faultless judges.
_EVIDENCE = 2.0
_MOST_LABELS, _LEAST_ROWS = 30_000, 100


def learn_judges(term: LabelTerm, others: Objective, forecast: Forecast) -> State:
    """What the judgements say of their judges, given each row's out-of-fold `forecast`.

    Returns
    -------
    inflation, by_judge : the factor on a label's noise, pooled and for each judge. They are absent
        if the judges seem faultless.
    seen : as `shared_bias` gives it, from the labels of `others` that have units.
    signal : the variance that the features explain, over that of the noise which judges see.
    reliability : for each judge, the share of the variance that they see which is not their error.
    accuracy, agreement : the share of the judgements, ties aside, that the features and all the
        other judgements call correctly; in all, and for each judge.
    Each of the term's habits, by its name.
    """
    assert term.judges is not None
    anchors = replace(others, terms=tuple(t for t in others.terms if not is_judged(t) and t.count))
    if anchors.terms:  # the units are theirs, and the judgements are heard apart from them
        others = replace(others, scaled=False, levelled=False)
    crowd, rows = int(term.judges.max()) + 1, _sample(term)
    panel = some = _Panel(term.take(rows), forecast.take(rows), others)
    some.search()
    evidence = _EVIDENCE * bool(np.ptp(forecast.location) > 1e-6)
    faultless = some.seems_faultless(evidence)
    if len(rows) < term.size:
        panel = _Panel(term, forecast, others, some)
        panel.settle(some.level)
    offsets: Floats = np.zeros(crowd)
    for _ in range(3 if crowd > 1 and not faultless else 0):
        offsets = panel.tell_apart(crowd)
        panel.search() if panel is some else panel.settle(panel.level)
    network, sigma = panel.network, panel.sigma
    prior, own = panel.prior / sigma, np.exp(np.maximum(panel.level + offsets, _LOWEST))
    learnt: State = {"signal": float(np.var(prior)), **panel.term.habits}
    learnt["reliability"] = (1 + learnt["signal"]) / (1 + learnt["signal"] + own)
    learnt |= _agreement(term, network.centre)
    seen = 1.0
    if anchors.terms:
        beliefs = network.mean / sigma, network.variance / sigma**2
        seen = shared_bias(anchors, prior, *beliefs, evidence)
    if faultless and seen == 1 and not term.guesses:
        return learnt
    by_judge = np.sqrt(seen * (1 + own))
    pooled = 1 / np.average(1 / by_judge[term.judges], weights=term.weights)
    return learnt | {"inflation": float(pooled), "by_judge": by_judge, "seen": seen}


def with_judges(term: LabelTerm, learnt: State) -> LabelTerm:
    """The term under what `learn_judges` gave, or under its plain numbers alone."""
    if "inflation" not in learnt:
        return term
    if "by_judge" in learnt:
        term = term.adjusted(1.0, learnt["by_judge"][term.judges])
    else:
        term = term.adjusted(1.0, np.full(term.count, learnt["inflation"]))
    term.seen = learnt.get("seen", 1.0)
    term.habits = {name: learnt[name] for name in term.guesses if name in learnt}
    return term


def _agreement(term: LabelTerm, expected: Floats) -> State:
    assert term.judges is not None
    direction = term.direction()
    weights = term.label_weights() * np.abs(direction)
    right = weights * (1 + direction * np.sign(expected.round(9))) / 2
    with np.errstate(invalid="ignore"):
        found = {"agreement": np.bincount(term.judges, right) / np.bincount(term.judges, weights)}
    return found | ({"accuracy": float(right.sum() / weights.sum())} if weights.any() else {})


def _sample(term: LabelTerm) -> Ints:
    """All the rows, or some that share a fair number of labels."""
    if term.count <= _MOST_LABELS:
        return np.arange(term.size)
    order, share = np.random.default_rng(0).permutation(term.size), _MOST_LABELS / term.count
    if term.design.nnz * share**0.5 > 8 * term.size:
        rows = np.sort(order[: max(int(term.size * share**0.5), _LEAST_ROWS)])
    else:  # in a sparse graph, rows at random would rarely meet
        labels = np.flatnonzero(abs(term.design) @ (order < share * term.size / 2))
        rows = np.unique(term.rows_of(labels))
    return rows if term.take(rows).weight else np.arange(term.size)


class _Panel:
    """The judgements' posterior, as the judges' level moves.

    Attributes
    ----------
    level, offsets : the judges' usual level, and how far above it each label's judge is.
    prior, sigma : the rows' scores and noise that suit that level.
    """

    def __init__(
        self, term: LabelTerm, forecast: Forecast, frame: Objective, like: _Panel | None = None
    ) -> None:
        weights = term.label_weights()
        self.term = term.adjusted(1.0, np.ones(term.count))
        self.term.habits = dict(like.term.habits if like else term.guesses)
        self.network = Network(term.design, np.maximum(weights.round(), weights > 0))
        self.prior, self.sigma = forecast.location, float(np.mean(forecast.scale))
        self.level: float = like.level if like else 0.0
        self.offsets: Floats = np.zeros(term.count)
        self._scores, self._frame = self.prior, replace(frame, size=term.size, sigma=self.sigma)
        #: How far the posterior's scale follows the judges' error, and not the prior.
        self._lead = 0.0

    def _loss(self, levels: Floats | float | None = None, **habits: float) -> Loss:
        term = self.term
        if levels is not None:
            term = term.adjusted(1.0, np.sqrt(1 + np.exp(levels + np.zeros(term.count))))
        elif habits:
            term = term.adjusted(1.0, term.inflation)
            term.habits = {**term.habits, **habits}
        return partial(term.predictive, term.own_variance(np.full(term.size, self.sigma**2)))

    def settle(self, level: float) -> float:
        """Move to this level, and return the surprise of the judgements and of the level."""
        term, network, rise = self.term, self.network, np.exp((level - self.level) / 2)
        self.level, term.inflation = level, np.sqrt(1 + np.exp(level + self.offsets))
        term.habits = {
            name: value * rise ** (self._lead - 1) for name, value in term.habits.items()
        }
        if np.ptp(self._scores) > 1e-6 or self._frame.scaled:
            line = fit_line(self._scores, replace(self._frame, terms=(term,)))
            self.prior, self.sigma = line.scores, line.sigma
        network.start(self.prior, np.full(term.size, self.sigma**2), rise**self._lead)
        for _ in range(network.patience):
            moved = network.sweep(self._loss())
            if moved < 0.3 and max(self._fit_habits(), moved) < 0.02:
                break
        own = term.own_variance(np.full(term.size, self.sigma**2))
        self._lead = float(np.mean(own / (own + network.spread)))
        return network.surprise(self._loss()) + (level / _LEVEL_SD) ** 2 / 2

    def _fit_habits(self) -> float:
        """One step of Fisher scoring. Returns the nats that it should gain."""
        if not (guesses := self.term.guesses):
            return 0.0
        network, positive = self.network, np.array(list(guesses.values())) > 0
        now = np.array([self.term.habits[name] for name in guesses])
        units, beliefs = np.where(positive, now, 1.0), (network.centre, network.spread)
        moves = [{name: value} for name, value in zip(guesses, now + 1e-5 * units, strict=True)]
        losses = np.array([self._loss(None, **move)(*beliefs)[0] for move in [{}, *moves]])
        slopes = (losses[1:] - losses[0]) / 1e-5
        # Standard normal priors, on the log of a positive habit; a few judgements outweigh them.
        gradient = slopes @ network.weights + np.where(positive, np.log(units), now)
        information = (slopes * network.weights) @ slopes.T + np.eye(len(now))
        step = -np.linalg.solve(information, gradient).clip(-1, 1)
        moved = np.where(positive, now * np.exp(step), now + step)
        self.term.habits = dict(zip(guesses, moved.tolist(), strict=True))
        return float(-gradient @ step / 2)

    def search(self) -> None:
        """Settle at the most probable level."""
        network, tried = self.network, {self.level: self.settle(self.level)}
        level, step = self.level, 0.4
        for _ in range(12):
            # Where rows are well known, their spread says at once how far off the level is.
            spread = (network.mean - self.prior) ** 2 + network.variance
            jump = -np.log(np.mean(spread[network.involved]) / self.sigma**2)
            levels, best = sorted(tried), min(tried, key=tried.__getitem__)
            if len(levels) == 1:
                level = best + np.copysign(max(abs(jump), step), jump)
            elif best in (levels[0], levels[-1]):
                level, step = best + (step if best == levels[-1] else -step), 1.6 * step
            else:
                near = levels[levels.index(best) - 1 :][:3]
                bend, slope, _ = np.polyfit(near, [tried[each] for each in near], 2)
                level = -slope / (2 * bend) if bend > 0 else best
            level = float(np.clip(level, _LOWEST, _HIGHEST))
            if min(abs(level - each) for each in tried) < 0.06:
                break
            tried[level] = self.settle(level)
        self.least = self.settle(level)

    def seems_faultless(self, evidence: float) -> bool:
        """Whether judges who never err would do nearly as well. If so, it settles there."""
        best, limit = self.level, self.least - (self.level / _LEVEL_SD) ** 2 / 2 + evidence
        while evidence and self.level > _LOWEST:
            level = max(self.level - 1.5, _LOWEST)
            if self.settle(level) - (level / _LEVEL_SD) ** 2 / 2 > limit:
                self.settle(best)
                break
        return bool(self.level <= _LOWEST)

    def tell_apart(self, crowd: int) -> Floats:
        """Each judge's level above the usual one, by empirical Bayes.

        The prior over levels is learnt from all the judges, so one with few labels stays near the
        crowd. Each label's own offset leaves that label out, or it would vouch for itself.
        """
        network, judges = self.network, self.term.judges
        assert judges is not None
        grid = np.arange(_LOWEST, _HIGHEST, 1.0)
        losses = [self._loss(level)(network.centre, network.spread)[0] for level in grid]
        totals = np.array([np.bincount(judges, network.weights * each, crowd) for each in losses])
        totals -= totals.min(axis=0)
        start = np.exp(-((grid - self.level) ** 2) / 8)
        prior = start = start / start.sum()
        likelihood = np.exp(-totals.T)
        for _ in range(50):
            counts = prior * (likelihood.T @ (1 / (likelihood @ prior)))
            prior = (counts + 3 * start) / (crowd + 3)
        doubt = np.mean(network.variance[network.involved]) / self.sigma**2

        def offsets(surprises: Floats) -> Floats:
            """The one level at which a judge has their expected eye for a small difference."""
            chances = prior[:, None] * np.exp(surprises.min(axis=0) - surprises)
            eye = (doubt + np.exp(grid)) ** -0.5 @ chances / chances.sum(axis=0)
            return np.asarray(np.log(eye**-2 - doubt) - self.level)

        self.offsets = offsets(totals[:, judges] - losses)
        return offsets(totals)
