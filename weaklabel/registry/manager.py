"""Finds plugins, and keeps a broken one from stopping the rest."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import entry_points
from typing import Any

import pluggy

from weaklabel.base.errors import InputError, WeakLabelError
from weaklabel.base.text import did_you_mean
from weaklabel.registry import adhoc as uninstalled
from weaklabel.registry import hookspecs
from weaklabel.registry.keywords import RESERVED, Keyword
from weaklabel.registry.records import API_VERSION, HOOKS, ModelRecord, PluginError, Record

#: The model for a table with no features.
CONSTANT = ModelRecord("constant", "weaklabel.contracts.model:Constant", provider="weaklabel")
_SPECIFIED = [name for name in vars(hookspecs) if name.startswith("weaklabel_")]


class _Plugin:
    """One plugin's hooks. Each has a manager to itself, so that a fault is laid at its door."""

    def __init__(self, provider: str, source: object) -> None:
        version = getattr(source, "WEAKLABEL_API", API_VERSION)
        if version != API_VERSION:
            raise PluginError(f"it targets plugin API {version!r}, and this is {API_VERSION}")
        self.provider, self.source = provider, source
        self._manager = pluggy.PluginManager("weaklabel")
        self._manager.add_hookspecs(hookspecs)
        self._manager.register(source, provider)
        self.hooks = [caller.name for caller in self._manager.get_hookcallers(source) or ()]
        for name in self.hooks:
            if name not in _SPECIFIED:
                raise PluginError(f'there is no hook "{name}". {did_you_mean(name, _SPECIFIED)}')
        for name in _SPECIFIED:
            if name not in self.hooks and hasattr(source, name):
                raise PluginError(f"{name} is not marked with @weaklabel.hookimpl")
        if not self.hooks:
            raise PluginError("it has no function marked with @weaklabel.hookimpl")

    def call(self, hook: str, **arguments: Any) -> list[Any]:
        return getattr(self._manager.hook, hook)(**arguments) if hook in self.hooks else []

    def records(self) -> Iterator[Record]:
        for hook, kind in HOOKS.items():
            for answer in self.call(hook):
                for record in [answer] if isinstance(answer, Record) else answer:
                    if not isinstance(record, kind):
                        raise PluginError(f"{hook} must yield {kind.__name__}s, not {record!r}")
                    yield replace(record, provider=self.provider)


class Registry:
    """The installed plugins, plus those given here.

    A broken installed plugin is left out whole, with a warning. A broken given one is refused.

    Parameters
    ----------
    plugins : paths of Python files; modules, classes or objects with hook implementations;
        records; or subclasses of `Model`, `Rule`, `Supervision` or `Encoder`.

    Attributes
    ----------
    problems : a sentence for each plugin that was left out, naming its distribution.
    """

    def __init__(self, plugins: Iterable[Any] = ()) -> None:
        self.problems: list[str] = []
        self._plugins: list[_Plugin] = []
        self._records: dict[tuple[str, str], Record] = {}
        self._given: list[Record] = []
        found = [(p.dist.name if p.dist else p.name, p) for p in entry_points(group="weaklabel")]
        # Our own come first, so that a name clash cannot displace a built-in.
        for provider, point in sorted(found, key=lambda item: (item[0] != "weaklabel", item[0])):
            try:
                self._add(provider, point.load)
            except PluginError as error:
                self._report(str(error))
        installed = {"weaklabel", *(point.module.partition(".")[0] for _, point in found)}
        for given in _distinct(plugins):
            try:
                self._given += self._add(
                    uninstalled.describe(given),
                    partial(uninstalled.as_plugin, given),
                    partial(uninstalled.portable, installed=installed),
                )
            except PluginError as error:
                raise InputError(str(error)) from error.__cause__

    def __reduce__(self) -> tuple[Any, ...]:
        # A fitted model needs the records again, but none of the event hooks.
        return Registry, (self._given,)

    def _add(
        self, provider: str, load: Callable[[], Any], prepare: Callable[[Record], Record] = replace
    ) -> list[Record]:
        """Register all that a plugin offers, or none of it."""
        try:
            source = load()
            if any(source is known.source for known in self._plugins):
                return []
            plugin, records = _Plugin(provider, source), dict(self._records)
            for record in plugin.records():
                _check_clashes(record, records.values())
                records[record.kind, record.name] = prepare(record)
        except (Exception, SystemExit) as error:
            ours = isinstance(error, PluginError | InputError)
            cause = error if ours else f"{type(error).__name__}: {error}"
            raise PluginError(f"the plugin from {provider} was not loaded: {cause}") from error
        added = list(records.values())[len(self._records) :]
        self._plugins.append(plugin)
        self._records = records
        return added

    def _report(self, problem: str) -> None:
        self.problems.append(problem)
        logging.getLogger("weaklabel").warning("Warning: %s", problem)

    @property
    def providers(self) -> dict[tuple[str, str], str]:
        """Who provides each (kind, name)."""
        return {key: record.provider for key, record in self._records.items()}

    def records(self, kind: str | None = None) -> list[Record]:
        """The records of one kind, or all of them."""
        return [record for record in self._records.values() if kind in (None, record.kind)]

    def find(self, kind: str, name: str) -> Record:
        """The record of this name, or an error that lists what there is."""
        if (kind, name) == (CONSTANT.kind, CONSTANT.name):
            return CONSTANT
        if (kind, name) not in self._records:
            hint = did_you_mean(str(name), (record.name for record in self.records(kind)))
            raise InputError(f'no installed plugin provides the {kind} "{name}". {hint}')
        return self._records[kind, name]

    def implementation(self, kind: str, name: str | None, base: Any) -> Any:
        """The class of this name, or `base` if its plugin is not here to say more."""
        try:
            return self.find(kind, str(name)).load()
        except WeakLabelError:
            return base

    def keywords(self, kind: str) -> dict[str, Keyword]:
        """The keywords that plugins of this kind declare, by name."""
        return {word.name: word for record in self.records(kind) for word in record.keywords}

    def check(self, record: Record) -> None:
        """Raise `PluginError` if this record could not be added."""
        _check_clashes(record, self.records())

    def notify(self, event: str, **arguments: Any) -> None:
        """Call an event hook, such as "trial_end". One that raises is not called again."""
        hook = f"weaklabel_{event}"
        for plugin in self._plugins:
            try:
                plugin.call(hook, **arguments)
            except Exception as error:
                plugin.hooks.remove(hook)
                cause = f"{type(error).__name__}: {error}"
                self._report(f"{hook} from {plugin.provider} failed, and is now off: {cause}")


def _distinct(plugins: Any) -> list[Any]:
    """The plugins without repeats. One plugin may stand for a list of one."""
    if isinstance(plugins, str | os.PathLike) or not isinstance(plugins, Iterable):
        return [] if plugins is None else [plugins]
    return list({id(plugin): plugin for plugin in plugins}.values())


def _check_clashes(record: Record, known: Iterable[Record]) -> None:
    owners = dict.fromkeys(RESERVED, "weaklabel")
    # Models and label types share the names of parameters, as in `--set NAME.alpha=1`.
    rivals = {"model", "supervision"} if record.kind in ("model", "supervision") else {record.kind}
    for other in (CONSTANT, *known):
        if other.name == record.name and other.kind in rivals:
            raise PluginError(f"{other.provider} already provides {other}")
        owners |= {word.name: other.provider for word in other.keywords}
    for word in record.keywords:
        if word.name in owners:
            raise PluginError(f'{owners[word.name]} already has the keyword "{word.name}"')
        owners[word.name] = record.provider
