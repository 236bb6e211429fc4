"""The checks of a label type."""

import json
import pickle
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel.api.autotune import autotune
from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats
from weaklabel.dataset.reading import read_dataset
from weaklabel.distributions.link import Link
from weaklabel.distributions.noise import NOISES
from weaklabel.execution.packing import pack
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import Term
from weaklabel.testing.samples import ROWS, Example, Sample, example_of
from weaklabel.testing.suite import Suite, during, require, require_close

_SIGMA, _STEP = 0.7, 1e-5


def check_supervision(
    name: str,
    example: Example | None = None,
    *,
    models: Collection[str] | None = None,
    plugins: Iterable[Any] = (),
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> None:
    """Check a label type against its contract.

    Parameters
    ----------
    name : its registered name.
    example : `example(y, rng)` returns label keywords for rows whose true values are `y`. By
        default, the class's own `example`. Labels with no units of their own add `quantiles`.
    models : the models to train; by default, all that are installed.
    plugins : as for `autotune`, if it is not installed.
    only, skip : names of checks to run alone, or to leave out.
    """
    SupervisionSuite(name, plugins, example, models).run(only, skip)


class SupervisionSuite(Suite):
    kind = "supervision"

    def __init__(
        self,
        name: str,
        plugins: Iterable[Any],
        example: Example | None,
        models: Collection[str] | None,
    ) -> None:
        super().__init__(name, plugins)
        if (example := example or example_of(self.record)) is None:
            raise InputError(f"{self.record} has no `example(y, rng)`. Write one, or pass one")
        self.example, self.models, self.sample = example, models, Sample.make(example)
        self.problem = self.sample.problem(self.registry)
        if name not in self.problem.labels:
            raise InputError(f"the example gives no label of {self.record}")
        self.labels = self.problem.labels[name]
        self.scores = np.random.default_rng(1).normal(size=ROWS)

    def terms(self) -> Iterator[tuple[Link, Term]]:
        """Its term under each noise, and the transforms that it allows."""
        for power in (1.0,) if self.labels.extent().identity_only else (1.0, 0.0):
            for noise in NOISES:
                link = self.problem.scale.link(power, noise)
                if (term := self.labels.term(link)) is not None:
                    yield link, term

    def check_derivatives(self) -> None:
        directions = np.random.default_rng(2).normal(size=(4, ROWS))
        for link, term in self.terms():
            with during(f"with {link.noise} noise"):
                for direction in directions:
                    _require_derivatives(term, self.scores, direction)

    def check_tails(self) -> None:
        for link, term in self.terms():
            at = term.evaluate(40 * _SIGMA * np.sign(self.scores), np.full(ROWS, _SIGMA))
            finite = np.isfinite([at.loss, *at.gradient, *at.curvature]).all()
            require(finite, f"with {link.noise} noise it is not finite 40σ out. Work in log space")

    def check_folds(self) -> None:
        order, folds = np.random.default_rng(3).permutation(ROWS), self.problem.folds
        for _, term in self.terms():
            found = term.take(order).evaluate(self.scores[order], _SIGMA).loss
            reason = "labels do not follow their rows (give LabelTerm its arrays as keywords)"
            require_close(found, term.evaluate(self.scores, _SIGMA).loss, reason)
            training, held = (term.take(rows) for rows in (folds.training(0), folds.held(0)))
            training.evaluate(self.scores[folds.training(0)], _SIGMA)
            require(
                training.count + held.count <= term.count,
                "labels leak: some are used both for training and for validation",
            )
            require(
                4 * training.count >= term.count and (held.count or not term.count),
                "the folds cut most labels apart. Set `groups`, so that their rows stay together",
            )

    def check_features(self) -> None:
        given = self.sample.labels
        columns = {word: value for word, value in given.items() if np.shape(value) == (ROWS,)}
        named = {**given, **{word: word for word in columns}}
        own = {word.name for word in self.record.keywords}
        table = {"a feature": self.sample.X[:, 0], **columns}
        leaked = sorted(own & set(read_dataset(table, self.registry, named).features.inputs))
        require(not leaked, f'the labels {leaked} become features. Declare them as kind="column"')

    def check_batches(self) -> None:
        for link, term in self.terms():
            whole = Objective((term,), ROWS, link, _SIGMA)
            batches = whole.batches(16, np.random.default_rng(4))
            total = sum(part.evaluate(self.scores[rows]).loss for rows, part in batches)
            reason = "the losses of its mini-batches do not add up to the whole"
            require_close(total, whole.evaluate(self.scores).loss, reason)

    def check_weights(self) -> None:
        for _, term in self.terms():
            if not term.count:
                continue
            found, plain = (
                each.evaluate(self.scores, _SIGMA)
                for each in (term.weighted(np.full(ROWS, 3.0)), term)
            )
            reason = "weights of 3 on every row do not treble its loss"
            require_close(
                [found.loss, *found.gradient], 3 * np.append(plain.loss, plain.gradient), reason
            )

    def check_losses(self) -> None:
        for _, term in self.terms():
            total = term.losses(self.scores, np.full(ROWS, _SIGMA)).sum()
            reason = "its labels' losses do not add up to the whole"
            require_close(total, term.evaluate(self.scores, _SIGMA).loss, reason)

    def check_messages(self) -> None:
        variance = np.full(ROWS, _SIGMA**2)
        for link, term in self.terms():
            if link.noise == "normal" and term.count:
                said = term.messages(self.scores, variance, variance)
                sound = (
                    np.isfinite(said.shift).all()
                    and said.precision.min() >= 0 < said.precision.max()
                )
                require(
                    sound, "it says nothing of its rows' own values. Check `rows_of` and `batch`"
                )

    def check_seeding(self) -> None:
        self._require_same(self.sample.problem(self.registry).labels, "reading them twice")

    def check_workers(self) -> None:
        self._require_same(pickle.loads(pack(self.problem.labels)), "pickling them")

    def _require_same(self, labels: Any, action: str) -> None:
        for link, term in self.terms():
            other = replace(self.problem, labels=labels).term(self.record.name, link)
            losses = (each.evaluate(self.scores, _SIGMA).loss for each in (other or term, term))
            require_close(next(losses), next(losses), f"{action} changes the labels' loss")

    def check_describe(self) -> None:
        json.dumps(self.labels.describe())

    def check_training(self) -> None:
        usable = [each.name for each in self.registry.records("model") if not each.missing]
        for name in usable if self.models is None else self.models:
            with during(f'with the model "{name}"'):
                sample = Sample.make(self.example, self.registry.find("model", name).load())
                sample.require_trains(name, self.plugins)

    def check_search(self) -> None:
        options = {"models": ["linear"], "trials": 2, "jobs": 1, **self.sample.labels}
        fitted = autotune(self.sample.X, plugins=self.plugins, **options)
        self.sample.require_learnt(fitted, self.plugins)
        require(np.isfinite(fitted.estimates["prediction"]).all(), "its estimates are not finite")


def _require_derivatives(term: Term, scores: Floats, direction: Floats) -> None:
    at = term.evaluate(scores, _SIGMA)
    above, below = (term.evaluate(scores + h * direction, _SIGMA) for h in (_STEP, -_STEP))
    slope = (above.loss - below.loss) / (2 * _STEP)
    require_close(
        at.gradient @ direction, slope, "the gradient differs from the loss's slope", 1e-4
    )
    bends = [at.curvature, *(bend for _, bend in at.couplings)]
    require(all((bend >= 0).all() for bend in bends), "the curvature is negative. Clip it at 0")
    # An expected or a bounding curvature is fine. Too small a one makes every step overshoot.
    true = (above.gradient - below.gradient) @ direction / (2 * _STEP)
    given = direction @ (at.hessian() @ direction)
    require(given >= 0.5 * true, f"the curvature is {given:.3g} where the loss's is {true:.3g}")
