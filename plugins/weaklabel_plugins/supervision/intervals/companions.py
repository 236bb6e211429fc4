"""The columns that stand beside a result: its unit, and its laboratory's remarks."""

import re
from collections.abc import Iterator

import numpy as np

from weaklabel import Bools, Column, Table
from weaklabel.cells import fold, is_missing, limit_side, quote, units

_UNIT_WORDS = {"unit", "units", "uom", "currency", "einheit", "unité", "unidad"}
_FILLERS = _UNIT_WORDS | {"of", "code", "measure", "measurement"}
_RATE_WORDS = {"pay", "wage", "salary", "income", "rate", "rent", "price", "cost", "per"}
_MOST_TEXTS = 50


def unit_column(table: Table, column: Column) -> Column | None:
    """The column that gives this one's units, going by its name, its place and what it holds."""
    if table.array is not None or table.find(column.name) is None:
        return None
    names = table.columns
    place = names.index(table.resolve(column.name))
    for at in sorted(range(len(names)), key=lambda at: abs(at - place - 0.9)):
        words = _words(names[at])
        named = bool(words & _UNIT_WORDS)
        if at == place or not (named or at == place + 1):
            continue
        if (other := table.column(names[at]).worded).kind != "U":
            continue
        texts = [text for text in other.distinct[0][:_MOST_TEXTS] if not is_missing(text)]
        common = list(map(units.is_common, texts))
        if not any(common) or not (named or all(common)):
            continue
        # "dose_unit" belongs to "dose", and a bare "unit" to the label.
        stem = words - _FILLERS
        shared = [len(stem & _words(name)) for name in names if not _words(name) & _UNIT_WORDS]
        if len(stem & _words(column.name)) >= max(shared, default=0):
            return other
    return None


def are_periods(column: Column, label: Column) -> bool:
    """Whether the units are what a price is per, such as the hour and the year of a wage."""
    texts = (units.key(text).removeprefix("per ") for text in column.distinct[0][:_MOST_TEXTS])
    rate = (_words(column.name) | _words(label.name)) & _RATE_WORDS
    return bool(rate) and any(text in ("hour", "day", "week", "month", "year") for text in texts)


def refuse_hidden_nondetects(table: Table, unlabelled: Bools, used: set[str]) -> None:
    """Refuse to leave rows unlabelled when another column says that they are below a limit."""
    if not unlabelled.any():
        return
    for column in _text_columns(table, used):
        marked = column.matches(lambda text: bool(limit_side(text)) or text in ("U", "UJ"))
        # Elsewhere too, ND is North Dakota, or is about another analyte.
        if np.count_nonzero(marked & unlabelled) > 4 * np.count_nonzero(marked & ~unlabelled) and (
            2 * np.count_nonzero(marked & unlabelled) > np.count_nonzero(unlabelled)
        ):
            column.refuse_any(
                marked & unlabelled,
                "says that the empty result is a non-detect, and leaving such rows out would "
                f"inflate every estimate. Use --target with --qualifier {quote(column.name)}, and "
                "name the column of detection limits with --limit.",
            )


def note_unused_signs(table: Table, used: set[str], notes: list[str]) -> None:
    """Point out a column of `<` and `=` when every value was taken as exact."""
    for column in _text_columns(table, used):
        signs = {text.strip("'\"") for text in column.distinct[0]}
        if signs & {"<", ">"} and signs <= {"<", ">", "<=", ">=", "=", "~", ""}:
            notes.append(
                f"Every value was taken as exact. If the signs in {quote(column.name)} belong to "
                "them, give it as --qualifier."
            )


def _text_columns(table: Table, used: set[str]) -> Iterator[Column]:
    """The other columns that hold a few texts, such as remarks."""
    for name in table.columns if table.array is None else ():
        column = table.column(name)
        if name not in used and column.kind == "U":
            head = column.typed[:1000].unique().drop_null().to_pylist()
            if len(head) <= _MOST_TEXTS and not any(text[0].isdigit() for text in head):
                yield column


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))
