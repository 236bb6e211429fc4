"""One column, and the ways to read it: as text, numbers, flags, dates or groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklabel.base.errors import InputError
from weaklabel.base.text import fold, quote
from weaklabel.base.types import Bools, Floats, Ints
from weaklabel.tables.cells import dates, numerals, words
from weaklabel.tables.cells.amounts import Amounts, read_amounts

_COMMON_BLANKS = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "-", ".", "?"]


@dataclass(frozen=True)
class Origin:
    """Where rows came from, so that a message can point at one.

    Parameters
    ----------
    name : the file's name, or a phrase such as "the data".
    rows : each row's number there, unless it is just its position.
    in_file : whether those are a file's row numbers, rather than positions from 0.
    hint : what the file as a whole says of its decimal mark.
    """

    name: str
    rows: Ints | None = None
    in_file: bool = False
    hint: numerals.Hint = ""

    def row(self, position: int) -> str:
        """The row as its owner would look for it."""
        number = position if self.rows is None else self.rows[position]
        return f"row {number}" if self.in_file else f"row {number} (counting from 0)"

    def take(self, positions: Ints) -> Origin:
        """The origin of some of the rows."""
        return replace(self, rows=positions if self.rows is None else self.rows[positions])


@dataclass(frozen=True, eq=False)
class Column:
    """A named column.

    Parameters
    ----------
    name : its header, or the keyword that an array was passed as.
    values : a NumPy array of numbers, booleans or datetimes; or trimmed Arrow text, null if empty.
    origin : where its rows came from.
    categorical : whether its owner declared it to be categories.
    as_typed : fetches the text of a column that was read straight into numbers.
    native : in text, the rows that were stored as numbers, which no decimal comma can change.
    twin : for labelled codes, the other view: the labels of numbers, or the numbers of labels.
    unit : the unit that a row under the header gives it.
    """

    name: str
    values: Any
    origin: Origin
    categorical: bool = False
    as_typed: Callable[[], Any] | None = None
    native: Bools | None = None
    twin: Column | None = None
    unit: str = ""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def kind(self) -> str:
        """How it is stored: "U" for text, and otherwise NumPy's letter for the type."""
        return self.values.dtype.kind if isinstance(self.values, np.ndarray) else "U"

    @cached_property
    def typed(self) -> Any:
        """The cells as Arrow text, null where empty."""
        if self.kind == "U":
            return self.values
        if self.as_typed:
            return self.as_typed()
        array = pa.array(self.values, from_pandas=True)
        if self.kind == "f" and _all_whole(self.values):
            array = array.cast(pa.int64())  # pandas turns whole numbers with a gap into floats
        return array.cast(pa.string())

    @cached_property
    def distinct(self) -> tuple[list[str], Ints]:
        """The distinct texts in order of appearance ("" if empty), and each row's index there."""
        encoded = self.typed.fill_null("").dictionary_encode()
        texts, index = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        if self.native is None:
            return texts, index
        encoded = pa.array(2 * index + self.native).dictionary_encode()
        pairs = (divmod(code, 2) for code in encoded.dictionary.to_pylist())
        texts = [numerals.Native(texts[at]) if native else texts[at] for at, native in pairs]
        return texts, encoded.indices.to_numpy()

    @property
    def worded(self) -> Column:
        """The column with its codes' labels in place of the codes, if it has such."""
        return self.twin if self.twin is not None and self.kind != "U" else self

    def take(self, positions: Ints) -> Column:
        """Some of the rows."""
        as_typed = (lambda: self.typed.take(positions)) if self.as_typed else None
        values, origin = self.values.take(positions), self.origin.take(positions)
        native = None if self.native is None else self.native[positions]
        twin = None if self.twin is None else self.twin.take(positions)
        return replace(
            self, values=values, origin=origin, as_typed=as_typed, native=native, twin=twin
        )

    def refuse(self, position: int, problem: str) -> InputError:
        """The error for one cell. `problem` continues a sentence that starts with its value."""
        value = self.typed[int(position)].as_py()
        return InputError(
            f"{self.origin.name} {self.origin.row(position)}, column {quote(self.name)}: "
            f"{'an empty cell' if value is None else quote(value)} {problem}"
        )

    def refuse_any(self, bad: Bools, problem: str) -> None:
        """Raise the error for the first of the `bad` rows, if there is one."""
        if count := int(np.count_nonzero(bad)):
            others = f" {count:,} rows have this problem." if count > 1 else ""
            raise self.refuse(int(bad.argmax()), problem + others)

    def matches(self, test: Callable[[str], bool]) -> Bools:
        """Which rows' text passes a test. Each distinct text is tested once."""
        texts, index = self.distinct
        return np.array([test(text) for text in texts], dtype=bool)[index]

    def text(self) -> np.ndarray:
        """An object array of text, with None for blanks."""
        texts, index = self.distinct
        kept = [None if fold(text[:20]) in words.MISSING else text for text in texts]
        return np.array(kept, dtype=object)[index]

    def amounts(self) -> Amounts:
        """The numbers, in the unit that most rows are in, and how they were written."""
        none = np.zeros(len(self), dtype=bool)
        if self.kind in "fiub":
            return Amounts(self.values.astype(np.float64, copy=False), none, self.unit)
        hint = self.origin.hint
        if self.native is not None:
            written = len(self) - self.typed.null_count - np.count_nonzero(self.native)
            hint = "." if not written else "?" if hint == "," else hint
        if (plain := _plain_numbers(self.typed, hint)) is not None:
            return Amounts(plain, none, self.unit, mark="," if hint == "," else ".")
        texts, index = self.distinct
        try:
            read = read_amounts(texts, np.bincount(index).tolist(), self.origin.hint)
        except numerals.AmbiguousError as error:
            raise self.refuse(int(np.argmax(index == error.index)), str(error)) from None
        stray = read.stray.copy()
        stray[stray] = [not words.is_missing(texts[at]) for at in np.flatnonzero(stray)]
        unit = read.unit or self.unit
        return read._replace(values=read.values[index], stray=stray[index], unit=unit)

    def try_numbers(self) -> tuple[Floats, Bools]:
        """The numbers, NaN where there is none; and which rows hold something else."""
        return self.amounts()[:2]

    def numbers(self) -> Floats:
        """The numbers, NaN for blanks. Anything else is refused."""
        values, stray = self.try_numbers()
        if stray.any() and self.twin is not None:
            return self.twin.numbers()
        self.refuse_any(stray, "is not a number. Correct it, or leave the cell empty.")
        return np.array(values)  # the caller's to change

    def flags(self, spellings: dict[str, float] = words.FLAGS) -> Floats:
        """1 for true, 0 for false and NaN for blanks. Anything else is refused."""
        if self.kind == "b":
            return np.array(self.values, dtype=np.float64)
        texts, index = self.distinct
        read = [np.nan if words.is_missing(t) else spellings.get(fold(t), -1) for t in texts]
        values = np.array(read, dtype=np.float64)[index]
        if (values < 0).any() and self.kind == "U" and self.twin is not None:
            return self.twin.flags(spellings)
        self.refuse_any(values < 0, "is neither true nor false. Use 1 and 0, or yes and no.")
        return values

    def holds_dates(self) -> bool:
        """Whether most of what it holds looks like dates."""
        if dates.named_like_date(self.name) and self._serial_dates() is not None:
            return True
        if self.kind != "U":
            return self.kind == "M"
        sample = self.typed.drop_null()[:200].to_pylist()
        sample = [text for text in sample if not words.is_missing(text)]
        return 2 * sum(map(dates.looks_like_date, sample)) > len(sample)

    def dates(
        self, day_first: bool | None = None, last_year: int | None = None
    ) -> tuple[Floats, bool | None]:
        """Seconds since 1970, NaN for blanks; and whether the day was written first.

        `last_year` is the latest that two digits can mean. By default the column settles it.
        """
        if self.kind == "M":
            return dates.to_seconds(self.values), day_first
        if (serial := self._serial_dates()) is not None:
            return serial, day_first
        texts, index = self.distinct
        try:
            seconds, day_first = dates.read_dates(texts, day_first, last_year, self.name)
        except numerals.AmbiguousError as error:
            raise self.refuse(int(np.argmax(index == error.index)), str(error)) from None
        stray = np.isnan(seconds)
        stray[stray] = [not words.is_missing(texts[at]) for at in np.flatnonzero(stray)]
        self.refuse_any(stray[index], "is not a date like the rest. Write it as year-month-day.")
        return seconds[index], day_first

    def _serial_dates(self) -> Floats | None:
        """Seconds since 1970, if it holds dates as a spreadsheet counts them."""
        if self.kind == "M" or self.categorical:
            return None
        first = (text for text in self.typed.drop_null()[:200].to_pylist() if text[:1].isdigit())
        if not numerals.split(next(first, "")):  # spares real dates the search for numbers
            return None
        values, stray = self.try_numbers()
        return None if stray.any() else dates.from_serials(values)

    def codes(self, seen: dict[str, int] | None = None) -> Ints:
        """A code from 0 for each value, whatever its case and spacing; -1 for blanks.

        Columns that are given the same `seen` share their codes.
        """
        texts, index = self.distinct
        seen = {} if seen is None else seen
        codes = [
            -1 if key in words.MISSING else seen.setdefault(key.removesuffix("."), len(seen))
            for key in map(fold, texts)
        ]
        return np.array(codes, dtype=np.int64)[index]


