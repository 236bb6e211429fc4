"""The built-in selection rules."""

from collections.abc import Iterator

from weaklabel import RuleRecord, hookimpl


@hookimpl
def weaklabel_rules() -> Iterator[RuleRecord]:
    yield RuleRecord("ensemble", f"{__name__}.ensemble:Ensemble", "a blend of the best trials")
    yield RuleRecord("best", f"{__name__}.best:Best", "the trial with the least held-out loss")
    yield RuleRecord(
        "crossover", f"{__name__}.crossover:Crossover", "the λ where RMSE and pair error cross"
    )
