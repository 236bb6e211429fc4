"""A column's numbers, read together: with one decimal mark, and in one unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weaklabel.base.types import Bools, Floats
from weaklabel.tables.cells import numerals, units


class Amounts(NamedTuple):
    """Numbers, NaN where there is none, and how they were written.

    Attributes
    ----------
    stray : which cells hold something else, or a number that is unlike the rest.
    unit, currency : what the numbers are in, or "".
    mark : the decimal mark of their text.
    """

    values: Floats
    stray: Bools
    unit: str = ""
    currency: str = ""
    mark: str = "."


def read_amounts(texts: Sequence[str], counts: Sequence[int], hint: numerals.Hint) -> Amounts:
    """Read distinct texts, each held by so many rows, into the unit that most rows are in."""
    split = [numerals.split(text) for text in texts]
    mark = numerals.decimal_mark(split, hint)
    found = [(at, numeral) for at, numeral in enumerate(split) if numeral]
    # A spreadsheet's format may show the unit on some of a column's numbers and not on others.
    unit = units.commonest((n.unit, counts[at]) for at, n in found if n.unit or not n.native)
    currency = units.commonest((n.currency, counts[at]) for at, n in found if n.currency)
    values = np.full(len(texts), np.nan)
    others: dict[str, list[int]] = {}
    for at, numeral in found:
        bare = numeral.native and not numeral.unit and unit != "%"
        if not (digits := numerals.plain(numeral, mark)):
            continue
        if numeral.currency and not units.same(numeral.currency, currency):
            continue
        if bare or bool(numeral.unit) == bool(unit):
            values[at] = numeral.sign * float(digits)
        if numeral.unit and unit and numeral.unit != unit:
            others.setdefault(numeral.unit, []).append(at)
    for other, rows in others.items():
        try:
            values[rows] = units.convert(values[rows], other, unit)
        except units.UnitError:
            values[rows] = np.nan
    return Amounts(values, np.isnan(values), unit, currency, mark)
