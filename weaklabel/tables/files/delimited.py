"""CSV, TSV and their relatives."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.csv

from weaklabel.base.errors import InputError
from weaklabel.tables.cells import numerals
from weaklabel.tables.column import Column, Origin, trimmed
from weaklabel.tables.files import grid, limits
from weaklabel.tables.files.formulas import unescape
from weaklabel.tables.files.textfile import TextFile
from weaklabel.tables.table import Table

#: Past this size Arrow reads the file. It is far quicker, but takes only tidy rows.
LARGE_BYTES = 2**20
_SEPARATORS = "\t;,|"
_DECIMAL = re.compile(r"-?\d*\.\d+(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class _Layout:
    file: TextFile
    separator: str
    #: The rows before the first row of values, and the columns.
    skip: int
    width: int


def read_delimited(file: TextFile) -> Table:
    """Read a text file of separated values, keeping them as typed."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    with file.text() as stream:
        head = "".join(itertools.islice(stream.readlines(2**20), grid.SAMPLE_ROWS))
    try:
        separator = max(_SEPARATORS, key=lambda each: _regularity(_split(head, each)))
    except csv.Error as error:
        raise InputError(f"{file.name} has a quotation mark out of place ({error}).") from None
    sample = _split(head, separator)
    at = grid.find_header(sample, file.name)
    header, body = sample[at], sample[at + 1 :]
    limits.check_shape(file.name, file.lines - at - 1, len(header))
    cells = itertools.islice(itertools.chain.from_iterable(body), 4000)
    origin = Origin(file.name, hint=numerals.file_hint(cells, separator))
    layout = _Layout(file, separator, at + 1, len(header))
    columns = None
    # Arrow skips lines rather than rows, and takes a quote after a space literally.
    tidy = f'{separator} "' not in head and "\n" not in "".join(itertools.chain(*sample[: at + 1]))
    if file.size > LARGE_BYTES and tidy:
        columns = _read_quickly(layout, _decimal_columns(body, origin), origin)
    if columns is None:
        columns = grid.read_body(_rows(layout), layout.width, at + 2, origin)
        columns = [replace(column, values=unescape(column.values)) for column in columns]
    header = unescape(pa.array(header, pa.string())).to_pylist()
    return grid.assemble(header, columns, at + 2, origin)


def _split(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _regularity(rows: list[list[str]]) -> tuple[bool, int, bool]:
    """The right separator splits most rows, into the same number of cells."""
    widths = [len(row) for row in rows if grid.reach(row)]
    split = Counter(width for width in widths if width > 1)
    most = 2 * split.total() > len(widths)
    # In a file of one column, any separator that does not occur will do.
    return most, max(split.values()) if most else 0, not split


def _rows(layout: _Layout) -> Iterator[list[str]]:
    with layout.file.text() as stream:
        # Strict, or a quote that is never closed would swallow the rows after it.
        rows = csv.reader(stream, delimiter=layout.separator, skipinitialspace=True, strict=True)
        number = 0
        try:
            for number, row in enumerate(rows, 1):
                if number > layout.skip:
                    yield row
        except csv.Error as error:
            raise InputError(
                f"{layout.file.name} row {number + 1} has a quotation mark out of place ({error})."
                ' Put quotes around the whole value, and write a quote inside it as "".'
            ) from None


def _decimal_columns(body: Sequence[grid.Row], origin: Origin) -> set[int]:
    """The columns that start with plain decimals, which take much less room as floats."""
    if origin.hint in (",", "?"):
        return set()
    columns = itertools.zip_longest(*body, fillvalue="")
    return {
        at
        for at, cells in enumerate(columns)
        if any(map(_DECIMAL.fullmatch, cells[:20])) and not numerals.may_be_grouped(cells)
    }


def _read_quickly(layout: _Layout, decimals: set[int], origin: Origin) -> list[Column] | None:
    """Read with Arrow. None means that some row needs the slower reader, or its messages."""
    kinds = {at: pa.float64() if at in decimals else pa.string() for at in range(layout.width)}
    try:
        arrays = _arrow(layout, kinds)
    except pa.ArrowInvalid:
        return _read_quickly(layout, set(), origin) if decimals else None
    if layout.skip + len(arrays[0]) < layout.file.lines:
        return None  # a value spans lines, and Arrow cannot tell that from an unclosed quote
    columns = []
    for at in kinds:
        array = arrays.pop(0)  # let each go as soon as it is converted
        if at in decimals:
            columns.append(
                Column("", array.to_numpy(), origin, as_typed=partial(_text, layout, at))
            )
        else:
            columns.append(Column("", unescape(trimmed(array)), origin))
    pa.default_memory_pool().release_unused()  # NumPy could not reuse it otherwise
    return columns


def _text(layout: _Layout, at: int) -> Any:
    return trimmed(_arrow(layout, {at: pa.string()})[0])


def _arrow(layout: _Layout, kinds: dict[int, Any]) -> list[Any]:
    read = pyarrow.csv.ReadOptions(
        skip_rows=layout.skip,
        column_names=[str(at) for at in range(layout.width)],
        encoding=layout.file.encoding.removesuffix("-sig"),
        block_size=limits.MAX_LINE_BYTES,
    )
    parse = pyarrow.csv.ParseOptions(
        delimiter=layout.separator, newlines_in_values=True, ignore_empty_lines=False
    )
    types = {str(at): kind for at, kind in kinds.items()}
    convert = pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types))
    with layout.file.bytes() as stream:
        return list(pyarrow.csv.read_csv(stream, read, parse, convert).columns)
