"""Decides what the next trial is: good settings first, then Optuna's, where the rule gains most."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import optuna

from weaklabel.base.errors import InputError
from weaklabel.base.text import did_you_mean
from weaklabel.contracts.model import Model, Range, Space
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.rule import Proposal, Rule
from weaklabel.contracts.trial import Pilot, Result, Setup
from weaklabel.distributions.noise import NOISES
from weaklabel.registry.records import PluginError
from weaklabel.search import sampling
from weaklabel.search.heldout import HeldOut, contenders
from weaklabel.search.stall import Stall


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
        self._ranges = [key for key, value in params.items() if isinstance(value, Range | tuple)]
        self._grid = {} if self.scripted else sampling.grid(options.sampler)
        self._check_grid()
        self.queue = list(proposed or ()) if self.scripted or self._grid else self._starts()
        self.stall = Stall(heldout, rule)
        self._started: set[int] = set()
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

    def _check_grid(self) -> None:
        if self._grid and self._ranges:
            raise InputError(
                f"a grid cannot search the range of {self._ranges[0]}. List its values"
            )
        known = {key for name in self.models for key in (*self._space(name), *self._defaults(name))}
        known = {"model", *known} - set(self.params)
        for key, values in self._grid.items():
            if key not in known:
                raise InputError(
                    f'the grid has "{key}", which is fixed or is no parameter of this search. '
                    f"{did_you_mean(key, sorted(known))}"
                )
            choices = {"model": self.models, "noise": NOISES}.get(key, values)
            if odd := [value for value in values if value not in choices]:
                raise InputError(
                    f'the grid\'s {key} cannot be "{odd[0]}". Use {", ".join(choices)}'
                )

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
            trial, setup = self._start(study, proposal)
            self._started.add(trial.number)
            return trial, setup
        if self._grid:
            return self._grid_point(study, results)
        if self.options.trials is None:
            usable = [name for name in usable if self._space(name)]
        if self.scripted or not usable or self._has_stalled(results):
            return None
        name = self._most_promising(usable, results)
        trial = sampling.draw(study, self._with_model(self._space(name)), {"model": name})
        return self._set_up(trial, name, None)

    def _has_stalled(self, results: Sequence[Result]) -> bool:
        """Whether to end early. A count, a sampler or a range of the user's is seen through."""
        if self.options.trials is not None or self.options.sampler is not None or self._ranges:
            return False
        if self._started <= {result.number for result in results}:
            with suppress(PluginError):  # the final selection will report it
                self.stall.update(results, len(results) - self._resumed)
        return self.stall.reached

    def _usable(self, name: str, results: Sequence[Result], left: float) -> bool:
        own = [result for result in results if result.setup.model == name]
        times = [result.seconds for result in own if result.status == "finished"]
        if len(own) >= 3 and all(result.status == "failed" for result in own):
            return False
        return min(times, default=0) < left

    def _most_promising(self, names: Sequence[str], results: Sequence[Result]) -> str:
        """The model with the largest share of the selection for what it has cost so far."""
        if len(results) > 1.25 * self._shares_at and (finished := contenders(results)):
            self._shares, self._shares_at = dict.fromkeys(self.models, 0.0), len(results)
            with suppress(PluginError):
                weights = self.rule.select(self.heldout.candidates(finished)).weights
                total = sum(weights.values()) or 1.0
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

    def _with_model(self, space: Space) -> Space:
        return {"model": tuple(self.models), **space}

    def _defaults(self, name: str) -> dict[str, Any]:
        """Every parameter of this model and of the label types."""
        owners: dict[str, Any] = {name: self.models[name], **self.heldout.problem.labels}
        return {f"{n}.{k}": v for n, owner in owners.items() for k, v in owner.defaults.items()}

    def _start(self, study: optuna.Study, proposal: Proposal) -> tuple[optuna.Trial, Setup]:
        """A trial with given values. Optuna draws only from the ranges that the user gave."""
        name, start = proposal.model, proposal.params
        space = dict(self._space(name))
        for owner, labels in self.heldout.problem.labels.items():  # recorded only when proposed
            own = {f"{owner}.{key}": value for key, value in labels.space.items()}
            space |= {key: value for key, value in own.items() if key in start}
        values = self._defaults(name) | {"power": self.pilot.power, "noise": self.pilot.noise}
        values |= start
        known = {key: values[key] for key in space if _holds(space[key], values.get(key))}
        space = {
            k: v for k, v in space.items() if k in known or (k in self.params and k not in start)
        }
        trial = sampling.draw(study, self._with_model(space), {"model": name, **known})
        return self._set_up(trial, name, start)

    def _grid_point(
        self, study: optuna.Study, results: Sequence[Result]
    ) -> tuple[optuna.Trial, Setup] | None:
        """The next point of the user's grid, for a model that the grid is about."""
        if self.asked.total() >= math.prod(map(len, self._grid.values())):
            return None
        given = {}
        if "model" not in self._grid:
            named = [n for n in self.models if any(key.startswith(f"{n}.") for key in self._grid)]
            given["model"] = self._most_promising(named or list(self.models), results)
        trial = sampling.draw(study, self._with_model({}), given)
        name = trial.params["model"]
        own = ["power", "noise", *self._defaults(name)]
        for key in own:
            if key in self._grid:
                trial.suggest_categorical(key, self._grid[key])
        return self._set_up(trial, name, None)

    def _set_up(
        self, trial: optuna.Trial, name: str, start: Mapping[str, Any] | None
    ) -> tuple[optuna.Trial, Setup]:
        """What a trial trains: defaults, under what was fixed, proposed or drawn."""
        trial.set_user_attr("start", start is not None)
        trial.set_user_attr("proposal", repr(start))
        defaults, space = self._defaults(name), self._space(name)
        values = {k: v for k, v in defaults.items() if k.startswith(f"{name}.") or k in space}
        values |= {"power": self.pilot.power, "noise": self.pilot.noise}
        values |= {k: v for k, v in self.params.items() if k in defaults and k not in space}
        values |= {**(start or {}), **trial.params}
        self.asked[name] += 1
        del values["model"]
        power, noise = values.pop("power"), values.pop("noise")
        number = 0 if self.scripted else trial.number  # a sweep varies nothing but its parameter
        seed = int(np.random.default_rng([self.options.seed, number]).integers(2**30))
        sigma = self.pilot.sigma * NOISES[self.pilot.noise].sd / NOISES[noise].sd
        return trial, Setup(name, values, power, noise, sigma, seed)


def _holds(space: Range | tuple[Any, ...], value: Any) -> bool:
    if isinstance(space, Range):
        return value is not None and bool(space.low <= value <= space.high)
    return value in space
