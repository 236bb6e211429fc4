"""Writing a frame in the format that a file's name says, with its text kept as text."""

import csv
import io
import json
import math
import os
import re
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
lazy import openpyxl
lazy import pyarrow.parquet as pq

from weaklabel.base.errors import InputError
from weaklabel.base.text import quote
from weaklabel.tables.files.formulas import escape

type _Writer = Callable[[Any], Iterator[bytes]]
type _Path = str | os.PathLike[str]

_BATCH_ROWS = 65_536
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
#: Names that promise another format. Any other name, such as a temporary file's, gets CSV.
_UNWRITTEN = re.compile(
    r"\.(xl[st][bmx]?|f?ods|numbers|z?sav|por|dta|sas7bdat|xpt|rds|rdata|mat|feather|arrow|ipc|orc"
    r"|avro|pkl|pickle|np[yz]|h5|hdf5?|db|sqlite3?|html?|xml|ya?ml|md|tex|pdf|docx?|wlm"
    r"|zip|7z|tar|tgz|xz|lz4)"
)
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


def write_table(frame: Any, destination: _Path | TextIO) -> None:
    """Write a pandas frame, without its index, in the format that the name says.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe,
    which `as_table` takes off again.

    Parameters
    ----------
    frame : the rows to write.
    destination : a text stream, which gets CSV; or a path that ends in `.csv`, `.tsv`, `.jsonl`
        or `.json`, perhaps with `.gz`, or in `.parquet` or `.xlsx`. A file appears whole or not
        at all.
    """
    if not isinstance(destination, str | os.PathLike):
        for block in _delimited(frame):
            destination.write(block.decode())
        return
    path = Path(destination).expanduser()
    writer, compression = _format(path)
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with path.open("wb") as stream:
                stream.writelines(writer(frame))
        else:
            _replace(path.resolve(), writer(frame), compression)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path} cannot be written: {reason}.") from None


def check_format(destination: _Path) -> None:
    """Refuse a name that `write_table` would refuse, before any work is spent on its rows."""
    _format(Path(destination))


def _format(path: Path) -> tuple[_Writer, str | None]:
    compression = _COMPRESSIONS.get(path.suffix.lower())
    suffix = (Path(path.stem) if compression else path).suffix.lower()
    writer = _WRITERS.get(suffix, _delimited)
    if (_UNWRITTEN.fullmatch(suffix) and suffix not in _WRITERS) or (
        compression and writer in (_parquet, _workbook)
    ):
        raise InputError(
            f"{path.name} names a format that weaklabel does not write. End the name in .csv, "
            ".csv.gz, .tsv, .parquet, .xlsx, .jsonl or .json."
        )
    return writer, compression


def _replace(path: Path, blocks: Iterator[bytes], compression: str | None) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with pa.output_stream(draft, compression) as stream:
            stream.writelines(blocks)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _arrow(frame: Any, kinds: str) -> Any:
    """The frame with its columns of these NumPy kinds as they are, and the others as text."""
    arrays = [
        pa.array(values, from_pandas=True) if values.dtype.kind in kinds else _text(values)
        for _, values in frame.items()
    ]
    return pa.table(arrays, names=[str(name) for name in frame.columns])


def _text(values: Any) -> Any:
    text = pa.array(values.astype(str), pa.string(), from_pandas=True)
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return pc.if_else(pa.array(values.isna().to_numpy()), None, text.cast(pa.string()))


def _delimited(frame: Any, separator: str = ",") -> Iterator[bytes]:
    table = _arrow(frame, "fiub")
    names = escape(pa.array(table.column_names, pa.string())).to_pylist()
    header = io.StringIO()
    csv.writer(header, delimiter=separator).writerow(names)
    yield header.getvalue().removesuffix("\r\n").encode() + b"\n"
    arrays = [array.combine_chunks() for array in table.columns]
    arrays = [escape(array) if array.type == pa.string() else array for array in arrays]
    # Arrow quotes all text or none, and most tables need none.
    texts = (array for array in arrays if array.type == pa.string())
    quoted = any(pc.match_substring_regex(text, r'[",;|\t\r\n]').true_count for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if quoted else "none"
    )
    for batch in pa.table(arrays, names=names).to_batches(_BATCH_ROWS):
        block = io.BytesIO()
        pyarrow.csv.write_csv(batch, block, options)
        yield block.getvalue()


def _parquet(frame: Any) -> Iterator[bytes]:
    block = io.BytesIO()
    pq.write_table(_arrow(frame, "fiubM"), block)
    yield block.getvalue()


def _json(frame: Any, *, array: bool = False) -> Iterator[bytes]:
    yield b"[\n" * array
    between = ""
    for batch in _arrow(frame, "fiub").to_batches(_BATCH_ROWS):
        rows = ({key: _portable(value) for key, value in row.items()} for row in batch.to_pylist())
        joint = ",\n" if array else "\n"
        yield (between + joint.join(json.dumps(row, ensure_ascii=False) for row in rows)).encode()
        between = joint
    yield b"\n]\n" if array else b"\n"


def _portable(value: Any) -> Any:
    """Text for a number that JSON or a spreadsheet cannot hold: an infinity, or a long id."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return str(value) if isinstance(value, int) and abs(value) >= 10**15 else value


def _workbook(frame: Any) -> Iterator[bytes]:
    if len(frame) > _SHEET_ROWS or len(frame.columns) > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns, and this table has "
            f"{len(frame):,} of {len(frame.columns):,}. Write it as .csv or .parquet."
        )
    table = _arrow(frame, "fiub")
    texts = [array for array in table.columns if array.type == pa.string()]
    for text in (pa.array(table.column_names, pa.string()), *texts):
        unfit = pc.or_(
            pc.match_substring_regex(text, r"[\x00-\x08\x0b\x0c\x0e-\x1f]"),
            pc.greater(pc.utf8_length(text), _CELL_CHARACTERS),
        )
        if len(found := text.filter(unfit)):
            raise InputError(
                f"A workbook's cell cannot hold {quote(found[0])}. Write it as .csv or .parquet."
            )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append([_sheet_cell(sheet, name) for name in table.column_names])
    for batch in table.to_batches(_BATCH_ROWS):
        for row in zip(*(array.to_pylist() for array in batch.columns), strict=True):
            sheet.append([_sheet_cell(sheet, _portable(value)) for value in row])
    block = io.BytesIO()
    book.save(block)
    yield block.getvalue()


def _sheet_cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    cell = openpyxl.cell.WriteOnlyCell(sheet, value)
    cell.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
    return cell


_WRITERS: dict[str, _Writer] = {
    **dict.fromkeys((".tsv", ".tab"), partial(_delimited, separator="\t")),
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".jsonl", ".ndjson"), _json),
    ".json": partial(_json, array=True),
    ".xlsx": _workbook,
}
