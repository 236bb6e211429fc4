"""Tells which columns of a log name the two sides, and which hold the outcome."""

import re
from typing import NamedTuple

from weaklabel import InputError, Table
from weaklabel.cells import fold, listing

#: Words that mark a column as one side's, the left one first.
_SIDES = (
    ("left", "right"), ("a", "b"), ("1", "2"), ("first", "second"), ("home", "away"),
    ("white", "black"),
)  # fmt: skip
#: Words that mark the columns of a log which is already sorted by outcome.
_ORDERED = (("winner", "loser"), ("winning", "losing"), ("chosen", "rejected"), ("better", "worse"))
#: What else the name of a side's column may say, from the likeliest to name the items.
_ITEMS = ("", "item", "model", "player", "team", "system", "id", "item id", "name")
_SCORES = {"score", "goals", "points", "pts", "runs"}
_WINS = {"wins", "win", "won", "winner", "votes", "count", "preferred", "chosen"}
_RESULTS = (
    "result", "winner", "outcome", "choice", "chosen", "preferred", "preference", "vote", "label",
)  # fmt: skip
_TIES = ("ties", "tie", "draws", "draw", "winner tie")

type Two = tuple[str, str]


class Layout(NamedTuple):
    """The roles of a log's columns. With no `result`, `scores` or `wins`, the first side won.

    Attributes
    ----------
    sides, words : the columns that name the items, and the words that mark them as sides.
    result : one column that says who won. If it is one side's `flag`, the position of that side.
    scores, wins : a column for each side.
    ties : a column that counts or marks ties.
    """

    sides: Two
    words: Two = ("", "")
    result: str | None = None
    flag: int | None = None
    scores: Two | None = None
    wins: Two | None = None
    ties: str | None = None


def first_of(given: Table, names: tuple[str, ...]) -> str | None:
    """The first of these columns that the table has."""
    return next(filter(None, map(given.find, names)), None)


def find_layout(given: Table) -> Layout:
    """The log's layout. One that cannot be told is refused."""
    if given.columns in (["x0", "x1"], ["0", "1"]) and not given.origin.in_file:
        return Layout((given.columns[0], given.columns[1]))
    ordered, ties = _twins(given, _ORDERED), first_of(given, _TIES)
    if given.find("winner") and given.find("loser"):
        if all(map(given.find, ("left", "right", "result"))):
            raise InputError(
                f"{given.name} has both winner,loser and left,right,result. Keep one of the two."
            )
        return Layout(ordered[""][0], ties=ties)
    twins = _twins(given, _SIDES)
    if items := _items(twins):
        sides, words = items
        own = {stem: columns for stem, (columns, marks) in twins.items() if marks == words}
        result = first_of(given, _RESULTS)
        if result:
            return Layout(sides, words, result)
        if wins := next((own[stem] for stem in own if _WINS & {*stem.split()}), None):
            return Layout(sides, words, wins=wins, ties=ties)
        if scores := next((own[stem] for stem in own if stem in _SCORES), None):
            return Layout(sides, words, scores=scores)
        for name in given.columns:
            for at, word in enumerate(words):
                if word in (parts := _words(name)) and _WINS.intersection(parts):
                    return Layout(sides, words, name, flag=at)
    if items := _items(ordered):
        return Layout(items[0], ties=ties)
    raise InputError(
        f"{given.name} must have the columns winner,loser or left,right,result (or be an array "
        f"of shape (n, 2)), but it has {listing(given.columns)}. Rename the columns of the two "
        "items to left and right, and the outcome to result; for two scores, use left_score and "
        "right_score, and for counts, left_wins and right_wins."
    )


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _twins(given: Table, marks: tuple[Two, ...]) -> dict[str, tuple[Two, Two]]:
    """Pairs of columns whose names differ by a mark alone, with it, by the rest of the name."""
    columns, found = {tuple(_words(name)): name for name in given.columns}, {}
    for one, other in reversed(marks):
        for words, name in columns.items():
            twin = columns.get(tuple(other if word == one else word for word in words))
            if twin and one in words:
                found[" ".join(word for word in words if word != one)] = (name, twin), (one, other)
    return found


def _items(twins: dict[str, tuple[Two, Two]]) -> tuple[Two, Two] | None:
    """The twins that name the items: by a usual word, or as the only ones that could."""
    stems = [stem for stem in twins if not (_SCORES | _WINS) & {*stem.split()}]
    usual = [stem for stem in _ITEMS if stem in stems]
    usual += [stem for stem in stems if stem.endswith((" id", " name"))]
    return twins[(usual or stems)[0]] if usual or len(stems) == 1 else None
