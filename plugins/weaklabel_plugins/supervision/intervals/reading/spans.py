"""The bounds that one column or pair of columns gives, and their limits and units."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from weaklabel import Bools, Column, Floats, InputError, Ints, Table
from weaklabel.cells import is_missing, listing, numerals, quote, units
from weaklabel_plugins.supervision.intervals.reading import companions


@dataclass
class Spans:
    """Each row's bounds while they are being read.

    Attributes
    ----------
    column : where the values are, for messages.
    strict : (2, rows), whether the lower and the upper bound are themselves excluded.
    pending : the side of a row that says `ND` or the like and still needs its limit; else 0.
    unit : the unit that the cells name, if any do; `has_unit` says which.
    """

    column: Column
    lower: Floats
    upper: Floats
    unit: str = ""
    has_unit: Bools | bool = True
    strict: Bools = field(init=False)
    pending: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.strict = np.zeros((2, len(self.lower)), dtype=bool)
        self.pending = np.zeros(len(self.lower))

    @property
    def labelled(self) -> Bools:
        """Which rows have a bound."""
        return np.isfinite(self.lower) | np.isfinite(self.upper)

    def censor(self, side: Floats, values: Floats) -> None:
        """Put the rows that have a side below or above these values; at ±2, strictly so."""
        below, above = side < 0, side > 0
        self.lower = np.where(below, -np.inf, np.where(above, values, self.lower))
        self.upper = np.where(above, np.inf, np.where(below, values, self.upper))
        self.strict = np.where(below | above, [side == 2, side == -2], self.strict)


class RowUnits:
    """Each row's unit, gathered from the cells and from the columns beside them."""

    def __init__(self, table: Table, given: Any) -> None:
        self._table = table
        self._given = None if given is None else table.column(given, "unit").worded
        self._names = [""]
        self._codes: Ints = np.zeros(len(table), dtype=np.int64)
        self._beside: Column | None = None

    def add(self, column: Column, rows: Bools, unit: str, has_unit: Any, *, limit: bool) -> None:
        """Set the units of the rows that take their numbers from this column."""
        own = None if self._given and not limit else companions.unit_column(self._table, column)
        for source in filter(None, (self._given, own)):
            texts, index = source.distinct
            filled = rows & ~source.matches(is_missing)
            self._codes[filled] = len(self._names) + index[filled]
            self._names += texts
            self._beside = self._beside or source
        if unit and units.is_currency(unit) and self._beside is not None:
            has_unit = has_unit & (self._codes == 0)  # a bare $ says less than USD or CAD
        if unit:
            self._codes[rows & has_unit] = len(self._names)
            self._names.append(unit)

    def convert(self, spans: Spans, notes: list[str]) -> None:
        """Bring the bounds into the table's unit for labels, or else into the commonest."""
        codes = np.where(spans.labelled, self._codes, -1)
        counts = np.bincount(codes[codes >= 0], minlength=1)
        used = [int(code) for code in np.flatnonzero(counts) if code]
        if not used:
            return
        common = units.commonest((self._names[code], counts[code]) for code in used)
        others = [self._names[code] for code in used if not units.same(self._names[code], common)]
        place = self._beside or spans.column
        if others:
            self._check_mixed(spans, list(dict.fromkeys([common, *others])))
            place.refuse_any(codes == 0, "gives no unit, and the other rows mix several. Add it.")
        spans.unit = self._table.label_unit = self._table.label_unit or common
        codes[codes == 0] = next(code for code in used if self._names[code] == common)
        for code in used:
            rows = codes == code
            try:
                for side in (spans.lower, spans.upper):
                    side[rows] = units.convert(side[rows], self._names[code], spans.unit)
            except units.UnitError as error:
                raise spans.column.refuse(int(rows.argmax()), str(error)) from None
        if others or not units.same(common, spans.unit):
            notes.append(f"The labels were converted to {quote(spans.unit)}, as are predictions.")

    def _check_mixed(self, spans: Spans, found: list[str]) -> None:
        if self._beside is None:
            return
        label, name = quote(spans.column.name), quote(self._beside.name)
        mixed = f"{label} of {self._table.name} mixes units: {name} has {listing(found, 5)}."
        if companions.are_periods(self._beside, spans.column):
            raise InputError(f"{mixed} Bring every row to the same period.")
        if self._given is None:
            raise InputError(
                f"{mixed} Convert them with --unit {name}. If these are another column's units, "
                "put that column's name in the header."
            )


def fill_limits(spans: Spans, table: Table, limit: Any, row_units: RowUnits) -> None:
    """Give the rows that say `ND` or the like their limit. None may be left without one."""
    waiting = spans.pending != 0
    if limit is None:
        spans.column.refuse_any(
            waiting,
            "is beyond a limit that it does not give, and leaving such rows out would bias every "
            "estimate. Name the column of detection limits with --limit, or write it like <0.5.",
        )
        return
    column = limit_column(table, limit)
    read = column.amounts()
    column.refuse_any(
        waiting & ~np.isfinite(read.values),
        f"is not a limit, which this row needs since {quote(spans.column.name)} gives no number.",
    )
    spans.censor(spans.pending, read.values)
    row_units.add(column, waiting, read.unit, True, limit=True)


def limit_column(table: Table, limit: Any) -> Column:
    """The column of limits. A number stands for the same limit in every row."""
    if np.ndim(limit) == 0 and table.find(limit) is None and numerals.split(str(limit)):
        limit = [limit] * len(table)
    return table.column(limit, "limit")
