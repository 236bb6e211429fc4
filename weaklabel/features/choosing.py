"""Which columns the options make features of."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from weaklabel.base.errors import InputError
from weaklabel.base.text import listing, quote
from weaklabel.registry.records import EncoderRecord
from weaklabel.tables import Table


class Request(NamedTuple):
    """An encoder that was asked for, and its options."""

    record: EncoderRecord
    options: dict[str, Any]


def column_names(table: Table, names: Any) -> list[str]:
    """Resolve a list of names, or text with commas between them."""
    if names is None:
        return []
    if isinstance(names, str):
        whole = table.find(names)  # a name may itself hold a comma
        names = [whole] if whole else [name for name in names.split(",") if name.strip()]
    if not isinstance(names, Iterable):
        names = [names]
    if table.array is not None:
        names = [name if isinstance(name, str) else f"x{name}" for name in names]
    return list(dict.fromkeys(table.resolve(name) for name in names))


def encoder_requests(
    table: Table, encoders: Iterable[tuple[EncoderRecord, dict[str, Any]]]
) -> list[tuple[str, Request]]:
    """Each column that an encoder was asked to read."""
    requests = []
    for record, given in encoders:
        first = record.keywords[0].name
        options = {key: value for key, value in given.items() if key != first and value is not None}
        names = column_names(table, given.get(first))
        if options and not names:
            option, needed = (key.replace("_", "-") for key in (next(iter(options)), first))
            raise InputError(f"--{option} needs --{needed}, the column to use it on.")
        requests += [(name, Request(record, options)) for name in names]
    return requests


def plain_columns(
    table: Table, features: Any, drop: Any, exclude: Iterable[Any], encoded: Sequence[str]
) -> list[str]:
    """The columns to read without an encoder."""
    dropped = column_names(table, drop)
    asked = column_names(table, features)
    if both := [name for name in dropped if name in encoded]:
        raise InputError(f"{listing(both)} cannot be both encoded and dropped.")
    if features is not None:
        return [name for name in asked if name not in dropped and name not in encoded]
    named = {table.find(name) for name in exclude if isinstance(name, str | int)}
    named.update(dropped, encoded)
    return [name for name in table.columns if name not in named]


def check_present(table: Table, needed: Sequence[str]) -> None:
    """Refuse a table that lacks columns which the model uses, naming all of them."""
    absent = [name for name in needed if table.find(name) is None]
    if len(absent) == 1:
        try:
            table.resolve(absent[0])
        except InputError as error:
            raise InputError(f"The model needs {quote(absent[0])}, but {error}") from None
    if absent:
        raise InputError(f"{table.name} lacks columns that the model needs: {listing(absent)}.")
