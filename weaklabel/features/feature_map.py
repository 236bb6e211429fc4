"""The fitted route from a table to a matrix."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy import sparse

from weaklabel.base.errors import InputError
from weaklabel.base.types import Bools, Floats, Ints, Matrix, State
from weaklabel.features import choosing, windows
from weaklabel.features.fitting import Fitting
from weaklabel.features.parts.base import Output, Part
from weaklabel.features.parts.calendar import Dates
from weaklabel.features.parts.categories import Categories
from weaklabel.features.parts.numeric import Numbers, SparseNumbers
from weaklabel.features.parts.plugged import Plugged
from weaklabel.features.parts.ticks import Ticks
from weaklabel.registry.records import EncoderRecord
from weaklabel.tables import Table

#: Past this many cells, the matrix is float32.
LARGE_CELLS = 5_000_000
_PARTS: dict[str, type[Part]] = {
    "numbers": Numbers,
    "sparse": SparseNumbers,
    "categories": Categories,
    "ticks": Ticks,
    "dates": Dates,
    "plugin": Plugged,
}


@dataclass(eq=False, repr=False)
class FeatureMap:
    """Turns tables into matrices of one layout. Make one with `fit` or `restore`.

    Attributes
    ----------
    steps : the rows in a window, or 1. The matrix holds the oldest step's columns first.
    notes : what the user should be told about how the columns were read.
    written : how the training columns were written, such as their units; None in older files.
    label_unit : the unit of the training labels, to which new labels are converted; or "".
    """

    parts: list[Part]
    readings: list[dict[str, Any]]
    notes: list[str]
    #: Whether the training data was an array, whose columns have only positions, and its width.
    positional: bool
    width: int
    steps: int = 1
    three_dimensional: bool = False
    order: str | None = None
    group: str | None = None
    day_first: bool | None = None
    dtype: str = "float64"
    sparse: bool = False
    written: dict[str, Any] | None = None
    label_unit: str = ""
    _order_values: Any = field(default=None, init=False)

    def __post_init__(self) -> None:
        for part in self.parts:
            part.recall(self.written)

    @classmethod
    def fit(
        cls,
        table: Table,
        *,
        features: Any = None,
        drop: Any = (),
        exclude: Iterable[Any] = (),
        encoders: Iterable[tuple[EncoderRecord, dict[str, Any]]] = (),
        order: Any = None,
        window: int | None = None,
        group: Any = None,
    ) -> tuple[FeatureMap, Matrix]:
        """Decide how to read each column, and encode the training rows. No labels are used.

        Parameters
        ----------
        features, drop : names, in a list or with commas between them.
        exclude : columns that other options name. They are features only if `features` says so.
        encoders : the encoder plugins to run, each with the values of its keywords.
        order, window, group : the rows' times, how many rows each sees, and the separate series.

        Returns
        -------
        The map, and a finite matrix with a row for each row: a C-ordered array or a CSR array.
        """
        steps = windows.check_window(window, order, group)
        if cube := _is_cube(table):
            if steps not in (1, table.array.shape[1]):
                raise InputError("A 3-D array already holds its windows, so leave window out.")
            steps = table.array.shape[1]
        requests = choosing.encoder_requests(table, encoders)
        # Without an order, groups are held out whole, so a group's own level could never be used.
        named = [*exclude, group if order is None else None, table.id_name]
        names = choosing.plain_columns(table, features, drop, named, [n for n, _ in requests])
        time, series = (table.find(k) if isinstance(k, str) else None for k in (order, group))
        fitting = Fitting(_step_rows(table), names, features is not None, time, series)
        for name, request in requests:
            fitting.add_encoder(name, request)
        readings = [
            {"name": name, "kind": each.kind, "missing": each.missing, "detail": each.detail}
            for name, each in fitting.readings.items()
        ]
        notes = [*table.notes, *fitting.notes()]
        positional = table.array is not None
        written = {name: each.written for name, each in fitting.readings.items() if each.written}
        shape = len(table.columns), steps, cube
        self = cls(fitting.parts, readings, notes, positional, *shape, written=written)
        self.label_unit = table.label_unit
        self._remember_series(table, order, group)
        if len(table) * len(self.names) > LARGE_CELLS:
            self.dtype = "float32"
        blocks = fitting.blocks(self.dtype)
        self.sparse = not all(isinstance(block, np.ndarray) for block in blocks)
        return self, self._assemble(blocks, table)

    def transform(self, table: Table) -> Matrix:
        """Encode new rows in the training layout. Columns are found by name."""
        table = self._align(table)
        rows = _step_rows(table)
        return self._assemble([part.transform(rows, self.dtype) for part in self.parts], table)

    def unknown(self, table: Table) -> dict[str, Bools]:
        """For each input, the rows whose value is a blank or a level that training never saw."""
        if self.three_dimensional:
            return {}
        table = self._align(table)
        found = (each for part in self.parts for each in part.unknown(table).items())
        return {name: rows for name, rows in found if rows.any()}

    def clock(self, table: Table) -> Floats | None:
        """Each row's time as a number, if the order was a column and this table has it."""
        if self.order is None or not table.find(self.order):
            return None
        return np.asarray(windows.time_values(table.column(self.order), self.day_first)[0], float)

    def times(self, table: Table) -> Ints | None:
        """Each row's dense rank in time, or None if no order was given."""
        source = self.order or self._order_values
        if source is None:
            return None
        return windows.time_ranks(table.column(source, "order"), self.day_first)[0]

    @cached_property
    def names(self) -> list[str]:
        """A name for each column of the matrix."""
        lags = [f" (t-{lag})" if lag else "" for lag in reversed(range(self.steps))]
        return [output.name + lag for lag in lags for output in self._outputs]

    @cached_property
    def sources(self) -> list[str]:
        """The input column behind each column of the matrix."""
        return [output.source for output in self._outputs] * self.steps

    @cached_property
    def inputs(self) -> list[str]:
        """The input columns in use."""
        used = set(self.sources)
        return [reading["name"] for reading in self.readings if reading["name"] in used]

    @property
    def centre(self) -> Floats:
        """For each column of the matrix, raw = centre + spread * x."""
        return np.tile(np.array([output.centre for output in self._outputs], float), self.steps)

    @property
    def spread(self) -> Floats:
        """For each column of the matrix, raw = centre + spread * x."""
        return np.tile(np.array([output.spread for output in self._outputs], float), self.steps)

    @property
    def plugins(self) -> list[str]:
        """The names of the encoders in use."""
        return list(dict.fromkeys(part.plugin for part in self.parts if isinstance(part, Plugged)))

    def describe(self) -> list[dict[str, Any]]:
        """The `name`, `kind`, `missing` count and `detail` of each column that was considered."""
        return [dict(reading) for reading in self.readings]

    def probe(self, n: int) -> Matrix:
        """`n` made-up rows in the matrix's layout. They are always the same, and hold no data."""
        random = np.random.default_rng(0)
        shape = (n, len(self.names))
        scaled = (self.centre != 0) | (self.spread != 1)
        rows = np.where(scaled, random.normal(size=shape), random.random(shape) < 0.5)
        if self.sparse:
            rows *= random.random(shape) < 50 / max(50, shape[1])
        return self._join([rows])

    def state(self) -> State:
        """Everything needed to rebuild it."""
        kinds = {kind: name for name, kind in _PARTS.items()}
        parts = [{"kind": kinds[type(part)], "state": part.state()} for part in self.parts]
        return {f.name: getattr(self, f.name) for f in fields(self) if f.init} | {"parts": parts}

    @classmethod
    def restore(cls, state: State, find_encoder: Callable[[str], Any]) -> FeatureMap:
        """Rebuild it from its `state`. `find_encoder` gives an encoder's class from its name."""
        parts = [
            Plugged.revive(part["state"], find_encoder)
            if part["kind"] == "plugin"
            else _PARTS[part["kind"]].restore(part["state"])
            for part in state["parts"]
        ]
        return cls(**{**state, "parts": parts})

    @cached_property
    def _outputs(self) -> list[Output]:
        return [output for part in self.parts for output in part.outputs()]

    @property
    def _windowed(self) -> bool:
        return self.steps > 1 and not self.three_dimensional

    def _remember_series(self, table: Table, order: Any, group: Any) -> None:
        if order is None:
            return
        self.day_first = windows.time_ranks(table.column(order, "order"), None)[1]
        if isinstance(order, str):
            self.order = table.resolve(order)
        else:
            self._order_values = order
        if self._windowed and group is not None:
            self.group = table.resolve(group)

    def _align(self, table: Table) -> Table:
        """Check that a table has what the model needs. Without names, positions must do."""
        steps = table.array.shape[1] if _is_cube(table) else None
        if steps != (self.steps if self.three_dimensional else None):
            wanted = f"a 3-D array of {self.steps} steps" if self.three_dimensional else "2-D data"
            raise InputError(f"The model was fitted on {wanted}, which {table.name} is not.")
        series = [name for name in (self.order, self.group) if name and self._windowed]
        needed = [*self.inputs, *series]
        if table.array is None and (not self.positional or all(map(table.find, needed))):
            choosing.check_present(table, needed)
            return table
        offered = [reading["name"] for reading in self.readings]
        names = [f"x{at}" for at in range(self.width)] if self.positional else offered
        if len(table.columns) != len(names):
            raise InputError(
                f"{table.name} has {len(table.columns):,} features, but the model is expecting "
                f"{len(names):,} features as input."
            )
        if self.positional and table.array is not None:
            return table
        pairs = zip(table.columns, names, strict=True)
        return Table(table.origin, len(table), [replace(table.column(a), name=b) for a, b in pairs])

    def _assemble(self, blocks: list[Matrix], table: Table) -> Matrix:
        matrix = self._join(blocks)
        if self.three_dimensional:
            return matrix.reshape(len(table), len(self.names))
        if not self._windowed:
            return matrix
        windows.check_size(matrix, self.steps)
        times = windows.time_ranks(table.column(self.order), self.day_first)[0]
        groups = table.codes(self.group) if self.group else np.zeros(len(table), dtype=int)
        return windows.flatten(matrix, windows.window_rows(times, groups, self.steps))

    def _join(self, blocks: list[Matrix]) -> Matrix:
        if not self.sparse:
            blocks = [b if isinstance(b, np.ndarray) else b.toarray() for b in blocks]
            whole = blocks[0] if len(blocks) == 1 else np.hstack(blocks, dtype=self.dtype)
            return np.ascontiguousarray(whole, dtype=self.dtype)

        blocks = [sparse.csr_array(block, dtype=self.dtype) for block in blocks]
        matrix = sparse.csr_array(sparse.hstack(blocks, format="csr"))
        if max(matrix.nnz, *matrix.shape) < 2**31:  # scikit-learn refuses 64-bit indices
            matrix.indices = matrix.indices.astype(np.int32, copy=False)
            matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
        return matrix


def _is_cube(table: Table) -> bool:
    return table.array is not None and table.array.ndim == 3


def _step_rows(table: Table) -> Table:
    """A 3-D array with each step as a row, so that a channel has one scale at all steps."""
    if not _is_cube(table):
        return table
    rows, steps, channels = table.array.shape
    return Table(table.origin, rows * steps, array=table.array.reshape(rows * steps, channels))
