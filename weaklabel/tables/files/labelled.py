"""SPSS and Stata files, whose numbers may be codes with labels, or declared to be missing."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd
lazy import pyreadstat

from weaklabel.base.errors import InputError
from weaklabel.tables import memory
from weaklabel.tables.cells import words
from weaklabel.tables.column import Column, Origin, trimmed
from weaklabel.tables.files import limits
from weaklabel.tables.files.sheets.sheet import cell_text
from weaklabel.tables.table import Table, header_names


def read_labelled(path: Path, encoding: str | None, *, stata: bool) -> Table:
    """Read a `.sav`, `.zsav` or `.dta` file."""
    read = pyreadstat.read_dta if stata else pyreadstat.read_sav
    limits.check_bytes(path.name, path.stat().st_size)
    try:
        meta = read(path, metadataonly=True, encoding=encoding)[1]
        row_bytes = sum(max(8, width) for width in meta.variable_storage_width.values())
        if rows := meta.number_rows:
            limits.check_shape(path.name, rows, meta.number_columns)
            limits.check_bytes(path.name, rows * row_bytes)
        # A file that does not state its rows is read only until it is past the limits.
        most = 0 if rows else min(limits.MAX_ROWS, limits.MAX_BYTES // max(1, row_bytes)) + 1
        frame, meta = read(
            path,
            encoding=encoding,
            user_missing=True,
            row_limit=most,
            dates_as_pandas_datetime=True,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        fix = " Name its code page with --encoding." if "encoding" in str(error) else ""
        raise InputError(f"{path.name} cannot be read: {error}.{fix}") from None
    limits.check_shape(path.name, *frame.shape)
    limits.check_bytes(path.name, len(frame) * row_bytes)
    origin = Origin(path.name, np.arange(1, len(frame) + 1), in_file=True)
    columns = [
        _column(name, frame.pop(key), key, meta, origin)
        for name, key in zip(header_names(frame.columns, path.name), list(frame), strict=True)
    ]
    return Table(origin, len(frame), columns)


def _column(name: str, values: Any, key: str, meta: Any, origin: Origin) -> Column:
    """The labels if every answer has one, and else the numbers; each has the other as its twin."""
    labels = meta.variable_value_labels.get(key, {})
    ranges, tags = meta.missing_ranges.get(key, []), meta.missing_user_values.get(key, [])
    if not (labels or ranges or tags) or values.dtype.kind == "M":
        return memory.to_column(name, values, origin)
    index, distinct = pd.factorize(values)
    texts: list[str | None] = []
    numbers, all_labelled = [], True
    for value in distinct.tolist():
        label = labels.get(value, "").strip()
        declared = value in tags or any(each["lo"] <= value <= each["hi"] for each in ranges)
        absent = declared or (bool(label) and words.is_no_answer(label))
        # "Below the limit" is often declared missing, but it is an answer.
        kept = (
            not declared
            or words.is_no_answer(label)
            or words.limit_side(label)
            or label[:1] in ("<", ">")
        )
        texts.append((label or cell_text(value)) if kept else None)
        numbers.append(np.nan if absent or isinstance(value, str) else value)
        all_labelled &= absent or (bool(label) and not isinstance(value, str))
    native = np.array([*(t is not None and type(t) is not str for t in texts), False])[index]
    text = trimmed(pa.array([*texts, None], pa.string()).take(index % (len(texts) + 1)))
    codes = np.array([*numbers, np.nan], dtype=np.float64)[index]
    worded = Column(name, text, origin, native=native if native.any() else None)
    if meta.readstat_variable_types[key] == "string":
        return worded
    if all_labelled:
        return replace(worded, twin=Column(name, codes, origin))
    return Column(name, codes, origin, twin=worded)
