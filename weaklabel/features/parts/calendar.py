"""Dates: a trend, and the cycles that the training rows cover."""

from typing import Any

import numpy as np

from weaklabel.base.types import Floats, Matrix
from weaklabel.features.parts.base import Output, Part
from weaklabel.tables import Column, Table

_DAY = 86_400.0
_CYCLES = {"time of day": 1.0, "day of week": 7.0, "time of year": 365.2425}


class Dates(Part):
    """Days since 1970, then a sine and a cosine for each cycle, a weekend flag and a gap flag."""

    def __init__(self, column: Column) -> None:
        self.name = column.name
        seconds, self.day_first = column.dates()
        days = seconds[~np.isnan(seconds)] / _DAY
        self.gaps = len(seconds) - len(days)
        self.varies = bool(len(days) and np.ptp(days) > 0)
        self.centre = float(days.mean()) if self.varies else 0.0
        self.spread = float(days.std()) if self.varies else 1.0
        self._middle = float(days.min() + days.max()) / 2 if self.varies else 0.0
        self.cycles = [name for name in _CYCLES if self.varies and _covers(days, _CYCLES[name])]
        self.weekend = "day of week" in self.cycles and 0 < float(_weekend(days).mean()) < 1

    def written(self) -> dict[str, float]:
        """The middle of the training days. A year of two digits is the one nearest to that."""
        return {"middle": self._middle}

    def outputs(self) -> list[Output]:
        parts = [f"{cycle} ({wave})" for cycle in self.cycles for wave in ("sine", "cosine")]
        parts += ["is a weekend"] * self.weekend + ["is missing"] * bool(self.gaps)
        trend = Output(f"{self.name} (days)", self.name, self.centre, self.spread)
        return [trend, *(Output(f"{self.name} {part}", self.name) for part in parts)]

    def transform(self, table: Table, dtype: Any) -> Matrix:
        middle = (self._written or {}).get(self.name, {}).get("middle", self.centre)
        last_year = int(1970 + middle / _CYCLES["time of year"] + 50) if self.varies else None
        days = table.column(self.name).dates(self.day_first, last_year)[0] / _DAY
        columns: list[Any] = [(days - self.centre) / self.spread]
        for cycle in self.cycles:
            angle = 2 * np.pi * (days / _CYCLES[cycle] % 1)
            columns += [np.sin(angle), np.cos(angle)]
        columns += [_weekend(days)] * self.weekend + [np.isnan(days)] * bool(self.gaps)
        return np.nan_to_num(np.column_stack(columns)).astype(dtype)


def _covers(days: Floats, period: float) -> bool:
    """Whether the dates go round a cycle, rather than stay at one point or in one part of it."""
    # A cycle that was not seen whole would only repeat the trend, and extrapolate badly.
    if np.ptp(days) < 1.5 * period or np.diff(np.unique(days)).min() >= period:
        return False
    return bool(abs(np.exp(2j * np.pi * days / period).mean()) < 0.95)


def _weekend(days: Floats) -> Any:
    return (days + 3) % 7 >= 5  # 1970 began on a Thursday
