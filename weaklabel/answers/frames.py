"""The frames that users get: our columns beside some of their own."""

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weaklabel.base.errors import InputError
from weaklabel.tables import Column, Table
from weaklabel.tables.cells.words import is_missing

_PLAIN_NUMBER = r"^-?((0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]\d+)?|[Ii]nf)$"


def with_ids(
    table: Table, columns: Mapping[str, Any], keep: Iterable[str] = (), notes: Iterable[str] = ()
) -> pd.DataFrame:
    """These columns, after the table's ids and the columns to `keep`, under the table's index."""
    own = {}
    if table.ids is not None:
        own[unused(table.id_name or "id", columns, "id")] = table.ids
    for name in keep:
        if name != table.id_name:
            own[unused(name, {*columns, *own}, "input")] = cells(table.column(name))
    frame = pd.DataFrame({**own, **columns}, index=table.index)
    frame.attrs["notes"] = list(dict.fromkeys(notes))
    return frame


def cells(column: Column) -> Any:
    """A column as it was given. From a file, plain numbers are numbers, and `007` stays text."""
    if not column.origin.in_file:
        return column.typed.to_pandas().array if column.kind == "U" else column.values
    if column.kind in "bM" or (column.kind != "U" and not column.as_typed):
        return column.values
    text = column.typed
    others = text.filter(pc.invert(pc.match_substring_regex(text, _PLAIN_NUMBER))).unique()
    with suppress(InputError):  # an ambiguous number stays as it was typed
        if len(others) < 10 and all(map(is_missing, others.to_pylist())):
            numbers = column.numbers()
            whole = (np.abs(numbers) < 1e15) & (numbers == numbers.round())
            return numbers.astype(np.int64) if whole.all() else numbers
    return text.to_pandas().array


def unused(name: str, taken: Container[str], suffix: str) -> str:
    """The name of a user's column, with a suffix if one of ours has it."""
    while name in taken:
        name = f"{name}_{suffix}"
    return name
