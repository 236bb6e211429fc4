"""The table that the rest of weaklabel reads from."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.text import did_you_mean, fold, listing, quote
from weaklabel.base.types import Floats, Ints
from weaklabel.tables import ids, memory
from weaklabel.tables.column import Column, Origin


class Table:
    """Rows of named columns that remember where they came from. Make one with `as_table`.

    In the methods, `source` is a column's name or an array-like with one value for each row,
    and `what` is the keyword that it was given as, for messages.

    Attributes
    ----------
    array : the 2-D, 3-D or sparse array that it wraps, if it does. Its columns are `x0`, `x1`...
    notes : what was skipped or chosen while reading.
    id_name : the name of the id column, once there is one.
    index : the index of the pandas frame that it wraps, if it does.
    encoding : the code page that the user gave, which holds for their other files too.
    label_unit : the unit that labels are converted to. The first labels read set it, if it is "".
    """

    def __init__(
        self, origin: Origin, rows: int, columns: Iterable[Column] = (), array: Any = None
    ) -> None:
        self.origin = origin
        self.array = array
        self.notes: list[str] = []
        self.id_name: str | None = None
        self.index: Any = None
        self.encoding: str | None = None
        self.label_unit = ""
        self._rows = rows
        self._columns = {column.name: column for column in columns}
        self._id: Column | None = None

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self):,} rows, {len(self.columns):,} columns>"

    @property
    def name(self) -> str:
        """The file's name, or a phrase such as "the data"."""
        return self.origin.name

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns."""
        if self.array is None:
            return list(self._columns)
        return [f"x{index}" for index in range(self.array.shape[-1])]

    def where(self, position: int) -> str:
        """The row at a position, as its owner would look for it: "data.csv row 12"."""
        return f"{self.name} {self.origin.row(position)}"

    def find(self, name: object) -> str | None:
        """The column that a name means, whatever its case and spacing; None if there is none."""
        if str(name) in self._columns:
            return str(name)
        found = self._by_key.get(_key(str(name)), [])
        if len(found) > 1:
            raise InputError(f"{quote(name)} could be any of {listing(found)} in {self.name}.")
        return found[0] if found else None

    def resolve(self, name: object) -> str:
        """Like `find`, but a name that means no column is refused."""
        if (found := self.find(name)) is not None:
            return found
        advice = did_you_mean(str(name), self.columns, False) or f"It has {listing(self.columns)}."
        raise InputError(f"{self.name} has no column {quote(name)}. {advice}")

    def column(self, source: Any, what: str = "values") -> Column:
        """The column that a name or an array-like stands for."""
        # pandas allows whole numbers as the names of columns.
        if not isinstance(source, str | int):
            values = memory.one_dimensional(source, what, len(self), self.name)
            return memory.to_column(what, values, self.origin)
        name = self.resolve(source)
        if self.array is None:
            return self._columns[name]
        if self.array.ndim == 3:
            raise InputError(f"{self.name} is a 3-D array, so pass {what} as an array too.")
        values = self.array[:, [int(name[1:])]]
        values = values if isinstance(values, np.ndarray) else values.toarray()
        return Column(name, values[:, 0], self.origin)

    def numbers(self, source: Any, what: str = "values") -> Floats:
        """A float64 for each row, NaN if blank. A cell that is no number is refused."""
        return self.column(source, what).numbers()

    def text(self, source: Any, what: str = "values") -> np.ndarray:
        """A str for each row, None if blank."""
        return self.column(source, what).text()

    def flags(self, source: Any, what: str = "values") -> Floats:
        """1 or 0 for each row, NaN if blank."""
        return self.column(source, what).flags()

    def codes(self, source: Any, what: str = "values") -> Ints:
        """A code from 0 for each row, shared by equal values; -1 if blank."""
        return self.column(source, what).codes()

    def take(self, positions: Ints | Sequence[int]) -> Table:
        """Some of the rows. Messages still point at the original ones."""
        rows = np.arange(len(self))[np.asarray(positions) if len(positions) else slice(0)]
        columns = [column.take(rows) for column in self._columns.values()]
        array = None if self.array is None else self.array[rows]
        part = Table(self.origin.take(rows), len(rows), columns, array)
        part.index = None if self.index is None else self.index[rows]
        part.notes = list(self.notes)
        part.encoding, part.label_unit = self.encoding, self.label_unit
        if self._id is not None:
            part.id_name, part._id = self.id_name, self._id.take(rows)
        return part

    def identify(self, source: Any, *, unique: bool = True) -> None:
        """Declare the ids. Unless `unique` is false, blank and repeated ones are refused."""
        column = self.column(source, "id")
        if unique:
            ids.check_unique(column)
        self.id_name, self._id = column.name, column

    @property
    def ids(self) -> np.ndarray | None:
        """The ids as typed, or as the numbers that they were passed as."""
        if self._id is None:
            return None
        if self._id.kind != "U" and not self._id.as_typed:
            return np.asarray(self._id.values)
        return np.asarray(self._id.typed.to_numpy(zero_copy_only=False))

    def locate(self, other: Table, column: Any) -> Ints:
        """The positions here of the rows that a column of `other` names.

        It names them by id or, if no ids were declared, by 0-based position.
        """
        wanted = other.column(column)
        if self._id is None:
            return ids.match_positions(wanted, len(self), self.name)
        return ids.match_ids(self._id, wanted)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(_key(name), []).append(name)
        return names


def header_names(cells: Iterable[object], table_name: str) -> list[str]:
    """Tidy names for columns. Blank ones are named as pandas does, and repeats are refused."""
    names: dict[str, int] = {}
    for index, cell in enumerate(cells):
        name = str(cell).strip() or f"Unnamed: {index}"
        if names.setdefault(name, index) != index:
            raise InputError(
                f"{table_name} has two columns named {quote(name)} (columns {names[name] + 1} "
                f"and {index + 1}). Rename or remove one."
            )
    return list(names)


def _key(name: str) -> str:
    return re.sub(r"[ _]+", " ", fold(name))
