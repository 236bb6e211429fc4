"""From whatever the user passed to a `Table`."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy from scipy import sparse

from weaklabel.base.errors import InputError
from weaklabel.tables import memory
from weaklabel.tables.column import Origin
from weaklabel.tables.files.formats import read_file
from weaklabel.tables.table import Table, header_names


def as_table(data: Any, name: str = "the data", *, encoding: str | None = None) -> Table:
    """Read a file, or wrap data that is in memory.

    Parameters
    ----------
    data : a path (CSV, TSV or JSON Lines, plain or gzipped; Parquet; Excel), a `Table`, a pandas,
        Polars or Arrow frame, a dict of columns or of one record's values, a list of records,
        a 2-D or 3-D array or a SciPy sparse matrix.
    name : what messages call the data, unless it is a file.
    encoding : the code page of a text file, such as "cp1251".
    """
    _check_encoding(encoding)
    if isinstance(data, Table):
        table = copy.copy(data)  # so that declaring ids leaves the caller's table alone
        table.encoding = encoding or table.encoding
        return table
    if isinstance(data, str | os.PathLike):
        table = read_file(Path(data).expanduser(), encoding)
    else:
        table = _wrap(data, Origin(name))
    if not len(table):
        raise InputError(f"{table.name} has no rows.")
    table.encoding = encoding
    return table


def _check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError, TypeError:
        raise InputError(
            f"--encoding {encoding} is not a known code page. Use a name such as utf-8, cp1251, "
            "mac-roman or shift-jis."
        ) from None


def _wrap(data: Any, origin: Origin) -> Table:
    if isinstance(data, pa.Table):
        return _from_columns(data.column_names, data.columns, len(data), origin)
    if hasattr(data, "get_columns"):
        return _from_columns(data.columns, data.get_columns(), len(data), origin)
    if hasattr(data, "columns") and hasattr(data, "iloc"):
        table = _from_columns(data.columns, [v for _, v in data.items()], len(data), origin)
        table.index = data.index
        return table
    if hasattr(data, "tocsr"):
        return Table(origin, data.shape[0], array=sparse.csr_array(data))
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        data = {key: [row.get(key) for row in data] for key in keys}
    if isinstance(data, Mapping):
        if data and all(isinstance(v, str) or not hasattr(v, "__len__") for v in data.values()):
            data = {key: [value] for key, value in data.items()}  # one record
        rows = np.size(next(iter(data.values()), ()))
        columns = [memory.one_dimensional(v, str(k), rows, origin.name) for k, v in data.items()]
        return _from_columns(data, columns, rows, origin)
    return _from_array(data, origin)


def _from_columns(header: Any, columns: Any, rows: int, origin: Origin) -> Table:
    named = zip(header_names(header, origin.name), columns, strict=True)
    return Table(origin, rows, [memory.to_column(name, values, origin) for name, values in named])


def _from_array(data: Any, origin: Origin) -> Table:
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(data.mask, np.nan, data.data)
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError(f"The rows of {origin.name} differ in length.") from None
    if array.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {origin.name} must hold real numbers.")
    if array.ndim in (2, 3) and array.dtype.kind in "fiub":
        return Table(origin, len(array), array=array)
    if array.ndim == 2:
        names = [f"x{index}" for index in range(array.shape[1])]
        return _from_columns(names, array.T, len(array), origin)
    advice = " Reshape your data: a single feature is x.reshape(-1, 1)." if array.ndim == 1 else ""
    raise InputError(
        f"{origin.name} must be a file, a frame, a 2-D array or a 3-D array of numbers, but it "
        f"is a {type(data).__name__} of shape {array.shape}.{advice}"
    )
