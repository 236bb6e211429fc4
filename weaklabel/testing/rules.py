"""The checks of a selection rule."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from weaklabel.api.autotune import autotune
from weaklabel.contracts.rule import Candidates, Selection
from weaklabel.registry.records import RuleRecord
from weaklabel.testing.samples import Example, Sample, examples
from weaklabel.testing.suite import Suite, during, require


def check_rule(
    name: str,
    *,
    labels: Collection[str] | None = None,
    plugins: Iterable[Any] = (),
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> None:
    """Check a selection rule against its contract.

    Parameters
    ----------
    name : its registered name.
    labels : the label types that it is meant for; by default, all that have an `example`.
    plugins : as for `autotune`, if it is not installed.
    only, skip : names of checks to run alone, or to leave out.
    """
    RuleSuite(name, plugins, labels).run(only, skip)


class RuleSuite(Suite):
    kind = "rule"

    def __init__(self, name: str, plugins: Iterable[Any], labels: Collection[str] | None) -> None:
        super().__init__(name, plugins)
        known = examples(self.registry)
        self.examples: dict[str, Example] = {key: known[key] for key in labels or known}
        # A rule that proposes its own trials decides how many there are.
        self.search: dict[str, Any] = {"models": ["linear"], "trials": 7, "jobs": 1}

    @cached_property
    def candidates(self) -> Candidates:
        """What a real search offers to the rule."""
        seen = []

        def select(_: object, candidates: Candidates) -> Selection:
            seen.append(candidates)
            return Selection({0: 1.0})

        spy = RuleRecord("spy-for-checks", type("Spy", (self.target,), {"select": select}))
        sample = Sample.make(next(iter(self.examples.values())))
        plugins = [*self.plugins, spy]
        autotune(sample.X, rule=spy.name, plugins=plugins, **self.search, **sample.labels)
        return max(seen, key=lambda each: len(each.rows))

    def check_selection(self) -> None:
        _require_valid(self.target().select(self.candidates), len(self.candidates.results))

    def check_one_trial(self) -> None:
        every = self.candidates
        one = replace(
            every, results=every.results[:1], scores=every.scores[:, :1], losses=every.losses[:1]
        )
        with during("when a short budget leaves one finished trial"):
            _require_valid(self.target().select(one), 1)

    def check_seeding(self) -> None:
        first, *others = (dict(self.target().select(self.candidates).weights) for _ in range(5))
        require(all(each == first for each in others), "it chooses differently each time")

    def check_training(self) -> None:
        for name, example in self.examples.items():
            with during(f'with the label type "{name}"'):
                sample, options = Sample.make(example), {"rule": self.record.name, **self.search}
                fitted = autotune(sample.X, plugins=self.plugins, **options, **sample.labels)
                # A search survives a rule that fails, and says so in a note.
                require(fitted.summary["rule"] == self.record.name, str(fitted.summary["notes"]))
                sample.require_learnt(fitted, self.plugins)


def _require_valid(selection: Selection, count: int) -> None:
    require(isinstance(selection, Selection), f"select gave {selection!r}, not a Selection")
    weights = np.array(list(selection.weights.values()), float)
    require(set(selection.weights) <= set(range(count)), "its keys are not positions in `results`")
    require(np.isfinite(weights).all() and weights.sum() > 0, "its weights have no positive sum")
    require(selection.calibrate or len(weights) == 1, "uncalibrated, it must choose one trial")
    json.dumps(dict(selection.summary))
