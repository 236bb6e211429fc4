"""Plugins that are not installed: what `plugins=[...]` and `--plugin FILE.py` accept."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

lazy import cloudpickle

from weaklabel.registry.hookspecs import hookimpl
from weaklabel.registry.keywords import Keyword
from weaklabel.registry.records import HOOKS, Record


def describe(given: Any) -> str:
    """What messages and listings call its provider."""
    if isinstance(given, str | os.PathLike):
        return str(given)
    if isinstance(given, Record):
        return f"plugins=[{given.name}]"
    return f"plugins=[{getattr(given, '__name__', type(given).__name__)}]"


def as_plugin(given: Any) -> object:
    """An object with hook implementations, from a path, a record, a class or such an object."""
    if isinstance(given, str | os.PathLike):
        return _run_file(Path(given).expanduser())
    if inspect.isclass(given):
        given = _record_of(given) or given()
    if isinstance(given, Record):
        return SimpleNamespace(**{f"weaklabel_{given.kind}s": hookimpl(lambda: [given])})
    return given


def _run_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    # An unchanged file keeps its module, so that objects of its classes can still be pickled.
    digest = hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:12]
    name = f"weaklabel_plugin_file_{digest}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _record_of(target: type) -> Record | None:
    """A record for a bare implementation. `MyModel` is named `my_model`."""
    kind = next((kind for kind in HOOKS.values() if kind.accepts(target)), None)
    if kind is None:
        return None
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", target.__name__.strip("_")).lower()
    summary = (target.__doc__ or "").strip().partition("\n")[0]
    keywords = []
    if kind.kind == "encoder":
        keywords = [Keyword(name, summary, "columns")]
    elif kind.kind == "supervision":
        _table, *parameters = inspect.signature(target).parameters
        keywords = [Keyword(parameter, summary) for parameter in parameters]
    return kind(name, target, summary, keywords)


def portable(record: Record, installed: Collection[str]) -> Record:
    """The record with its class loaded, and set to travel by value.

    Workers can import only the `installed` packages, so they are sent the code itself.
    """
    if record.missing:
        return record

    target = record.load()
    for ancestor in filter(record.accepts, target.__mro__):
        module = sys.modules.get(ancestor.__module__)
        if module and module.__name__.partition(".")[0] not in installed:
            cloudpickle.register_pickle_by_value(module)
    return replace(record, target=target)
