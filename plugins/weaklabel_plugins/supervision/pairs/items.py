"""The table of a fit that was given none: the items that the judgements name."""

from typing import Any

import numpy as np

from weaklabel import Column, Table, as_table
from weaklabel.cells import fold
from weaklabel_plugins.supervision.pairs.forms import OPENED, logs
from weaklabel_plugins.supervision.pairs.layouts import find_layout
from weaklabel_plugins.supervision.pairs.lists import item_column


def named_items(**keywords: Any) -> Table:
    """A table with the id column `item`, from the keywords `pairs` and `rankings`."""
    encoding = keywords.get("encoding")
    opened = {
        name: logs(keywords[name], name, encoding)
        for name in ("pairs", "rankings")
        if keywords.get(name) is not None
    }
    sides = [[*map(log.column, find_layout(log).sides)] for log in opened.get("pairs", ())]
    columns = [*(c for both in sides for c in both), *map(item_column, opened.get("rankings", ()))]
    if all(column.kind in "iu" and not column.as_typed for column in columns):
        ids: Any = np.unique(np.concatenate([column.values for column in columns]))
    else:
        texts = list(dict.fromkeys(t for column in columns for t in column.distinct[0] if t))
        spellings = {fold(text): text for text in reversed(texts)}
        if len(spellings) < len(texts) and not any(_rivals(*both) for both in sides):
            texts = [text for text in texts if spellings[fold(text)] == text]
        ids = np.array(texts, dtype=object)
    table = as_table({"item": ids}, columns[0].origin.name, encoding=encoding)
    table.identify("item")
    OPENED[table.column("item")] = opened
    return table


def _rivals(left: Column, right: Column) -> bool:
    """Whether names that differ only in case or spacing were compared, and so are two items."""
    seen: dict[str, int] = {}
    alike = np.flatnonzero(left.codes(seen) == right.codes(seen))
    return bool(left.typed.take(alike).to_pylist() != right.typed.take(alike).to_pylist())
