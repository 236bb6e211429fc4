"""Numbers and flags: centred, scaled and with their gaps filled, all in one block."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
lazy from scipy import sparse

from weaklabel.base.types import Bools, Floats, Matrix
from weaklabel.features.parts.base import Output, Part
from weaklabel.features.rereading import reread
from weaklabel.tables import Table

#: No scaled value is larger, so that its square fits a float32.
_LARGEST = 1e15


class Numbers(Part):
    """The numeric columns that vary, then an indicator for each that had gaps.

    Parameters
    ----------
    raw : the values, (rows, len(names)).
    flags : the names that hold 0 and 1, which are not scaled.
    """

    def __init__(self, raw: Floats, names: list[str], flags: Collection[str] = ()) -> None:
        stats = _statistics(raw)
        used = (stats[1] > 0) | ((stats[4] > 0) & (stats[4] < len(raw)))
        self._gaps = dict(zip(names, stats[4].astype(int).tolist(), strict=True))
        self._used = used
        self.names = [name for name, keep in zip(names, used, strict=True) if keep]
        self.mean, deviation, self.least, self.most, gaps = stats[:, used]
        is_flag = np.array([name in flags for name in self.names], dtype=bool)
        self.centre = np.where(is_flag, 0.0, self.mean)
        self.spread = np.where(is_flag | (deviation == 0), 1.0, deviation)
        self.varying, self.gappy = np.flatnonzero(deviation > 0), np.flatnonzero(gaps > 0)

    def gaps(self, name: str) -> int:
        """How many training values of a column were blank or infinite."""
        return int(self._gaps[name])

    def outputs(self) -> list[Output]:
        names, centre, spread = self.names, self.centre.tolist(), self.spread.tolist()
        values = [Output(names[at], names[at], centre[at], spread[at]) for at in self.varying]
        return values + [Output(f"{names[at]} is missing", names[at]) for at in self.gappy]

    def transform(self, table: Table, dtype: Any) -> Matrix:
        return self.scale(self._read(table, self.names), dtype)

    def unknown(self, table: Table) -> dict[str, Bools]:
        whole = [name for at, name in enumerate(self.names) if at not in self.gappy]
        blank = np.isnan(self._read(table, whole))
        return {whole[at]: blank[:, at] for at in np.flatnonzero(blank.any(axis=0))}

    def _read(self, table: Table, names: list[str]) -> Floats:
        if table.array is not None:
            return np.asarray(select(table, names))
        sizes = dict(zip(self.names, np.abs(self.mean) + self.spread, strict=True))
        known = self._written
        columns = [
            reread(table.column(name), None if known is None else known.get(name, {}), sizes[name])
            for name in names
        ]
        return stack(columns, len(table))

    def scale_training(self, raw: Floats, dtype: Any) -> Floats:
        """Encode the values that it was fitted on."""
        return self.scale(raw if self._used.all() else raw[:, self._used], dtype)

    def scale(self, raw: Floats, dtype: Any) -> Floats:
        """Encode values with a column for each of its names."""
        width = len(self.varying)
        varying = slice(None) if width == len(self.names) else self.varying
        out = np.zeros((len(raw), width + len(self.gappy)), dtype)
        for rows in _chunks(raw):
            block = raw[rows]
            with np.errstate(over="ignore"):
                x = block - self.centre
                x /= self.spread
                if not -_LARGEST < x.min(initial=0) <= x.max(initial=0) < _LARGEST:
                    out[rows, width:] = ~np.isfinite(block[:, self.gappy])
                    x = ((self._filled(block) - self.centre) / self.spread).clip(
                        -_LARGEST, _LARGEST
                    )
            out[rows, :width] = x[:, varying]
        return out

    def _filled(self, block: Floats) -> Floats:
        block = np.where(np.isnan(block), self.mean, block)
        return np.where(np.isinf(block), np.where(block > 0, self.most, self.least), block)


class SparseNumbers(Part):
    """A sparse matrix. It is scaled by each column's largest size, since centring would fill it."""

    def __init__(self, table: Table, names: list[str]) -> None:
        self.names = names
        matrix = self._finite(table)
        largest = np.zeros(len(names))
        np.maximum.at(largest, matrix.indices, np.abs(matrix.data))
        self.spread = np.where(largest > 0, largest, 1.0)

    def outputs(self) -> list[Output]:
        return [Output(n, n, 0.0, s) for n, s in zip(self.names, self.spread.tolist(), strict=True)]

    def transform(self, table: Table, dtype: Any) -> Matrix:
        matrix = self._finite(table)
        matrix.data = (matrix.data / self.spread[matrix.indices]).clip(-_LARGEST, _LARGEST)
        return matrix.astype(dtype, copy=False)

    def _finite(self, table: Table) -> Matrix:

        if table.array is None:
            raw = stack([table.numbers(name) for name in self.names], len(table))
        else:
            raw = select(table, self.names, keep_sparse=True)
        matrix = sparse.csr_array(raw, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.data[~np.isfinite(matrix.data)] = 0.0
        return matrix


def select(table: Table, names: list[str], *, keep_sparse: bool = False) -> Matrix:
    """Columns of an array's table, without a copy if they are all wanted."""
    array = table.array
    if names != table.columns:
        array = array[:, [int(table.resolve(name)[1:]) for name in names]]
    return array if keep_sparse or isinstance(array, np.ndarray) else array.toarray()


def stack(columns: list[Floats], rows: int) -> Floats:
    """Columns side by side, (rows, len(columns))."""
    return np.array(columns, dtype=np.float64).reshape(len(columns), rows).T


def _chunks(raw: Floats) -> Iterator[slice]:
    """Runs of rows that fit the processor's cache."""
    step = max(16, 2**15 // max(1, raw.shape[1]))
    return (slice(start, start + step) for start in range(0, len(raw), step))


def _statistics(raw: Floats) -> Floats:
    """Each column's mean, s.d., stand-ins for -inf and inf, and count of gaps: (5, columns)."""
    with np.errstate(all="ignore"):
        mean = np.einsum("ij->j", raw, dtype=np.float64, casting="unsafe") / len(raw)
        squares = np.zeros_like(mean)
        for rows in _chunks(raw):
            centred = raw[rows] - mean
            squares += np.einsum("ij,ij->j", centred, centred)
        deviation = np.sqrt(squares / len(raw))
        stats = np.array([mean, deviation, mean - 3 * deviation, mean + 3 * deviation, 0 * mean])
        plain = (deviation > 1e-9 * np.abs(mean) + 1e-100) & (deviation < 1e100)
    for at in np.flatnonzero(~plain):
        stats[:, at] = _careful_statistics(raw[:, at].astype(np.float64))
    return stats


def _careful_statistics(values: Floats) -> tuple[Any, ...]:
    """For a column with gaps, or one that is constant or near the ends of the float range."""
    finite = values[np.isfinite(values)]
    gaps = len(values) - len(finite)
    if not len(finite):
        return 0, 0, 0, 0, gaps
    least, most = float(finite.min()), float(finite.max())
    size = max(abs(least), abs(most))
    if most - least <= 1e-15 * size:  # 0.1 + 0.2 beside 0.3 is a constant
        return least, 0, least, most, gaps
    finite /= size
    return finite.mean() * size, finite.std() * size, least, most, gaps
