"""What every kind of feature has in common."""

from typing import Any, NamedTuple

from weaklabel.base.stateful import Stateful
from weaklabel.base.types import Bools, Matrix
from weaklabel.tables import Table


class Output(NamedTuple):
    """One column of the matrix. Its raw value is `centre + spread * x`."""

    name: str
    source: str
    centre: float = 0.0
    spread: float = 1.0


class Part(Stateful):
    """Makes some of the matrix's columns from some of the table's."""

    #: How its columns were written in training, by name. The feature map saves and sets this.
    _written: dict[str, Any] | None = None

    def recall(self, written: dict[str, Any] | None) -> None:
        """Take note of how the training columns were written."""
        self._written = written

    def outputs(self) -> list[Output]:
        """The columns that it makes."""
        raise NotImplementedError

    def transform(self, table: Table, dtype: Any) -> Matrix:
        """Those columns, for the rows of a table."""
        raise NotImplementedError

    def unknown(self, table: Table) -> dict[str, Bools]:
        """For some of its inputs, the rows whose value it has no way to encode."""
        return {}
