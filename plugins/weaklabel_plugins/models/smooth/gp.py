"""A Gaussian process: additive splines, plus a kernel for their interactions."""

from functools import cached_property
from itertools import compress

import numpy as np

from weaklabel import (
    Context,
    Floats,
    Ints,
    LabelTerm,
    Matrix,
    Objective,
    Range,
    Shape,
    Start,
    newton_fit,
)
from weaklabel_plugins.models.smooth.contrasts import find_contrasts
from weaklabel_plugins.models.smooth.evidence import SHARING_ROWS, Prior
from weaklabel_plugins.models.smooth.kernels import (
    gaussian,
    gaussian_between,
    kernel_times,
    times_upper,
    whitening,
)
from weaklabel_plugins.models.smooth.length_scales import KERNEL_VARIANCE, learn_scales
from weaklabel_plugins.models.smooth.propagation import Sites
from weaklabel_plugins.models.smooth.splines import AdditiveBasis, Splines
from weaklabel_plugins.models.smooth.tables import Places, Table, squares
from weaklabel_plugins.models.smooth.warping import soften

_TUNING_ROWS, _TUNING_LANDMARKS = 5000, 250
#: Larger weights on the landmarks cancel too nearly for single precision.
_LARGEST_WEIGHTS = 4000
#: The share of the mean square distance between rows that is not worth its cost.
_IDLE = 0.03


