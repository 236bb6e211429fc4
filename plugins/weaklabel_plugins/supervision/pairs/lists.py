"""Tables of ranked lists, read into row positions."""

from typing import Any, NamedTuple

import numpy as np

from weaklabel import Column, Floats, InputError, Ints, Table
from weaklabel.cells import fold, listing
from weaklabel_plugins.supervision.pairs.forms import Panel, logs_for, read_weights

COLUMNS = ("list", "item", "rank")


class Lists(NamedTuple):
    """The entries of ranked lists.

    Attributes
    ----------
    owner : each entry's list, as a code from 0.
    row, rank : its row's position, and a number that rises down the list.
    weight, judge : those of its list. A judge is a code from 0, or -1 if blank.
    """

    owner: Ints
    row: Ints
    rank: Floats
    weight: Floats
    judge: Ints


def read_lists(table: Table, rankings: Any, panel: Panel, notes: list[str]) -> Lists:
    """Read one table with the columns `list,item,rank`, or a list of such tables."""
    parts: list[Lists] = []
    for given in logs_for(table, rankings, "rankings"):
        notes += given.notes
        part = _read_one(table, given, panel)
        parts.append(part._replace(owner=part.owner + (parts[-1].owner.max() + 1 if parts else 0)))
    return Lists(*map(np.concatenate, zip(*parts, strict=True)))


def item_column(given: Table) -> Column:
    """The column that names the items. A table in another layout is refused."""
    if not all(map(given.find, COLUMNS)):
        raise InputError(
            f"{given.name} must have the columns list,item,rank, with a row for each item of each "
            f"list, but it has {listing(given.columns)}."
        )
    return given.column("item")


def _read_one(table: Table, given: Table, panel: Panel) -> Lists:
    items, names, judge = item_column(given), given.column("list"), panel.codes(given)
    codes, row, weight = names.codes(), table.locate(given, "item"), read_weights(given)
    names.refuse_any(codes < 0, "names no list. Give every row the name of its list.")
    named = np.full(codes.max() + 1, -1)  # a judge may be named on a list's first row alone
    np.maximum.at(named, codes, judge)
    judge = np.where(judge < 0, named[codes], judge)
    # Judges who rank the same set of items may each call it by the same name.
    keys = codes * (judge.max() + 2) + judge + 1
    _, first, owner = np.unique(keys, return_index=True, return_inverse=True)
    again = np.ones(len(row), bool)
    again[np.unique(owner * len(table) + row, return_index=True)[1]] = False
    items.refuse_any(again, "stands twice in its list. Give each list its own name.")
    return Lists(owner, row, _ranks(given.column("rank"), owner), weight[first][owner], judge)


def _ranks(column: Column, owner: Ints) -> Floats:
    """An item with no rank comes last, or in the middle where the last place is taken."""
    sizes, (rank, stray) = np.bincount(owner), column.try_numbers()
    best = column.matches(lambda text: fold(text) == "best")
    worst = column.matches(lambda text: fold(text) == "worst")
    column.refuse_any(
        (stray & ~best & ~worst) | np.isinf(rank),
        "is not a rank. Write a number, best or worst, or leave the cell empty.",
    )
    rank = np.select([best, worst], [1, sizes[owner]], rank)
    blank, last = np.isnan(rank), np.full(len(sizes), -np.inf)
    np.fmax.at(last, owner, rank)
    # The blanks fill the first place that is free.
    taken = np.zeros(len(rank) + 1, bool)
    starts, inside = np.cumsum(sizes) - sizes, (rank >= 1) & (rank <= sizes[owner])
    taken[(starts[owner] + rank - 1)[inside].astype(int)] = True
    free = np.flatnonzero(~taken)
    gap = free[np.searchsorted(free, starts)] - starts + 1
    return np.where(blank, np.where(last == sizes, gap, np.inf)[owner], rank)
