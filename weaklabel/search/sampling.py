"""Has Optuna draw a trial's parameters, given those that the planner has chosen."""

from collections.abc import Mapping
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler, GridSampler
from optuna.trial import FrozenTrial

from weaklabel.contracts.model import Range, Space


def draw(study: optuna.Study, space: Space, given: Mapping[str, Any]) -> optuna.Trial:
    """A new trial over this space, with the `given` values."""
    sampler, study.sampler = study.sampler, _Given(study.sampler, given)
    try:
        return study.ask({name: _distribution(values) for name, values in space.items()})
    finally:
        study.sampler = sampler


def grid(sampler: Any) -> dict[str, tuple[Any, ...]]:
    """Each parameter's values, if this is a `GridSampler`."""
    space = sampler._search_space if isinstance(sampler, GridSampler) else {}
    return {name: tuple(values) for name, values in space.items()}


class _Given(BaseSampler):
    """Hides some parameters from a sampler.

    Under `enqueue_trial`, a joint sampler would draw them too, and fit the others to values that
    are then dropped. Optuna's `PartialFixedSampler` does this job, but warns on each use.
    """

    def __init__(self, sampler: BaseSampler, given: Mapping[str, Any]) -> None:
        self._sampler, self._given = sampler, given

    def before_trial(self, study: optuna.Study, trial: FrozenTrial) -> None:
        self._sampler.before_trial(study, trial)

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        space = self._sampler.infer_relative_search_space(study, trial)
        return {name: values for name, values in space.items() if name not in self._given}

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._sampler.sample_relative(study, trial, search_space)

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if param_name in self._given:
            return self._given[param_name]
        return self._sampler.sample_independent(study, trial, param_name, param_distribution)


def _distribution(space: Range | tuple[Any, ...]) -> BaseDistribution:
    if not isinstance(space, Range):
        return CategoricalDistribution(space)
    if isinstance(space.low, int) and isinstance(space.high, int):
        return IntDistribution(space.low, space.high, log=space.log)
    return FloatDistribution(space.low, space.high, log=space.log)