class GaussianProcess(Splines):
    """The posterior mean, by expectation propagation, with length scales learnt by the evidence.

    Each feature enters the kernel twice, with a length scale for each: as itself, and as waves
    whose distances grow like the square root of the feature's. The first suits smooth effects, and
    the second steps and spikes, as trees would find them.

    `rough` is the waves' first log scale against the features', `spread` how far each log scale
    may stray from its kind's, and `landmarks` the size of the Nyström approximation.

    With `effects`, each category also enters as one number: its level's additive effect. Levels
    that act alike then lie close, as the grades of an ordered category should. With `contrasts`,
    features that move together also enter by their residuals on one another.
    """

    defaults = {
        **Splines.defaults,
        "decay": 1.0,
        "rough": -0.7,
        "spread": 0.8,
        "landmarks": 600,
        "effects": False,
        "contrasts": True,
    }
    space = {
        "decay": Range(0.5, 2.5),
        "straighten": (True, False),
        "contrasts": (True, False),
        "rough": Range(-3.0, 0.5),
        "spread": Range(0.3, 2.0, log=True),
        "effects": (True, False),
    }
    starts = (
        Start(2.0),
        Start(4.0, {"straighten": False, "rough": 0.0, "contrasts": False}, "logistic"),
        Start(6.0, {"rough": -2.0, "decay": 2.0, "spread": 0.5, "effects": True}, "logistic"),
        Start(6.5, {"landmarks": 1400, "effects": True}, rows=(0, 10_000)),
    )
    max_rows = 40_000
    pilot = 0
    scales: Floats

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        return super().applies(shape) and shape.rows <= 200_000

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        X, rng = self.learn_inputs(X), np.random.default_rng(context.seed)
        self.waves = [
            (j, knots, heights / np.sqrt(np.mean(np.sum(heights**2, axis=1))))
            for j, knots, heights in AdditiveBasis.over(X, 1.0).curves
        ]
        additive, sources = AdditiveBasis.over(X, self.params["decay"]), self.sources(X, context)
        smooth, prior = additive.expand(X), additive.prior(sources, self.params["shrink"])
        sites, penalty = _additive_start(smooth, prior, objective)
        self.effects: Floats = np.zeros((X.shape[1], 0))
        if self.params["effects"]:
            self.effects = _effects(X, sites.fit(smooth, penalty).coef[1:], sources)
        if self.params["contrasts"]:
            self.effects = np.hstack([self.effects, find_contrasts(X)])
        vars(self).pop("_table", None)
        points = self._points(X)
        tuned = context.memo.get("gp") if len(X) >= SHARING_ROWS else None
        if tuned is None or len(tuned[0]) != points.shape[1]:
            rows, sample = objective.thin(_TUNING_ROWS, rng)
            own = sites if len(rows) == len(X) else _additive_start(smooth[rows], prior, sample)[0]
            tuned = self._tune(points[rows], smooth[rows], own, prior, penalty, context)
            context.memo.setdefault("gp", tuned)
        self.scales, penalty, strength, sites.sigma = tuned
        points = self._without_idle_waves(points)

        self.landmarks = points[_distinct(points, rng)[: self.params["landmarks"]]] * self.scales
        root = whitening(gaussian_between(self.landmarks, self.landmarks))
        points *= self.scales.astype(np.float32)
        kernel = gaussian_between(points, self.landmarks.astype(np.float32))
        basis = np.hstack([smooth, times_upper(kernel, root)])
        # The first columns are the features of the first landmarks, so early rounds can be cheap.
        sizes = [min(_TUNING_LANDMARKS, len(root))] * 2 + [len(root)] * 4
        for done, size in enumerate(sizes[-1:] if context.expired else sizes, 1):
            before = sites.sigma
            penalty = np.append(penalty[: smooth.shape[1]], np.full(size, strength))
            posterior = sites.fit(np.ascontiguousarray(basis[:, : len(penalty)]), penalty)
            penalty = sites.refresh(posterior, prior + Prior.single(size, KERNEL_VARIANCE))
            strength = penalty[-1]
            if done >= 4 and sites.sigma > 0.97 * before:  # a falling σ has more to find
                break
        coef = sites.mean(posterior, penalty)
        if not all(isinstance(term, LabelTerm) for term in objective.terms):
            # A term that EP cannot take, such as a penalty on the scores, needs Newton's steps.
            coef = newton_fit(
                basis, objective, penalty, start=coef, tolerance=0.03, deadline=context.deadline
            ).coef
        self.keep(additive, coef)
        self.weights = root @ coef[smooth.shape[1] :]

    def _tune(
        self,
        points: Floats,
        smooth: Floats,
        sites: Sites,
        prior: Prior,
        penalty: Floats,
        context: Context,
    ) -> tuple[Floats, Floats, float, float]:
        """The coordinates' scales, the splines' penalties, the kernel's penalty, and σ."""
        sizes = [heights.shape[1] for _, _, heights in self.waves]
        columns = points.shape[1] - sum(sizes)
        groups = np.repeat(np.arange(columns + len(sizes)), [1] * columns + sizes)
        centre = np.append(np.zeros(columns), np.full(len(sizes), self.params["rough"] + 1e-6))
        landmarks = _distinct(points, np.random.default_rng(context.seed))[:_TUNING_LANDMARKS]
        logs, penalty, strength = learn_scales(
            points,
            groups,
            centre - 0.5 * np.log(2 * columns),
            self.params["spread"],
            landmarks,
            smooth,
            sites,
            prior,
            penalty,
            context,
        )
        return np.exp(logs)[groups], penalty, strength, sites.sigma

    def _without_idle_waves(self, points: Floats) -> Floats:
        """Drop the features' waves that add next to nothing to the distances, but cost the most."""
        sizes = [heights.shape[1] for _, _, heights in self.waves]
        owner = np.repeat(np.arange(len(sizes) + 1), [points.shape[1] - sum(sizes), *sizes])
        parts = np.bincount(owner, points.var(axis=0) * self.scales**2)
        order, kept = 1 + np.argsort(parts[1:]), np.ones(len(parts), bool)
        kept[order] = np.cumsum(parts[order]) > _IDLE * parts.sum()
        self.waves, self.scales = list(compress(self.waves, kept[1:])), self.scales[kept[owner]]
        return np.compress(kept[owner], points, axis=1)

    def _points(self, X: Floats) -> Floats:
        own = AdditiveBasis(X.shape[1], self.waves).expand(X)[:, 1:]
        return np.hstack([own[:, : X.shape[1]] @ self.effects, own], dtype=np.float32)

    def scores(self, X: Floats) -> Floats:
        points = self._points(X) * self.scales
        return super().scores(X) + kernel_times(gaussian, points, self.landmarks, self.weights)

    def tabled_scores(self, X: Floats) -> Floats:
        if np.linalg.norm(self.weights) > _LARGEST_WEIGHTS:
            return self.scores(X)
        (table, lengths), soft = self._table, soften(X)
        places = Places(X, self.waves)
        own = np.hstack([soft @ self.effects, soft])
        own *= self.scales[: own.shape[1]]
        square = np.vecdot(own, own) + places.total(lengths)
        plain = np.column_stack([np.ones(len(X)), square, own])
        return super().tabled_scores(X) + table.powers_times(plain, places, self.weights)

    @cached_property
    def _table(self) -> tuple[Table, Floats]:
        """−‖p − l‖² in base 2, as a product with 1, ‖p‖² and p; and the waves' part of ‖p‖²."""
        marks, end = self.landmarks, sum(self.effects.shape)
        matrix = np.vstack([-np.vecdot(marks, marks), -np.ones(len(marks)), 2 * marks.T])
        waves = []
        for j, knots, heights in self.waves:
            start, end = end, end + heights.shape[1]
            waves.append((j, knots, heights * self.scales[start:end]))
        return Table(matrix / np.log(2), waves), squares(waves)


def _additive_start(smooth: Floats, prior: Prior, objective: Objective) -> tuple[Sites, Floats]:
    """Sites and penalties from the splines alone, whose steps are cheap."""
    sites, penalty = Sites(objective), prior.penalty(1 / prior.variances[prior.pools])
    for _ in range(6):
        penalty = sites.refresh(sites.fit(smooth, penalty), prior)
    return sites, penalty


def _effects(X: Floats, slopes: Floats, sources: Ints) -> Floats:
    """For each source of three or more columns, their slopes, scaled to give an s.d. of 1."""
    wide = np.flatnonzero(np.bincount(sources) > 2)
    weights = slopes[: len(sources), None] * (sources[:, None] == wide)
    spread = (X @ weights).std(axis=0)
    return np.asarray(weights / np.where(spread > 1e-6, spread, np.inf))


def _distinct(points: Floats, rng: np.random.Generator) -> np.ndarray:
    """The positions of the distinct rows, shuffled."""
    marks = np.einsum("ij,j->i", points.astype(float), rng.normal(size=points.shape[1]))
    return rng.permutation(np.unique(marks, return_index=True)[1])
