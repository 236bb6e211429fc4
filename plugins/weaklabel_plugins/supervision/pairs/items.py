"""The table of a fit that was given none: the items that the judgements name."""

from typing import Any

import numpy as np

from weaklabel import Column, Table, as_table
from weaklabel.cells import fold
from weaklabel_plugins.supervision.pairs.forms import logs
from weaklabel_plugins.supervision.pairs.layouts import find_layout
from weaklabel_plugins.supervision.pairs.lists import item_column


def named_items(**keywords: Any) -> Table:
    """A table with the id column `item`, from the keywords `pairs` and `rankings`."""
    encoding, columns, rivals = keywords.get("encoding"), [], False
    for log in logs(keywords["pairs"], "the pairs", encoding) if "pairs" in keywords else ():
        columns += [log.column(name) for name in find_layout(log).sides]
        rivals = rivals or _rivals(*columns[-2:])
    if "rankings" in keywords:
        columns += map(item_column, logs(keywords["rankings"], "the rankings", encoding))
    if all(column.kind in "iu" and not column.as_typed for column in columns):
        ids: Any = np.unique(np.concatenate([column.values for column in columns]))
    else:
        spellings: dict[str, str] = {}
        for text in (text for column in columns for text in column.distinct[0] if text):
            spellings.setdefault(text if rivals else fold(text), text)
        ids = np.array(list(spellings.values()), dtype=object)
    table = as_table({"item": ids}, columns[0].origin.name, encoding=encoding)
    table.identify("item")
    return table


def _rivals(left: Column, right: Column) -> bool:
    """Whether names that differ only in case or spacing were compared, and so are two items."""
    seen: dict[str, int] = {}
    alike = np.flatnonzero(left.codes(seen) == right.codes(seen))
    return bool(left.typed.take(alike).to_pylist() != right.typed.take(alike).to_pylist())