def trimmed(text: Any) -> Any:
    """Arrow text in one piece, without outer spaces, and null where nothing is left."""
    text = pc.utf8_trim_whitespace(text)
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    empty = pc.equal(text, "")
    return pc.if_else(empty, None, text) if empty.true_count else text


def from_cells(cells: Sequence[str | None]) -> tuple[Any, Bools]:
    """Python text as Arrow text, and which of it is `Native`."""
    native = np.fromiter((type(cell) is numerals.Native for cell in cells), bool, len(cells))
    return pa.array(cells, pa.string()), native


def text_column(name: str, chunks: Sequence[tuple[Any, Bools]], origin: Origin) -> Column:
    """A column from pieces that `from_cells` made."""
    text = trimmed(pa.chunked_array([text for text, _ in chunks], pa.string()))
    native = np.concatenate([np.zeros(0, bool), *(native for _, native in chunks)])
    return Column(name, text, origin, native=native if native.any() else None)


def _all_whole(values: Floats) -> bool:
    return bool(
        np.all(np.isnan(values) | ((np.abs(values) < 2.0**62) & (values == values.round())))
    )


def _plain_numbers(text: Any, hint: numerals.Hint) -> Floats | None:
    """Convert a column that needs no judgement, at Arrow's speed."""
    if hint in (",", "?") and pc.match_substring(text, ".").true_count:
        return None
    if not hint and numerals.may_be_grouped(text[:200].drop_null().to_pylist()):
        return None
    if hint == ",":
        text = pc.replace_substring(text, ",", ".")
    blank = pc.is_in(text, pa.array(_COMMON_BLANKS, text.type))
    if blank.true_count:
        text = pc.if_else(blank, None, text)
    try:
        text[:100].cast(pa.float64())  # Arrow is slow to fail on a long column
        values: Floats = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values
