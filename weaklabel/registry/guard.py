"""Lays a selection rule's faults at its plugin's door."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from weaklabel.base.errors import WeakLabelError
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.rule import Candidates, Proposal, Rule, Selection
from weaklabel.registry.records import PluginError, Record


class GuardedRule(Rule):
    """A record's rule. Whatever it raises by accident becomes a `PluginError`."""

    def __init__(self, record: Record) -> None:
        self._record = record
        with self._blaming():
            self._rule: Rule = record.load()()

    def propose(self, problem: Problem, models: Sequence[str]) -> Sequence[Proposal] | None:
        with self._blaming():
            proposed = self._rule.propose(problem, models)
            if proposed is None:
                return None
            proposed = list(proposed)
            if unknown := [each.model for each in proposed if each.model not in models]:
                raise ValueError(f'it proposed the model "{unknown[0]}", which is not searched')
            return proposed

    def select(self, candidates: Candidates) -> Selection:
        with self._blaming():
            selection, count = self._rule.select(candidates), len(candidates.results)
            weights = selection.weights
            known = all(k in range(-count, count) for k in weights)
            if not (known and any(weights.values()) and all(map(math.isfinite, weights.values()))):
                raise ValueError(f"it gave the weights {weights} to {count} trials")
            return selection

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except WeakLabelError, MemoryError:
            raise
        except (Exception, SystemExit) as error:
            record, cause = self._record, f"{type(error).__name__}: {error}"
            raise PluginError(f"{record} from {record.provider} failed: {cause}") from error
