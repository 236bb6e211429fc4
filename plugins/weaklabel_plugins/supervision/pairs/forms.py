"""Tables of comparisons, read into row positions."""

from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from weaklabel import Bools, Column, Floats, InputError, Ints, Table, as_table
from weaklabel.cells import fold, is_missing, is_no_answer, listing

_LEFT, _RIGHT, _TIE, _UNANSWERED, _UNKNOWN = range(5)
_RESULTS = {"left": _LEFT, "l": _LEFT, "right": _RIGHT, "r": _RIGHT}
_RESULTS |= dict.fromkeys(("tie", "tied", "draw", "equal", "same", "="), _TIE)


class Pairs(NamedTuple):
    """Comparisons between rows. The winner has the larger target, unless they tie.

    Attributes
    ----------
    winner, loser : row positions, (pairs,).
    tie : whether they were judged equal.
    weight : positive weights, 1 by default.
    judge : a code from 0 for each judge (-1 if blank), or None without such a column.
    notes : what was skipped.
    """

    winner: Ints
    loser: Ints
    tie: Bools
    weight: Floats
    judge: Ints | None
    notes: list[str]


def read_pairs(table: Table, pairs: Any) -> Pairs:
    """Read comparisons between the rows of `table`.

    Parameters
    ----------
    pairs : a file or a frame with the columns `winner,loser` or `left,right,result`, and perhaps
        `weight` and `judge`; or an (n, 2) array of (winner, loser). Rows are named by id if the
        table has ids, and otherwise by 0-based position. A list of such tables is read as one.
    """
    several = isinstance(pairs, list | tuple) and len(pairs) and all(map(_is_table, pairs))
    judges: dict[str, int] = {}
    parts = [_read_one(table, each, judges) for each in (pairs if several else [pairs])]
    winner, loser, tie, weight, judge = map(
        np.concatenate, zip(*(p[:5] for p in parts), strict=True)
    )
    notes = [note for part in parts for note in part.notes]
    return Pairs(winner, loser, tie, weight, judge if judges else None, notes)


def _is_table(item: Any) -> bool:
    """Whether an item of a list is a whole table, rather than one (winner, loser)."""
    named = isinstance(item, str | PathLike)
    return named or hasattr(item, "columns") or getattr(item, "ndim", 0) == 2


def _read_one(table: Table, pairs: Any, judges: dict[str, int]) -> Pairs:
    """Read one table. `judges` gathers a code for each judge's name, across tables."""
    given = as_table(pairs, "the pairs")
    notes = list(given.notes)
    first, second, results = _layout(given)
    result = _results(given.column(results)) if results else np.full(len(given), _LEFT)
    answered = result != _UNANSWERED
    if not answered.all():
        notes.append(_skipped(given, ~answered, "with no result"))
        given, result = given.take(np.flatnonzero(answered)), result[answered]
    left, right = table.locate(given, first), table.locate(given, second)
    weight = _weights(given.column("weight")) if given.find("weight") else np.ones(len(given))
    if (same := left == right).any():
        notes.append(_skipped(given, same, "of a row with itself"))
    keep = ~same & (weight > 0)
    if not keep.any():
        raise InputError(
            f"{given.name} has no comparison to use: each needs two different rows, a result "
            "(left, right or tie) and a weight above 0."
        )
    swap = result == _RIGHT
    winner, loser = np.where(swap, right, left)[keep], np.where(swap, left, right)[keep]
    judge = np.full(len(given), -1)
    if given.find("judge"):
        judge = given.column("judge").codes(judges)
    return Pairs(winner, loser, (result == _TIE)[keep], weight[keep], judge[keep], notes)


def _layout(given: Table) -> tuple[str, str, str | None]:
    """The columns that name the two rows, and the one that holds the result."""
    ordered = given.find("winner") and given.find("loser")
    if given.find("left") and given.find("right") and given.find("result"):
        if ordered:
            raise InputError(
                f"{given.name} has both winner,loser and left,right,result. Keep one of the two."
            )
        return "left", "right", "result"
    if ordered:
        return "winner", "loser", None
    if given.columns in (["x0", "x1"], ["0", "1"]) and not given.origin.in_file:
        return given.columns[0], given.columns[1], None
    raise InputError(
        f"{given.name} must have the columns winner,loser or left,right,result (or be an array "
        f"of shape (n, 2)), but it has {listing(given.columns)}."
    )


def _results(column: Column) -> Ints:
    texts, index = column.distinct
    codes = [
        _UNANSWERED
        if is_missing(text) or is_no_answer(text)
        else _RESULTS.get(fold(text).rstrip("."), _UNKNOWN)
        for text in texts
    ]
    result = np.array(codes, dtype=np.int8)[index]
    column.refuse_any(
        result == _UNKNOWN, "is not a result. Write left, right or tie, or leave the cell empty."
    )
    return result


def _weights(column: Column) -> Floats:
    weight = column.numbers()
    column.refuse_any(
        (weight < 0) | np.isinf(weight),
        "is not a weight. Use a finite number, 0 or more; to reverse a pair, swap its rows.",
    )
    return np.where(np.isnan(weight), 1.0, weight)


def _skipped(given: Table, rows: Bools, why: str) -> str:
    count, first = np.count_nonzero(rows), given.where(int(rows.argmax()))
    if count == 1:
        return f"Skipped 1 pair {why}, at {first}."
    return f"Skipped {count:,} pairs {why}, the first at {first}."
