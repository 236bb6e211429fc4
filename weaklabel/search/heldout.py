"""Scores trials on held-out rows, and puts their scores on one scale for a rule."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Ints
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.rule import Candidates, Rule, Selection
from weaklabel.contracts.scale import Scale
from weaklabel.contracts.trial import Result
from weaklabel.distributions.link import Link
from weaklabel.distributions.transforms import polyline
from weaklabel.losses.newton import fit_line
from weaklabel.losses.objective import Objective

_MAX_ROWS, _PER_MODEL = 30_000, 40


def conversion(source: Link, target: Link, scale: Scale) -> Floats:
    """Knots (2, k) of a polyline from one link's latent scale to another's.

    It passes through the target's units where labels tie the scales to them, and is straight
    beyond, where a power transform could run out of range.
    """
    if source.transform == target.transform or not scale.scaled:
        return np.array([[0.0, 1.0], [0.0, 1.0]])
    ends = source.transform.forward(np.quantile(scale.anchors, [0.005, 0.995]))
    if ends[0] == ends[1]:
        ends = source.transform.forward(scale.anchors[[0, -1]])
    knots = np.linspace(ends[0], ends[1], 64)
    return np.array([knots, target.transform.forward(source.transform.inverse(knots))])


def contenders(results: Sequence[Result]) -> list[Result]:
    """The finished trials that a rule is shown: each model's best, so that memory is bounded."""
    finished = [result for result in results if result.status == "finished"]
    seen: Counter[str] = Counter()
    kept = set()
    for result in sorted(finished, key=lambda result: result.loss):
        seen[result.setup.model] += 1
        if seen[result.setup.model] <= _PER_MODEL:
            kept.add(result.number)
    return [result for result in finished if result.number in kept]


def _check_folds(problem: Problem, whole: Objective) -> None:
    folds = problem.folds
    trainable = (whole.take(folds.training(fold)).count for fold in range(folds.count))
    if problem.shape.columns and not any(trainable):
        raise InputError(
            "every label involves a held-out row in every fold, which leaves nothing to train "
            "on. Use more, smaller groups, or add labels"
        )


class HeldOut:
    """The held-out rows of a problem, or a sample of them on large data.

    Attributes
    ----------
    link, sigma : the common scale, and its noise.
    rows : the rows, with `part` their part of the folds.
    """

    def __init__(self, problem: Problem, link: Link, sigma: float) -> None:
        self.problem, self.link, self.sigma = problem, link, sigma
        held, whole = np.flatnonzero(problem.folds.part >= 0), problem.objective(link, sigma)
        _check_folds(problem, whole)
        objective = whole.take(held)
        self.rows = held[objective.thin(_MAX_ROWS, np.random.default_rng(0))[0]]
        self.part = problem.folds.part[self.rows]
        #: Positions in `rows`: all of them, then all but part 1, all but part 2, and so on.
        self.views: list[Ints] = [np.arange(len(self.rows))]
        self.views += [np.flatnonzero(self.part != k) for k in range(1, self.part.max() + 1)]
        self._objectives = lru_cache(4)(self._make_objectives)
        self._columns: dict[int, Floats] = {}

    def _make_objectives(self, link: Link) -> list[Objective]:
        whole = self.problem.objective(link, self.sigma).take(self.rows)
        return [whole, *(whole.take(view) for view in self.views[1:])]

    def losses(self, scores: Floats, link: Link) -> Floats:
        """The loss per label on each view."""
        objectives = self._objectives(link)
        line = fit_line(scores[self.rows], objectives[0])
        return np.array(
            [
                objective.evaluate(line.scores[view], line.sigma).loss / max(objective.weight, 1e-9)
                for view, objective in zip(self.views, objectives, strict=True)
            ]
        )

    def common(self, result: Result, rows: Ints | slice) -> Floats:
        """A trial's scores for these rows, on the common scale."""
        knots = conversion(result.link, self.link, self.problem.scale)
        return polyline(result.scores[rows].astype(float), *knots)

    def candidates(self, results: Sequence[Result], view: int = 0) -> Candidates:
        """These trials, as a rule sees them, on one view of the rows."""
        known = self._columns
        self._columns = {
            r.number: known[r.number] if r.number in known else self.common(r, self.rows)
            for r in results
        }
        rows = self.views[view]
        return Candidates(
            results,
            np.array([self._columns[result.number][rows] for result in results]).T,
            np.array([result.losses[view] for result in results]),
            self._objectives(self.link)[view],
            self.rows[rows],
            self.problem,
        )

    def blend(
        self, whole: Candidates, on: Candidates, selection: Selection
    ) -> tuple[Floats, float]:
        """A selection's weights for `whole.scores` and its intercept, rescaled to suit `on`."""
        weights = np.zeros(len(whole.results))
        weights[list(selection.weights)] = list(selection.weights.values())
        intercept, slope = fit_line(on.scores @ weights, on.objective).coef
        return weights * slope, float(intercept) if on.objective.levelled else 0.0

    def honest_scores(self, rule: Rule, whole: Candidates) -> Floats:
        """Scores for `rows` from selections that never saw their labels; NaN in part 0.

        Part 0 stopped the training and pruned the trials, so its own figures are flattered.
        """
        scores = np.full(len(self.rows), np.nan)
        for view in range(1, len(self.views)):
            others = self.candidates(whole.results, view)
            weights, intercept = self.blend(whole, others, rule.select(others))
            scores[self.part == view] = whole.scores[self.part == view] @ weights + intercept
        return scores
