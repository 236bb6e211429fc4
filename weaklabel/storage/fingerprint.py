"""A digest of the data as trials see it, which tells whether a search may be resumed."""

import hashlib
from collections.abc import Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from types import ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from weaklabel.contracts.problem import Problem
from weaklabel.dataset.dataset import Dataset


def fingerprint(dataset: Dataset, problem: Problem) -> dict[str, str]:
    """A digest of each aspect. Columns that play no part, and the file's name, do not count."""
    labels = {
        name: {k: v for k, v in vars(each).items() if k != "notes" and not isinstance(v, str)}
        for name, each in problem.labels.items()
    }
    aspects = {
        "features": features(dataset),
        "labels": labels,
        "weights, bounds or transform": problem.scale,
        "groups or order": problem.folds,
    }
    return {name: digest(value) for name, value in aspects.items()}


def features(dataset: Dataset) -> list[Any]:
    """The features, and how they were read."""
    return [dataset.X, dataset.features.inputs, dataset.features.state()["parts"]]


def digest(value: Any) -> str:
    """A hash of arrays, plain values, and containers and objects that hold them."""
    total = hashlib.sha256()
    for piece in _pieces(value, set()):
        total.update(piece)
    return total.hexdigest()


def _pieces(value: Any, within: set[int]) -> Iterator[Any]:
    if sparse.issparse(value):
        matrix = sparse.csr_array(value)
        value = [matrix.shape, matrix.data, matrix.indices, matrix.indptr]
    elif is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    elif hasattr(value, "to_numpy"):
        value = np.asarray(value.to_numpy()).tolist()
    elif isinstance(value, Set):
        value = sorted(map(repr, value))
    elif isinstance(value, np.ndarray) and value.dtype.hasobject:
        value = value.tolist()
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    elif isinstance(value, list | tuple):
        yield f"[{len(value)}".encode()
        for item in value:
            yield from _pieces(item, within)
    elif value is None or isinstance(value, str | bytes | int | float | np.generic):
        yield f"{value!r},".encode()
    elif not (callable(value) or isinstance(value, ModuleType) or id(value) in within):
        # Whatever pickle would send to a worker.
        state = value.__reduce_ex__(2)
        yield from _pieces(state[1:3], within | {id(value)})
        for items in state[3:]:
            yield from _pieces(list(items or ()), within | {id(value)})
