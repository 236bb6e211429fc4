"""Choosing the reader for a file, and the readers of Parquet, Excel and JSON Lines."""

import itertools
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklabel.errors import InputError
from weaklabel.tables import grid, limits, memory
from weaklabel.tables.column import Column, Origin, trimmed
from weaklabel.tables.delimited import read_delimited
from weaklabel.tables.table import Table, header_names
from weaklabel.tables.textfile import TextFile
from weaklabel.tables.words import did_you_mean, quote


def read_file(path: Path) -> Table:
    """Read a file by what it holds, since names such as `export.xls` often lie."""
    if not path.exists():
        beside = (each.name for each in path.parent.glob("*"))
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, beside)}")
    try:
        return _read(path)
    except UnicodeError:
        raise InputError(f"{path.name} mixes encodings. Save it as UTF-8.") from None
    except (OSError, pa.ArrowException, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {reason}") from None


def _read(path: Path) -> Table:
    regular = path.is_file()
    with path.open("rb") as stream:
        start = stream.read(4 if regular else limits.MAX_BYTES + 1)  # a pipe reads only once
    if start.startswith(b"PAR1"):
        return _read_parquet(path)
    if start.startswith(b"PK\x03\x04"):
        return _read_workbook(path)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path.name} is an old or locked workbook. Save it as .xlsx or CSV.")
    file = TextFile(path if regular else start, path.name, start.startswith(b"\x1f\x8b"))
    with file.text() as text:
        opening = text.read(200)
    if "\0" in opening[:16]:
        raise InputError(f"{path.name} is not a table that can be read. Save it as CSV in UTF-8.")
    return _read_json(file) if re.match(r'\s*\[?\s*\{\s*"', opening) else read_delimited(file)


def _read_parquet(path: Path) -> Table:
    import pyarrow.parquet as pq

    meta, schema = pq.read_metadata(path), pq.read_schema(path)
    limits.check_shape(path.name, meta.num_rows, meta.num_columns)
    groups = range(meta.num_row_groups)
    limits.check_bytes(path.name, sum(meta.row_group(at).total_byte_size for at in groups))
    fields = [field for field in schema if not field.name.startswith("__index_level_")]
    names = header_names([field.name for field in fields], path.name)
    # Repeated text is stored once, so measure it before it is spelt out.
    texts = [f.name for f in fields if f.type in (pa.string(), pa.large_string(), pa.binary())]
    data = pq.read_table(path, columns=[field.name for field in fields], read_dictionary=texts)
    chunks = (chunk for name in texts for chunk in data[name].chunks)
    sizes = (pc.sum(pc.binary_length(c.dictionary).take(c.indices)).as_py() or 0 for c in chunks)
    limits.check_bytes(path.name, sum(sizes))
    origin = Origin(path.name, np.arange(1, len(data) + 1), in_file=True)
    columns = [
        memory.to_column(name, data[field.name].cast(field.type), origin)
        for name, field in zip(names, fields, strict=True)
    ]
    return Table(origin, len(data), columns)


def _read_workbook(path: Path) -> Table:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(path.name, sum(i.file_size for i in archive.infolist()), workbook=True)
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            return _read_sheets([s for s in book.worksheets if s.sheet_state == "visible"], path)
        except InputError:
            raise
        except (KeyError, ValueError, TypeError, IndexError, SyntaxError) as error:
            raise InputError(
                f"{path.name} is not an Excel workbook that can be read ({error}). "
                "Save the table as .xlsx or CSV."
            ) from None


def _read_sheets(sheets: list[Any], path: Path) -> Table:
    samples = [list(itertools.islice(_sheet_rows(sheet), grid.SAMPLE_ROWS)) for sheet in sheets]
    # A cover or a sheet of notes has hardly any rows of several cells.
    tables = [sum(grid.reach(row) > 1 for row in sample) for sample in samples]
    chosen = next(at for at, rows in enumerate(tables) if rows >= min(5, max(tables)))
    at = grid.find_header(samples[chosen], path.name)
    width = max(map(grid.reach, samples[chosen]))
    header = [*samples[chosen][at], *[""] * width][:width]
    rows = itertools.islice(_sheet_rows(sheets[chosen]), at + 1, None)
    origin = Origin(path.name)
    columns = [Column("", text, origin) for text in grid.read_body(rows, width, at + 2, path.name)]
    table = grid.assemble(header, columns, at + 2, origin)
    if len(sheets) > 1:
        table.notes.append(f"Read only the sheet {quote(sheets[chosen].title)} of {path.name}.")
    return table


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else str(cell) for cell in row]


def _read_json(file: TextFile) -> Table:
    cells: dict[str, list[str | None]] = {}
    lines: list[int] = []
    for line, record in _records(file):
        for key, value in record.items():
            column = cells.setdefault(key, [])
            limits.check_shape(file.name, max(file.lines, len(lines)), len(cells))
            column.extend([None] * (len(lines) - len(column)))
            column.append(value if value is None else str(value))
        lines.append(line)
    origin = Origin(file.name, np.array(lines), in_file=True)
    columns = [
        Column(name, trimmed(pa.array(c + [None] * (len(lines) - len(c)), pa.string())), origin)
        for name, c in zip(header_names(cells, file.name), cells.values(), strict=True)
    ]
    return Table(origin, len(lines), columns)


def _records(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line, or its place in an array. Numbers stay as typed."""
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
    with file.text() as stream:
        is_array = stream.read(200).lstrip().startswith("[")
    number = 1
    with file.text() as stream:
        try:
            for number, item in enumerate(decode(stream.read()) if is_array else stream, 1):
                if not is_array and not item.strip():
                    continue
                record = item if is_array else decode(item)
                if not isinstance(record, dict):
                    raise InputError(f"{file.name} row {number} is not a JSON object.")
                yield number, record
        except (json.JSONDecodeError, RecursionError) as error:
            line = getattr(error, "lineno", 1) if is_array else number
            raise InputError(
                f"{file.name} line {line} is not valid JSON ({getattr(error, 'msg', error)}). "
                "Write one whole object on each line."
            ) from None
