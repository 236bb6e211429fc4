"""Decides what the next trial is: good settings first, then Optuna's, where the rule gains most."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from weaklabel.base.errors import InputError
from weaklabel.contracts.model import Model, Range, Space
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.rule import Proposal, Rule
from weaklabel.contracts.trial import Pilot, Result, Setup
from weaklabel.distributions.noise import NOISES
from weaklabel.search.heldout import HeldOut, contenders

#: Under a budget, the search ends early after this many trials in a row with no new best.
PATIENCE = 150


class Planner:
    """Asks an Optuna study for trials.

    Parameters
    ----------
    models : the models to search, by name.
    params : parameters that the user fixed, or gave a `Range` to search.
    """

    def __init__(
        self,
        models: Mapping[str, type[Model]],
        params: Mapping[str, Any],
        options: SearchOptions,
        pilot: Pilot,
        rule: Rule,
        heldout: HeldOut,
    ) -> None:
        self.models, self.params, self.options = models, params, options
        self.pilot, self.rule, self.heldout = pilot, rule, heldout
        proposed = rule.propose(heldout.problem, list(models))
        if clash := sorted({key for each in proposed or () for key in each.params} & set(params)):
            raise InputError(
                f'the rule "{options.rule}" chooses {clash[0]} itself. Leave it out of --set, '
                "or use another rule"
            )
        #: Whether the rule dictates the trials.
        self.scripted = proposed is not None
        self.queue = list(self._starts() if proposed is None else proposed)
        self.asked: Counter[str] = Counter()
        self._shares: dict[str, float] = {}
        self._shares_at = 0
        self._resumed = 0

    def resume(self, study: optuna.Study, results: Sequence[Result]) -> None:
        """Go on from an earlier run, without repeating the proposals that it tried."""
        given = {t.number: t.user_attrs.get("proposal") for t in study.get_trials(deepcopy=False)}
        tried = {(result.setup.model, given[result.number]) for result in results}
        self.queue = [p for p in self.queue if (p.model, repr(p.params)) not in tried]
        self.asked.update(result.setup.model for result in results)
        self._resumed = len(results)

    def _starts(self) -> list[Proposal]:
        rows, proposals = self.heldout.problem.shape.rows, []
        starts = [(start, name) for name, kind in self.models.items() for start in kind.starts]
        for start, name in sorted(starts, key=lambda pair: pair[0].order):
            params = {f"{name}.{key}": value for key, value in start.params.items()}
            params = {key: value for key, value in params.items() if key not in self.params}
            if start.noise and self.options.noise is None:
                params["noise"] = start.noise
            if start.rows[0] <= rows <= start.rows[1] and Proposal(name, params) not in proposals:
                proposals.append(Proposal(name, params))
        return proposals

    def ask(
        self, study: optuna.Study, results: Sequence[Result], left: float
    ) -> tuple[optuna.Trial, Setup] | None:
        """The next trial, given the seconds left for one; None if nothing is worth starting."""
        usable = [name for name in self.models if self._usable(name, results, left)]
        while self.queue and not self.scripted and self.queue[0].model not in usable:
            self.queue.pop(0)
        if self.queue:
            proposal = self.queue.pop(0)
            return self._trial(study, proposal.model, proposal.params)
        if self.options.trials is None:
            stalled = _stalled(results[self._resumed :])
            usable = [name for name in usable if self._space(name) and not stalled]
        if self.scripted or not usable:
            return None
        return self._trial(study, self._most_promising(usable, results), None)

    def _usable(self, name: str, results: Sequence[Result], left: float) -> bool:
        own = [result for result in results if result.setup.model == name]
        times = [result.seconds for result in own if result.status == "finished"]
        if len(own) >= 3 and all(result.status == "failed" for result in own):
            return False
        return min(times, default=0) < left

    def _most_promising(self, names: Sequence[str], results: Sequence[Result]) -> str:
        """The model with the largest share of the selection for what it has cost so far."""
        if len(results) > 1.25 * self._shares_at and (finished := contenders(results)):
            weights = self.rule.select(self.heldout.candidates(finished)).weights
            total = sum(weights.values()) or 1.0
            self._shares, self._shares_at = dict.fromkeys(self.models, 0.0), len(results)
            for position, weight in weights.items():
                self._shares[finished[position].setup.model] += weight / total

        def worth(name: str) -> float:
            cost = float(self.asked[name] + 1)
            if self.options.seconds < np.inf:  # a count of trials must not depend on the clock
                own = [result.seconds for result in results if result.setup.model == name]
                cost *= np.sqrt(np.mean(own or [1.0]) + 0.05)
            return (self._shares.get(name, 0.0) + 0.05) / cost

        return max(names, key=worth)

    def _space(self, name: str) -> Space:
        """What Optuna chooses in a trial of this model."""
        problem = self.heldout.problem
        space = {f"{name}.{key}": value for key, value in self.models[name].space.items()}
        if problem.scale.scaled and problem.scale.power is None:
            space["power"] = Range(*problem.scale.powers)
        if self.options.noise is None:
            space["noise"] = tuple(NOISES)
        for owner, labels in problem.labels.items():
            if labels.searched:
                space |= {f"{owner}.{key}": value for key, value in labels.space.items()}
        owners = (name, *problem.labels)
        space |= {key: value for key, value in self.params.items() if key.split(".")[0] in owners}
        return {key: value for key, value in space.items() if isinstance(value, Range | tuple)}

    def _trial(
        self, study: optuna.Study, name: str, start: Mapping[str, Any] | None
    ) -> tuple[optuna.Trial, Setup]:
        """A trial of this model: a given start, or else Optuna's choice."""
        owners = (name, *self.heldout.problem.labels)
        fixed = {k: v for k, v in self.params.items() if k.split(".")[0] in owners}
        space = dict(self._space(name))
        for owner, labels in self.heldout.problem.labels.items():  # recorded only when proposed
            own = {f"{owner}.{key}": value for key, value in labels.space.items()}
            space |= {key: value for key, value in own.items() if key in (start or {})}
        values = {f"{name}.{key}": value for key, value in self.models[name].defaults.items()}
        for owner, labels in self.heldout.problem.labels.items():
            own = {f"{owner}.{key}": value for key, value in labels.defaults.items()}
            values |= {key: value for key, value in own.items() if key in space}
        values |= {"power": self.pilot.power, "noise": self.pilot.noise, **(start or {})}
        known = {}
        if start is not None:
            known = {key: values[key] for key in space if _holds(space[key], values.get(key))}
            space = {
                k: v for k, v in space.items() if k in known or (k in fixed and k not in start)
            }
        attributes = {"start": start is not None, "proposal": repr(start)}
        study.enqueue_trial({"model": name, **known}, attributes)
        distributions = {key: _distribution(value) for key, value in space.items()}
        trial = study.ask({"model": CategoricalDistribution(list(self.models)), **distributions})
        values |= {k: v for k, v in fixed.items() if not isinstance(v, Range | tuple)}
        values |= {**(start or {}), **trial.params}
        self.asked[name] += 1
        del values["model"]
        power, noise = values.pop("power"), values.pop("noise")
        number = 0 if self.scripted else trial.number  # a sweep varies nothing but its parameter
        seed = int(np.random.default_rng([self.options.seed, number]).integers(2**30))
        sigma = self.pilot.sigma * NOISES[self.pilot.noise].sd / NOISES[noise].sd
        return trial, Setup(name, values, power, noise, sigma, seed)


def _stalled(results: Sequence[Result]) -> bool:
    losses = [result.loss if result.status == "finished" else np.inf for result in results]
    if len(losses) <= PATIENCE:
        return False
    return min(losses[-PATIENCE:]) > min(losses[:-PATIENCE]) - 1e-4


def _holds(space: Range | tuple[Any, ...], value: Any) -> bool:
    if isinstance(space, Range):
        return value is not None and bool(space.low <= value <= space.high)
    return value in space


def _distribution(space: Range | tuple[Any, ...]) -> BaseDistribution:
    if not isinstance(space, Range):
        return CategoricalDistribution(space)
    if isinstance(space.low, int) and isinstance(space.high, int):
        return IntDistribution(space.low, space.high, log=space.log)
    return FloatDistribution(space.low, space.high, log=space.log)
