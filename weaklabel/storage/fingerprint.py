"""A digest of the data as trials see it, which tells whether a search may be resumed."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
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
        "features": [problem.X, dataset.features.inputs, dataset.features.state()["parts"]],
        "labels": labels,
        "weights, bounds or transform": problem.scale,
        "groups or order": problem.folds,
    }
    return {name: _digest(value) for name, value in aspects.items()}


def _digest(value: Any) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[Any]:
    if sparse.issparse(value):
        matrix = sparse.csr_array(value)
        value = [matrix.shape, matrix.data, matrix.indices, matrix.indptr]
    elif is_dataclass(value):
        value = vars(value)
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
            yield from _pieces(item)
    elif value is None or isinstance(value, str | bytes | int | float | np.generic):
        yield f"{value!r},".encode()
