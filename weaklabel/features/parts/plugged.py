"""A column that an encoder plugin reads."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from weaklabel.base.errors import WeakLabelError
from weaklabel.base.types import Matrix, State
from weaklabel.contracts.encoder import Encoder
from weaklabel.features.parts.base import Output, Part
from weaklabel.tables import Column, Table


class Plugged(Part):
    """Runs an encoder, checks what it returns, and points its complaints at the user's row."""

    def __init__(self, name: str, plugin: str, encoder: Encoder, width: int = -1) -> None:
        self.name, self.plugin, self.encoder, self.width = name, plugin, encoder, width

    def fit(self, column: Column) -> Matrix:
        """Fit the encoder, and return the training rows' features."""
        _call(self.encoder.fit, column)
        matrix = self._encode(column)
        self.width = matrix.shape[1]
        return matrix

    def outputs(self) -> list[Output]:
        names = self.encoder.names() or range(self.width)
        return [Output(f"{self.name} [{name}]", self.name) for name in names]

    def transform(self, table: Table, dtype: Any) -> Matrix:
        return self._encode(table.column(self.name))

    def state(self) -> State:
        return {**vars(self), "encoder": self.encoder.state()}

    @classmethod
    def revive(cls, state: State, find_encoder: Callable[[str], Any]) -> Self:
        """Rebuild it, given the way to find an encoder's class by name."""
        encoder = find_encoder(state["plugin"]).restore(state["encoder"])
        return cls(state["name"], state["plugin"], encoder, state["width"])

    def _encode(self, column: Column) -> Matrix:
        matrix = _call(self.encoder.transform, column)
        is_sparse = hasattr(matrix, "tocsr")
        matrix = matrix.tocsr() if is_sparse else np.asarray(matrix, dtype=np.float64)
        if (
            matrix.ndim != 2
            or matrix.shape[0] != len(column)
            or self.width not in (-1, matrix.shape[1])
        ):
            raise WeakLabelError(
                f'The encoder "{self.plugin}" returned shape {matrix.shape} for {len(column)} '
                "values. It must return a row for each value, always of the same width."
            )
        if not np.isfinite(matrix.data if is_sparse else matrix).all():
            raise WeakLabelError(f'The encoder "{self.plugin}" returned NaN or infinity.')
        return matrix


def _call(method: Callable[[list[str | None]], Any], column: Column) -> Any:
    try:
        return method(column.text().tolist())
    except Encoder.BadValue as error:
        raise column.refuse(error.position, error.problem) from None
