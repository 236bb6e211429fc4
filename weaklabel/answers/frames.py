"""The frames that users get: our columns beside some of their own."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import pandas as pd

from weaklabel.tables import Column, Table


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
    """A column as it was given: numbers as numbers, and text, such as `007`, as text."""
    if column.kind == "U":
        return column.typed.to_pandas().array
    if column.as_typed and column.kind in "iu":
        plain = Column(column.name, column.values, column.origin).typed
        return column.values if plain.equals(column.typed) else column.typed.to_pandas().array
    return column.values


def unused(name: str, taken: Container[str], suffix: str) -> str:
    """The name of a user's column, with a suffix if one of ours has it."""
    while name in taken:
        name = f"{name}_{suffix}"
    return name
