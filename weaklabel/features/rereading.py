"""Reading a column of new rows as training read it: in its unit, and with its decimal mark."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from weaklabel.base.errors import InputError
from weaklabel.base.text import fold, quote
from weaklabel.base.types import Floats
from weaklabel.tables import Column
from weaklabel.tables.cells import numerals, units, words
from weaklabel.tables.cells.amounts import Amounts

#: How a column was written in training, as JSON values. A plain column has no entries.
type Written = dict[str, Any]
#: Shares of a whole stay under this, and few percentages do.
_SHARE = 1.5


def how_written(read: Amounts) -> Written:
    """What prediction must know of a training column."""
    written: Written = {"unit": read.unit, "currency": read.currency, "comma": read.mark == ","}
    sample = np.abs(read.values[:: len(read.values) // 2000 + 1])
    sample = sample[(sample > 0) & (sample < np.inf)]
    # The size of the values tells 2.186 from 2186, where new rows alone cannot.
    if len(sample) and (written["comma"] or read.currency or sample.min() >= 100):
        written["sizes"] = [float(sample.min()), float(sample.max())]
    return {name: value for name, value in written.items() if value}


def code_labels(column: Column) -> Written:
    """The label of each code, for a column of text that came from labelled codes."""
    if column.twin is None:
        return {}
    texts, index = column.distinct
    codes = column.twin.values[np.unique(index, return_index=True)[1]].tolist()
    return {"labels": {f"{c:.15g}": t for c, t in zip(codes, texts, strict=True) if t and c == c}}


def labelled(column: Column, written: Written | None) -> Column:
    """The column with training's labels in place of its codes, if it has only the codes."""
    labels = (written or {}).get("labels")
    if not labels or column.twin is not None or column.kind == "b":
        return column.worded
    texts, index = column.distinct
    known = {label: label for label in labels.values()}
    cells = pa.array([known.get(t) or labels.get(t, t or None) for t in texts], pa.string())
    return Column(column.name, cells.take(index), column.origin)


def reread(column: Column, written: Written | None, size: float) -> Floats:
    """Read a column that held numbers or flags in training.

    Parameters
    ----------
    written : None for a model file that does not record it.
    size : the training values' absolute mean plus their s.d.
    """
    column = labelled(column, written) if "labels" in (written or {}) else column
    read = _with_mark(column, written or {})
    if read.stray.any():
        if column.matches(lambda text: fold(text) in words.FLAGS or words.is_missing(text)).all():
            return column.flags()
        if column.twin is not None:
            return column.twin.numbers()
        column.refuse_any(
            read.stray & ~column.matches(words.is_no_answer),
            "is not a number, as this column was in training. Correct it, or leave the cell empty.",
        )
    if codes := (written or {}).get("codes"):
        read = read._replace(values=np.where(np.isin(read.values, codes), np.nan, read.values))
    if np.isnan(read.values).all():
        return read.values
    first = int(np.argmax(~np.isnan(read.values)))
    try:
        return _in_unit(column, read, written, size)
    except (units.UnitError, _DoubtError) as error:
        raise column.refuse(first, str(error)) from None


class _DoubtError(Exception):
    """The unit is in doubt. The message continues a sentence that starts with a value."""


def _with_mark(column: Column, written: Written) -> Amounts:
    if "sizes" not in written or column.native is not None:
        return column.amounts()
    if column.kind != "U" and not column.as_typed:
        return column.amounts()
    smallest, largest = written["sizes"]

    def usual(read: Amounts) -> bool:
        sizes = np.abs(read.values[np.isfinite(read.values) & (read.values != 0)])
        return not len(sizes) or bool(smallest / 10 <= np.median(sizes) <= largest * 10)

    def under(mark: numerals.Hint) -> Amounts:
        origin = replace(column.origin, hint=mark)
        return replace(column, values=column.typed, origin=origin).amounts()

    trained: numerals.Hint = "," if written.get("comma") else "."
    mark = column.origin.hint if column.origin.hint in (".", ",") else trained
    read = column.amounts() if column.kind != "U" and mark == "." else under(mark)
    if usual(read) or not usual(other := under("," if mark == "." else ".")):
        return read
    if trained == "." and column.origin.hint == ".":
        return read  # both files use a point, so the values are just unusual
    if trained == "." and not column.origin.hint:
        raise _ambiguous(column, read.values, other.values)
    return other


def _ambiguous(column: Column, first: Floats, second: Floats) -> InputError:
    row = int(np.nanargmax(np.abs(first - second)))
    return column.refuse(
        row,
        f"could be {first[row]:g} or, like the training values, {second[row]:g}. Save it without "
        "thousands separators, or with a fourth decimal.",
    )


def _in_unit(column: Column, read: Amounts, written: Written | None, size: float) -> Floats:
    unit, currency = ((written or {}).get(name, "") for name in ("unit", "currency"))
    if currency and read.currency and not units.same(read.currency, currency):
        raise units.UnitError(read.currency, currency)
    if unit and (read.unit or read.currency):
        return units.convert(read.values, read.unit or read.currency, unit)
    largest = np.nanmax(np.abs(read.values))
    if unit == "%" and 0 < largest <= 1 and size > _SHARE and (read.values % 1 > 0).any():
        raise _DoubtError(
            "could be a share of 1 or a percentage, and training had percentages. Write it with "
            "a % sign."
        )
    if read.unit == "%" and size <= _SHARE:
        if largest > 3 * size:
            return read.values / 100  # training held 15% as 0.15
        if written is not None and largest:
            raise _DoubtError("has a % sign, which training did not have. Write it as there.")
    named = map(units.key, ["", "%", column.unit, *re.split(r"[ _()\[\]]", column.name)])
    if written is not None and units.key(read.unit) not in named:
        raise _DoubtError(
            f"is in {quote(read.unit)}, but the training values had no unit. Write it as a bare "
            "number, in the same unit as those."
        )
    return read.values
