"""Choosing the reader for a file, and reading Parquet."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet as pq

from weaklabel.base.errors import InputError
from weaklabel.base.text import did_you_mean
from weaklabel.tables import memory
from weaklabel.tables.column import Origin
from weaklabel.tables.files import limits
from weaklabel.tables.files.delimited import read_delimited
from weaklabel.tables.files.headers import without_extra_headers
from weaklabel.tables.files.jsonlines import read_json
from weaklabel.tables.files.labelled import read_labelled
from weaklabel.tables.files.sheets.workbook import read_workbook
from weaklabel.tables.files.textfile import TextFile
from weaklabel.tables.table import Table, header_names


def read_file(path: Path, encoding: str | None) -> Table:
    """Read a file by what it holds, since names such as `export.xls` often lie."""
    if not path.exists():
        beside = (each.name for each in path.parent.glob("*"))
        raise InputError(
            f"There is no file {path}. {did_you_mean(path.name, beside, False)}".strip()
        )
    try:
        return without_extra_headers(_read(path, encoding))
    except UnicodeError:
        raise InputError(
            f"{path.name} is not readable text{f' in {encoding}' if encoding else ''}. Save it as "
            "CSV in UTF-8, or name its code page with --encoding."
        ) from None
    except (OSError, pa.ArrowException, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {reason}") from None


def _read(path: Path, encoding: str | None) -> Table:
    regular = path.is_file()
    with path.open("rb") as stream:
        start = stream.read(64 if regular else limits.MAX_BYTES + 1)  # a pipe reads only once
    if start.startswith(b"PAR1"):
        return _read_parquet(path)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path)
    if found := re.match(rb"\$FL[23]|(<stata_dta>|[h-s][\x01\x02]\x01)", start):
        return read_labelled(path, encoding, stata=bool(found[1]))
    file = TextFile(path if regular else start, path.name, _compression(start), encoding)
    with file.text() as text:
        opening = text.read(200)
    if "\0" in opening[:16]:
        raise InputError(f"{path.name} is not a table that can be read. Save it as CSV in UTF-8.")
    named_json = {".jsonl", ".ndjson", ".json"} & {suffix.lower() for suffix in path.suffixes}
    is_json = named_json or re.match(r'\s*\[?\s*\{\s*"', opening)
    table = read_json(file) if is_json else read_delimited(file)
    if file.encoding == "cp1252" and not encoding:
        table.notes.append(
            f"{path.name} was read as Windows-1252. If it has another code page, give --encoding."
        )
    return table


def _compression(start: bytes) -> str | None:
    marks = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY": "bz2", rb"\x28\xb5\x2f\xfd": "zstd"}
    return next((name for mark, name in marks.items() if re.match(mark, start)), None)


def _read_parquet(path: Path) -> Table:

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
    # pandas stores an index that counts up as its name and its ends alone.
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index.get("name") not in (None, *names):
            values = np.arange(len(data)) * index["step"] + index["start"]
            if len(range(index["start"], index["stop"], index["step"])) == len(data):
                columns.append(memory.to_column(str(index["name"]), values, origin))
    return Table(origin, len(data), columns)
