"""Pickles for workers, with the code of plugins that they cannot import.

cloudpickle sends that code, but trips over what Python evaluates late: lazy imports, annotations,
`type` aliases and type parameters. Any of them may name something that is absent at run time.
"""

import importlib
import io
import pickle
import sys
from annotationlib import Format, ForwardRef, call_evaluate_function, get_annotations
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any, ParamSpec, TypeAliasType, TypeVar, TypeVarTuple

import cloudpickle


def pack(value: Any, in_band: Callable[[pickle.PickleBuffer], bool] | None = None) -> bytes:
    """Bytes for `pickle.loads`. `in_band` is pickle's `buffer_callback`."""
    with io.BytesIO() as file:
        _Pickler(file, buffer_callback=in_band).dump(value)
        return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, LazyImportType):
            return _reduce_import(value)
        if isinstance(value, TypeAliasType):
            return _reduce_alias(value)
        if isinstance(value, ForwardRef):  # it holds its module's globals
            return ForwardRef, (value.__forward_arg__,)
        if isinstance(value, TypeVar | ParamSpec | TypeVarTuple):  # its bound is for checkers
            return type(value), (value.__name__,)
        return super().reducer_override(value)

    def _function(self, function: FunctionType) -> Any:
        try:
            if super().reducer_override(function) is NotImplemented:
                return NotImplemented  # it travels by name
        except Exception:
            function = _with_text_annotations(function)
        _import_submodules(function)
        return super().reducer_override(function)


def _with_text_annotations(function: FunctionType) -> FunctionType:
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    for name in ("name", "qualname", "module", "doc", "defaults", "kwdefaults", "dict"):
        setattr(copy, f"__{name}__", getattr(function, f"__{name}__"))
    copy.__annotations__ = get_annotations(function, format=Format.STRING)
    return copy


def _import_submodules(function: FunctionType) -> None:
    """Carry out the `lazy import a.b` that it uses, so that cloudpickle sends `a.b` with `a`."""
    names = _names(function.__code__)
    for name in names:
        with suppress(Exception):  # the code that needs it will report the fault
            if isinstance(function.__globals__.get(name), LazyImportType):
                eval(name, function.__globals__)
        if not isinstance(package := function.__globals__.get(name), ModuleType):
            continue
        for waiting in list(sys.lazy_modules):
            rest = waiting.removeprefix(f"{package.__name__}.")
            if rest != waiting and names.issuperset(rest.split(".")):
                with suppress(Exception):
                    importlib.import_module(waiting)


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _reduce_import(lazy: LazyImportType) -> Any:
    try:
        return next, (iter([lazy.resolve()]),)
    except ImportError as error:  # as here, it will fail only if it is used
        return _absent, (error.name,)


def _absent(module: str) -> Any:
    return eval("__lazy_import__(module, globals())", {"module": module})


def _reduce_alias(alias: TypeAliasType) -> Any:
    try:
        value = alias.__value__
    except Exception:
        value = call_evaluate_function(alias.evaluate_value, Format.STRING)
    parameters = [each.__name__ for each in alias.__type_params__]
    # The value follows as state, since it may hold the alias itself.
    return _alias, (alias.__name__, parameters), [value], None, None, _fill_alias


def _alias(name: str, parameters: list[str]) -> Any:
    space: dict[str, Any] = {}
    exec(f"type {name}{f'[{", ".join(parameters)}]' if parameters else ''} = __value__", space)
    return space[name]


def _fill_alias(alias: Any, state: list[Any]) -> None:
    alias.evaluate_value.__globals__["__value__"] = state[0]
