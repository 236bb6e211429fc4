"""Matching the ids in one table to the rows of another."""

import re

import numpy as np
import pyarrow.compute as pc

from weaklabel.base.text import did_you_mean, fold, quote
from weaklabel.base.types import Ints
from weaklabel.tables.column import Column

_WHOLE = re.compile(r"(-?)0*(\d+?)(?:[.,]0*)?")


def loose_key(text: str) -> str:
    """What survives a spreadsheet or retyping: `007`, `7` and `7.0` share a key."""
    folded = fold(text)
    return match[1] + match[2] if (match := _WHOLE.fullmatch(folded)) else folded


def check_unique(ids: Column) -> None:
    """Refuse blank and repeated ids."""
    blank = ids.typed.is_null().to_numpy(zero_copy_only=False)
    ids.refuse_any(blank, "cannot be an id. Give every row its own id.")
    index = ids.typed.dictionary_encode().indices.to_numpy()
    repeated = np.flatnonzero(index != np.arange(len(index)))
    if len(repeated):
        # Up to the first repeat, an id's index is the position of its row.
        first = ids.origin.row(index[repeated[0]])
        raise ids.refuse(repeated[0], f"is already the id of {first}. Give every row its own id.")


def match_ids(ids: Column, wanted: Column) -> Ints:
    """The position of each wanted id: as typed if possible, else by a loose key that is unique."""
    found = np.array(pc.index_in(wanted.typed, ids.typed).fill_null(-1), dtype=np.int64)
    absent = np.flatnonzero(found < 0)
    if not len(absent):
        return found
    known = ids.typed.fill_null("").to_pylist()
    by_key: dict[str, int] = {}
    for position, key in enumerate(map(loose_key, known)):
        by_key[key] = -1 if key in by_key else position
    texts, index = wanted.take(absent).distinct
    found[absent] = np.array([by_key.get(loose_key(text), -1) for text in texts])[index]
    if (unknown := found < 0).any():
        text = wanted.typed[int(unknown.argmax())].as_py() or ""
        place = f"the column {quote(ids.name)} of {ids.origin.name}"
        wanted.refuse_any(
            unknown, f"is not in {place}. {did_you_mean(text, known[:50_000], False)}".strip()
        )
    return found


def match_positions(wanted: Column, rows: int, table_name: str) -> Ints:
    """Read a column as 0-based row positions."""
    values, _ = wanted.try_numbers()
    wanted.refuse_any(
        ~((values >= 0) & (values < rows) & (values == values.round())),
        f"is not a row position in {table_name}, which run from 0 to {rows - 1}. If these are "
        "ids, name the column that holds them with --id.",
    )
    return values.astype(np.int64)
