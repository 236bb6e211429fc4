"""Fitting the parts of a feature map, and keeping a record of each choice."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from weaklabel.base.text import listing
from weaklabel.base.types import Floats, Matrix
from weaklabel.features import kinds
from weaklabel.features.choosing import Request
from weaklabel.features.kinds import LEFT_OUT, Reading
from weaklabel.features.parts import numeric
from weaklabel.features.parts.base import Part
from weaklabel.features.parts.plugged import Plugged
from weaklabel.tables import Table


class Fitting:
    """The parts for a table, and what was computed on the way that encoding it can reuse.

    `time` and `series` name the columns of a time series' order and groups, if there are such.
    """

    def __init__(
        self, table: Table, names: list[str], asked_for: bool, time: str | None, series: str | None
    ) -> None:
        self.parts: list[Part] = []
        self.readings: dict[str, Reading] = {}
        self._table = table
        self._encoded: dict[Part, Matrix] = {}
        if table.array is None:
            self._add_columns(names, asked_for, time, series)
        elif isinstance(table.array, np.ndarray):
            self.readings = dict.fromkeys(names, Reading("number"))
            self._add_numbers(numeric.select(table, names), names)
        else:
            self.readings = dict.fromkeys(names, Reading("number", detail="sparse"))
            self.parts.append(numeric.SparseNumbers(table, names))

    def add_encoder(self, name: str, request: Request) -> None:
        """Fit an encoder plugin to a column."""
        column = self._table.column(name)
        part = Plugged(name, request.record.name, request.record.load()(**request.options))
        self._encoded[part] = part.fit(column)
        self.parts.append(part)
        detail = f"{part.width:,} features"
        self.readings[name] = Reading(part.plugin, int(np.sum(column.codes() < 0)), detail)

    def blocks(self, dtype: Any) -> list[Matrix]:
        """Each part's columns for the training rows."""
        blocks = []
        for part in self.parts:
            if isinstance(part, numeric.Numbers):
                blocks.append(part.scale_training(self._raw, dtype))
            elif part in self._encoded:
                blocks.append(self._encoded[part])
            else:
                blocks.append(part.transform(self._table, dtype))
        return blocks

    def notes(self) -> list[str]:
        """What the user should know, with one note for all the columns left out for a reason."""
        left_out = defaultdict(list)
        for name, reading in self.readings.items():
            if reading.kind == LEFT_OUT:
                left_out[reading.detail].append(name)
        notes = [reading.note for reading in self.readings.values() if reading.note]
        for why, names in left_out.items():
            why = why if len(names) == 1 else why.replace("it ", "each ", 1)
            notes.append(f"Left out {listing(names)}: {why}.")
        return notes

    def _add_columns(
        self, names: Sequence[str], asked_for: bool, time: str | None, series: str | None
    ) -> None:
        values = {}
        for name in names:
            read = kinds.read_levels if name == series else kinds.read_column
            reading = read(self._table.column(name), asked_for=asked_for or name in (time, series))
            self.readings[name] = reading._replace(values=None)
            if reading.values is not None:
                values[name] = reading.values
        self._add_numbers(numeric.stack(list(values.values()), len(self._table)), list(values))
        self.parts += [reading.part for reading in self.readings.values() if reading.part]

    def _add_numbers(self, raw: Floats, names: list[str]) -> None:
        flags = {name for name in names if self.readings[name].kind == "flag"}
        part = numeric.Numbers(raw, names, flags)
        self._raw = raw
        self.parts.append(part)
        means = dict(zip(part.names, part.mean.tolist(), strict=True))
        for name in names:
            reading = self.readings[name]._replace(missing=part.gaps(name))
            if name in means:
                self.readings[name] = reading._replace(detail=f"mean {means[name]:.6g}")
            else:
                why = "it is empty" if reading.missing else kinds.CONSTANT
                self.readings[name] = reading._replace(kind=LEFT_OUT, detail=why)
