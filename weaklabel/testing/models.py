"""The checks of a base model."""

import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from scipy import sparse

from weaklabel.api.autotune import autotune
from weaklabel.base.types import Matrix
from weaklabel.contracts.model import Context, Model
from weaklabel.execution.job import checked_scores
from weaklabel.losses.label_term import LabelTerm
from weaklabel.losses.objective import Objective
from weaklabel.testing.samples import Sample, examples
from weaklabel.testing.suite import Suite, during, reloaded, require, require_close, require_rowwise

#: What a fit may spend after its deadline, if that is over half of a whole fit.
_LATE_EVALUATIONS, _LATE_SECONDS = 60, 3.0


def check_model(
    name: str,
    *,
    params: Mapping[str, Any] | None = None,
    plugins: Iterable[Any] = (),
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> None:
    """Check a base model against its contract.

    Parameters
    ----------
    name : its registered name.
    params : parameters to use in place of its defaults, such as fewer epochs.
    plugins : as for `autotune`, if it is not installed.
    only, skip : names of checks to run alone, or to leave out.
    """
    ModelSuite(name, plugins, params or {}).run(only, skip)


class ModelSuite(Suite):
    kind = "model"

    def __init__(self, name: str, plugins: Iterable[Any], params: Mapping[str, Any]) -> None:
        super().__init__(name, plugins)
        self.params, self.sample = params, Sample.make(model=self.target)
        self.problem = self.sample.problem(self.registry)
        self.X = self.problem.X
        self.objective = self.problem.objective(self.problem.scale.link(1.0, "normal"), 0.5)

    def fit(self, X: Matrix, objective: Objective | None = None, **context: Any) -> Model:
        model: Model = self.target(**self.params)
        given = Context(steps=self.problem.steps, sources=self.problem.sources, **context)
        model.fit(X, objective or self.objective, given)
        return model

    @cached_property
    def fitted(self) -> Model:
        return self.fit(self.X.copy())

    def check_parameters(self) -> None:
        named = {*self.target.space, *(key for each in self.target.starts for key in each.params)}
        unknown = sorted(named - set(self.target.defaults))
        require(not unknown, f"`space` or `starts` name {unknown}, which `defaults` lacks")

    def check_inputs(self) -> None:
        X = self.X.copy()
        checked_scores(self.fit(X), X)
        require_close(X, self.X, "it changed the features, which other trials share", 0)

    def check_sparse(self) -> None:
        if self.target.applies(replace(self.problem.shape, sparse=True)):
            with during("on sparse features, which `applies` accepts"):
                X = sparse.csr_array(self.X)
                checked_scores(self.fit(X), X)

    def check_seeding(self) -> None:
        found, expected = self.fit(self.X.copy()).predict(self.X), self.fitted.predict(self.X)
        require_close(found, expected, "two fits with the same context.seed differ")

    def check_deadline(self) -> None:
        evaluations, seconds = self._effort(deadline=time.time() - 1)
        if evaluations > _LATE_EVALUATIONS or seconds > _LATE_SECONDS:
            whole = self._effort()
            require(
                evaluations <= max(_LATE_EVALUATIONS, whole[0] / 2)
                and seconds <= max(_LATE_SECONDS, whole[1] / 2),
                f"past its deadline it evaluated the loss {evaluations} times in {seconds:.1f} s. "
                "Stop when context.expired",
            )

    def _effort(self, **context: Any) -> tuple[int, float]:
        """How often a fit evaluates the loss, and for how long it runs."""
        (term,) = self.objective.terms
        assert isinstance(term, LabelTerm)
        counted, began = term.adjusted(1.0, None), time.time()
        calls: list[None] = []

        def loss(*args: Any, **data: Any) -> Any:
            calls.append(None)
            return term.loss(*args, **data)

        counted.loss = loss
        model = self.fit(self.X.copy(), replace(self.objective, terms=(counted,)), **context)
        checked_scores(model, self.X)
        return len(calls), time.time() - began

    def check_saving(self) -> None:
        found, expected = reloaded(self.fitted).predict(self.X), self.fitted.predict(self.X)
        require_close(found, expected, "it predicts differently once saved and loaded")

    def check_one_row(self) -> None:
        require_rowwise(self.fitted.predict, self.X)

    def check_training(self) -> None:
        for name, example in examples(self.registry).items():
            with during(f'with the label type "{name}"'):
                sample = Sample.make(example, self.target)
                sample.require_trains(self.record.name, self.plugins, params=self.params)

    def check_search(self) -> None:
        name, sample = self.record.name, self.sample
        params = {f"{name}.{key}": value for key, value in self.params.items()}
        options = {"models": [name], "params": params, "trials": 1, "jobs": 1, **sample.labels}
        sample.require_learnt(autotune(sample.X, plugins=self.plugins, **options), self.plugins)
