"""JSON Lines, or one JSON array of objects."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.tables.cells.numerals import Native
from weaklabel.tables.column import Origin, from_cells, text_column
from weaklabel.tables.files import limits
from weaklabel.tables.files.textfile import TextFile
from weaklabel.tables.table import Table, header_names

_BATCH_ROWS = 5000
# Arrow's reader would refuse a key that holds both 7 and "n/a", and lose the 0 of 1.10.
_decode = json.JSONDecoder(parse_float=Native, parse_int=Native, parse_constant=Native).decode


def read_json(file: TextFile) -> Table:
    """Read a row from each object, keeping numbers as typed. A key that is absent is blank."""
    chunks: dict[str, list[Any]] = {}
    lines: list[int] = []
    records = _records(file)
    while batch := dict(itertools.islice(records, _BATCH_ROWS)):
        keys = dict.fromkeys(itertools.chain(chunks, *batch.values()))
        limits.check_shape(file.name, max(file.lines - 1, len(lines) + len(batch)), len(keys))
        for key in keys:
            if key not in chunks:
                chunks[key] = [from_cells([None] * len(lines))]
            cells = (record.get(key) for record in batch.values())
            chunks[key].append(
                from_cells([c if c is None or type(c) is Native else str(c) for c in cells])
            )
        lines += batch
    origin = Origin(file.name, np.array(lines), in_file=True)
    named = zip(header_names(chunks, file.name), chunks.values(), strict=True)
    columns = [text_column(name, chunk, origin) for name, chunk in named]
    return Table(origin, len(lines), columns)


def _records(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with its line or its place in the array."""
    with file.text() as stream:
        is_array = stream.read(200).lstrip().startswith("[")
    limits.check_bytes(file.name, file.size, document=is_array)
    with file.text() as stream:
        if is_array:
            items: Any = enumerate(_parse(stream.read(), 1, file.name), 1)
        else:
            lines = ((at, line.strip()) for at, line in enumerate(stream, 1))
            items = ((at, _parse(line, at, file.name)) for at, line in lines if line)
        for number, item in items:
            if not isinstance(item, dict):
                raise InputError(f'{file.name} row {number} is not an object such as {{"x": 1}}.')
            yield number, item


def _parse(text: str, line: int, name: str) -> Any:
    try:
        return _decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise InputError(
            f"{name} line {line} is not valid JSON ({getattr(error, 'msg', 'too deep')}). "
            "Write one whole object on each line."
        ) from None
