"""Writing CSV files that a spreadsheet opens safely."""

import csv
import io
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from weaklabel.base.errors import InputError
from weaklabel.tables.files.formulas import escape


def write_csv(frame: Any, destination: str | os.PathLike[str] | TextIO) -> None:
    """Write a pandas frame as CSV in UTF-8, without its index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `as_table`
    takes off again.

    Parameters
    ----------
    frame : the rows to write.
    destination : a text stream, or a path. A file appears whole or not at all; it is gzipped if
        its name ends in `.gz`.
    """
    if not isinstance(destination, str | os.PathLike):
        for block in _blocks(frame):
            destination.write(block.decode())
        return
    path = Path(destination).expanduser()
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with path.open("wb") as stream:
                stream.writelines(_blocks(frame))
        else:
            _replace(path.resolve(), _blocks(frame))
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path} cannot be written: {reason}.") from None


def _replace(path: Path, blocks: Iterator[bytes]) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        with pa.output_stream(draft) as stream:
            stream.writelines(blocks)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _blocks(frame: Any) -> Iterator[bytes]:
    names = escape(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    header = io.StringIO()
    csv.writer(header).writerow(names)
    yield header.getvalue().removesuffix("\r\n").encode() + b"\n"
    arrays = [_cells(values) for _, values in frame.items()]
    # Arrow quotes all text or none, and most tables need none.
    texts = (array for array in arrays if array.type == pa.string())
    quoted = any(pc.match_substring_regex(text, r'[",;\t\r\n]').true_count for text in texts)
    style = "needed" if quoted else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=style)
    for batch in pa.table(arrays, names=names).to_batches(65_536):
        block = io.BytesIO()
        pyarrow.csv.write_csv(batch, block, options)
        yield block.getvalue()


def _cells(values: Any) -> Any:
    if values.dtype.kind in "fiub":
        return pa.array(values, from_pandas=True)
    text = pa.array(values.astype(str), pa.string(), from_pandas=True)
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return escape(pc.if_else(pa.array(values.isna().to_numpy()), None, text.cast(pa.string())))
