"""Every hook that a plugin may implement."""

from collections.abc import Iterable

import pluggy

lazy from weaklabel.contracts.events import Search
lazy from weaklabel.contracts.trial import Result
lazy from weaklabel.registry.records import (
    EncoderRecord,
    ModelRecord,
    RuleRecord,
    SupervisionRecord,
)

hookspec = pluggy.HookspecMarker("weaklabel")
hookimpl = pluggy.HookimplMarker("weaklabel")


@hookspec
def weaklabel_supervisions() -> Iterable[SupervisionRecord]:
    """Yield a record for each label type."""
    raise NotImplementedError


@hookspec
def weaklabel_models() -> Iterable[ModelRecord]:
    """Yield a record for each base model."""
    raise NotImplementedError


@hookspec
def weaklabel_rules() -> Iterable[RuleRecord]:
    """Yield a record for each selection rule."""
    raise NotImplementedError


@hookspec
def weaklabel_encoders() -> Iterable[EncoderRecord]:
    """Yield a record for each feature encoder."""
    raise NotImplementedError


@hookspec
def weaklabel_search_start(search: Search) -> None:
    """Called before the first trial."""


@hookspec
def weaklabel_trial_end(search: Search, result: Result) -> None:
    """Called after each trial, whether it finished, was pruned or failed."""


@hookspec
def weaklabel_search_end(search: Search) -> None:
    """Called after the last trial, even when the search is interrupted."""
