"""Columns from what is already in memory: lists, NumPy, pandas, Polars and Arrow."""

from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from weaklabel.base.errors import InputError
from weaklabel.base.text import quote
from weaklabel.tables.cells.numerals import Native
from weaklabel.tables.column import Column, Origin, from_cells, text_column, trimmed


def to_column(name: str, values: Any, origin: Origin) -> Column:
    """Wrap one-dimensional values, without copying plain numbers."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubM" and not np.ma.isMaskedArray(values):
        array = np.asarray(values)
        odd_float = dtype.kind == "f" and dtype.itemsize not in (4, 8)
        return Column(name, array.astype(np.float64) if odd_float else array, origin)
    if (array := _to_arrow(values)) is None:
        return text_column(name, [from_cells([_cell(value) for value in values])], origin)
    if pa.types.is_decimal(array.type):
        return _decimals(name, array, origin)
    categorical = pa.types.is_dictionary(array.type)
    if categorical:
        array = array.cast(array.type.value_type)
    try:
        return Column(name, _storage(array), origin, categorical)
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        # Lists and the like are kept as text, so that they matter only if they are used.
        return Column(name, _as_text(array.to_pylist()), origin, categorical)


def one_dimensional(values: Any, what: str, rows: int, table_name: str) -> Any:
    """Check that an array-like has one value for each row."""
    unsized = not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0
    if unsized or isinstance(values, dict | set):
        raise InputError(
            f"{what} must be a column's name or have one value for each row, not {quote(values)}."
        )
    shape: tuple[int, ...] = getattr(values, "shape", (len(values),))
    if len(shape) == 2 and shape[1] == 1:
        return one_dimensional(np.asarray(values)[:, 0], what, rows, table_name)
    if tuple(shape) != (rows,):
        has = f"{shape[0]:,} values" if len(shape) == 1 else f"shape {tuple(shape)}"
        raise InputError(f"{what} has {has}, but {table_name} has {rows:,} rows.")
    return values


def _to_arrow(values: Any) -> Any:
    """None for values of several types."""
    if hasattr(values, "to_arrow"):
        values = values.to_arrow()
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except pa.ArrowException, TypeError, OverflowError:
            return None
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if isinstance(getattr(values.type, "value_type", values.type), pa.BaseExtensionType):
        # pandas' intervals and periods mean what they print as.
        plain = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
        return _as_text(pa.table({"x": plain}).to_pandas()["x"])
    return values


def _as_text(values: Any) -> Any:
    return trimmed(pa.array([_cell(value) for value in values], pa.string()))


def _cell(value: Any) -> str | None:
    if pd.isna(value) is True:
        return None
    return (
        Native(value) if isinstance(value, Number) and not isinstance(value, bool) else str(value)
    )


def _decimals(name: str, array: Any, origin: Origin) -> Column:
    """Floats that keep their digits too, since databases export long ids as decimals."""

    def digits() -> Any:
        plain = (d if d is None else f"{d:f}" for d in array.to_pylist())
        return pa.array(
            [t.rstrip("0").rstrip(".") if t and "." in t else t for t in plain], pa.string()
        )

    values = array.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return Column(name, values, origin, as_typed=digits, native=~np.isnan(values))


def _storage(array: Any) -> Any:
    kind = array.type
    if pa.types.is_duration(kind):
        return array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return array.cast(pa.float64()).to_numpy(zero_copy_only=False)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return array.to_numpy(zero_copy_only=False)
    # With gaps these become text, since a float cannot hold a long id.
    if (pa.types.is_integer(kind) or pa.types.is_boolean(kind)) and not array.null_count:
        return array.to_numpy(zero_copy_only=False)
    return trimmed(array.cast(pa.string()))
