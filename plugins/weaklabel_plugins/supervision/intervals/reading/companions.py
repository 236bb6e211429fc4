"""The columns that stand beside a result: its unit, and its laboratory's remarks."""

import re
from collections.abc import Iterator

import numpy as np

from weaklabel import Bools, Column, Table
from weaklabel.cells import fold, is_missing, limit_side, quote, units
from weaklabel_plugins.supervision.intervals.reading import flags

_UNIT_WORDS = {"unit", "units", "uom", "currency", "einheit", "unité", "unidad"}
_FILLERS = _UNIT_WORDS | {"of", "code", "measure", "measurement"}
_RATE_WORDS = {"pay", "wage", "salary", "income", "rate", "rent", "price", "cost", "per"}
_LIMIT_WORDS = {
    "nondetect",
    "detect",
    "detected",
    "detection",
    "nd",
    "bdl",
    "blq",
    "lod",
    "loq",
    "mdl",
}
_PERIODS = {"hour", "day", "week", "month", "year"}
_MOST_TEXTS = 50


def unit_column(table: Table, column: Column) -> Column | None:
    """The column that gives this one's units, going by its name and what it holds."""
    if table.array is not None or table.find(column.name) is None:
        return None
    names = table.columns
    place = names.index(table.resolve(column.name))
    for at in sorted(range(len(names)), key=lambda at: abs(at - place - 0.9)):
        words = _words(names[at])
        named = bool(words & _UNIT_WORDS)
        if at == place or (other := table.column(names[at]).worded).kind != "U":
            continue
        head = other.distinct[0] if named else other.typed[:1000].drop_null().unique().to_pylist()
        texts = [text for text in head[:_MOST_TEXTS] if not is_missing(text)]
        # Under another name it must hold nothing but units, and "month" is also a kind of contract.
        sure = all(units.is_common(text) and units.key(text) not in _PERIODS for text in texts)
        if not texts or not (sure or (named and any(map(units.is_common, texts)))):
            continue
        # "dose_unit" belongs to "dose", and a bare "unit" to the label.
        stem = words - _FILLERS
        owners = (_words(name) for name in names if name != other.name)
        shared = [len(stem & each) for each in owners if not each & _UNIT_WORDS]
        if len(stem & _words(column.name)) >= max(shared, default=0):
            return other
    return None


def are_periods(column: Column, label: Column) -> bool:
    """Whether the units are what a price is per, such as the hour and the year of a wage."""
    texts = (units.key(text).removeprefix("per ") for text in column.distinct[0][:_MOST_TEXTS])
    rate = (_words(column.name) | _words(label.name)) & _RATE_WORDS
    return bool(rate) and not _PERIODS.isdisjoint(texts)


def refuse_hidden_nondetects(table: Table, unlabelled: Bools, used: set[str]) -> None:
    """Refuse to leave rows unlabelled when another column says that they are below a limit."""
    if not unlabelled.any() or unlabelled.all():
        return
    harm = "is a non-detect, and leaving such rows out would inflate every estimate. Use --target"
    for column in _text_columns(table, used):
        # Among other categories, ND is North Dakota and U is urban.
        remarks = all(
            is_missing(t) or flags.is_qualifier(t) for t in column.distinct[0][:_MOST_TEXTS]
        )
        marked = column.matches(
            flags.is_below if remarks else lambda t: len(t) > 2 and limit_side(t) < 0
        )
        # A column that marks rows with a value about as often is about something else. Where few
        # rows have a value, a category may miss them all by chance.
        expected = marked[unlabelled].mean() * np.count_nonzero(~unlabelled)
        if expected > 4 * (np.count_nonzero(marked & ~unlabelled) + (not remarks)):
            column.refuse_any(
                marked & unlabelled,
                f"says that the empty result {harm} with --qualifier {quote(column.name)}, and "
                "name the column of detection limits with --limit.",
            )
    for name in table.columns:
        if name not in used and _words(name) & _LIMIT_WORDS:
            levels = table.codes(name)
            if not np.ptp(levels[~unlabelled]):
                table.column(name).refuse_any(
                    unlabelled & (levels != levels[~unlabelled][0]) & (levels >= 0),
                    f"suggests that the empty result {harm} with --nondetect and --limit, or "
                    "remove the rows that were never measured.",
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
