"""Finds plugins, and keeps a broken one from stopping the rest."""

from __future__ import annotations

import difflib
import inspect
import runpy
import types
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from weaklabel import hookspecs
from weaklabel.errors import InputError
from weaklabel.records import API_VERSION, Keyword, ModelRecord, Record

#: The model for a table with no features.
CONSTANT = ModelRecord("constant", "weaklabel.model:Constant")
_HOOKS = {
    "supervision": "weaklabel_supervisions",
    "model": "weaklabel_models",
    "rule": "weaklabel_rules",
    "encoder": "weaklabel_encoders",
}


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint for a name that is not one of `known`."""
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"Known: {', '.join(names) or 'none'}"


class Registry:
    """The installed plugins, plus those given here.

    Parameters
    ----------
    plugins : objects or modules with hook implementations, or paths of Python files.

    Attributes
    ----------
    problems : a sentence for each plugin that was left out, naming its distribution.
    """

    def __init__(self, plugins: Iterable[Any] = ()) -> None:
        self.manager = pluggy.PluginManager("weaklabel")
        self.manager.add_hookspecs(hookspecs)
        self.problems: list[str] = []
        self.providers: dict[tuple[str, str], str] = {}
        self._records: dict[tuple[str, str], Record] = {}
        found = [(p.dist.name if p.dist else p.name, p) for p in entry_points(group="weaklabel")]
        # Our own come first, so that a name clash cannot displace a built-in.
        for provider, point in sorted(found, key=lambda item: (item[0] != "weaklabel", item[0])):
            self._add(provider, point.load)
        for plugin in plugins:
            provider = str(plugin if isinstance(plugin, str | Path) else "plugins=")
            if not self._add(provider, lambda plugin=plugin: _instantiate(plugin)):  # type: ignore[misc]
                raise InputError(self.problems[-1])

    def _add(self, provider: str, load: Callable[[], Any]) -> bool:
        plugin = None
        try:
            plugin = load()
            if self.manager.is_registered(plugin):
                return True
            version = getattr(plugin, "WEAKLABEL_API", API_VERSION)
            if version != API_VERSION:
                raise ValueError(f"it targets plugin API {version}, and this is {API_VERSION}")
            self.manager.register(plugin, f"{provider}:{id(plugin)}")
            self.manager.check_pending()
            records = self._collect(plugin)
        except Exception as error:
            if plugin is not None and self.manager.is_registered(plugin):
                self.manager.unregister(plugin)
            self.problems.append(f"the plugin from {provider} was not loaded: {error}")
            return False
        for record in records:
            self._records[record.kind, record.name] = record
            self.providers[record.kind, record.name] = provider
        return True

    def _collect(self, plugin: object) -> list[Record]:
        records: list[Record] = [
            record
            for hook in _HOOKS.values()
            for implementation in getattr(self.manager.hook, hook).get_hookimpls()
            if implementation.plugin is plugin
            for record in implementation.function()
        ]
        for record in records:
            if owner := self.providers.get((record.kind, record.name)):
                raise ValueError(f'{owner} already provides the {record.kind} "{record.name}"')
        return records

    def records(self, kind: str | None = None) -> list[Record]:
        """The records of one kind, or all of them."""
        return [record for record in self._records.values() if kind in (None, record.kind)]

    def find(self, kind: str, name: str) -> Record:
        """The record of this name, or an error that lists what there is."""
        if (kind, name) == (CONSTANT.kind, CONSTANT.name):
            return CONSTANT
        if (kind, name) not in self._records:
            hint = did_you_mean(name, (record.name for record in self.records(kind)))
            raise InputError(f'no installed plugin provides the {kind} "{name}". {hint}')
        return self._records[kind, name]

    def keywords(self, kind: str) -> dict[str, Keyword]:
        """The keywords that plugins of this kind declare, by name."""
        return {word.name: word for record in self.records(kind) for word in record.keywords}

    def notify(self, event: str, **arguments: Any) -> None:
        """Call an event hook, such as "trial_end"."""
        getattr(self.manager.hook, f"weaklabel_{event}")(**arguments)


def _instantiate(plugin: Any) -> object:
    if isinstance(plugin, str | Path):
        return types.SimpleNamespace(**runpy.run_path(str(plugin)))
    return plugin() if inspect.isclass(plugin) else plugin
