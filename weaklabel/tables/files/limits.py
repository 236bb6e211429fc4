"""How large an input file may be. Data that is already in memory is not limited."""

from weaklabel.base.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000
MAX_BYTES = 2 * 2**30
#: Lower, because a workbook or a JSON array is held as Python objects while it is read.
MAX_DOCUMENT_BYTES = 256 * 2**20
MAX_DOCUMENT_CELLS = 20_000_000
MAX_LINE_BYTES = 4 * 2**20


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a file with too many rows, columns or cells."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"{name} is over the limit of {limit:,} {unit}. Use a part of it, or load it "
                "in Python and pass the frame or a sparse matrix."
            )


def check_held(name: str, cells: int) -> None:
    """Refuse a workbook with too many cells, if all its sheets must be held at once."""
    if cells > MAX_DOCUMENT_CELLS:
        raise InputError(
            f"{name} is over the limit of {MAX_DOCUMENT_CELLS:,} cells. Save it as CSV."
        )


def check_bytes(name: str, size: int, *, document: bool = False) -> None:
    """Refuse a file that is too large once unpacked."""
    limit = MAX_DOCUMENT_BYTES if document else MAX_BYTES
    if size > limit:
        fix = "Save it as CSV." if document else "Use a part of it."
        raise InputError(f"{name} is over the limit of {limit / 2**20:,.0f} MiB unpacked. {fix}")
