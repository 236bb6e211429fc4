"""A text file, plain or gzipped, that is known to be within the size limits."""

import io
import math
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import numpy as np
import pyarrow as pa

from weaklabel.errors import InputError
from weaklabel.tables import limits

_HEAD_BYTES = 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class TextFile:
    """Opens the same text as often as needed.

    Attributes
    ----------
    size, lines : its unpacked bytes, and its line ends.
    """

    def __init__(self, source: Path | bytes, name: str, gzipped: bool) -> None:
        self.name = name
        self._source = source
        self._compression = "gzip" if gzipped else None
        if isinstance(source, Path):
            limits.check_bytes(name, source.stat().st_size)
        self.size, self.lines = self._measure()
        with self.bytes() as stream:
            head = stream.read(_HEAD_BYTES)
        if self.size > len(head):  # end on a whole character
            head = head[: next((at for at in range(len(head) - 4, 0, -4) if head[at] < 128), 0)]
        fits = charset_normalizer.from_bytes(
            head, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        if not fits:
            raise InputError(f"{name} is not text that can be read. Save it as CSV in UTF-8.")
        # Its own ranking is for prose, and reads a table with real minus signs as cp1252.
        self.encoding = min((fit.encoding for fit in fits), key=_ENCODINGS.index)

    def bytes(self) -> Any:
        """A stream of its unpacked bytes."""
        source = self._source if isinstance(self._source, Path) else pa.py_buffer(self._source)
        return pa.input_stream(source, compression=self._compression)

    def text(self) -> TextIO:
        """A stream of its text."""
        encoding = self.encoding.replace("utf_8", "utf_8_sig")
        return io.TextIOWrapper(self.bytes(), encoding, newline="")

    def _measure(self) -> tuple[int, int]:
        """Count without keeping anything, so that a file past the limits costs no memory."""
        size = lines = 0
        with self.bytes() as stream:
            while block := stream.read(limits.MAX_LINE_BYTES):
                ends = np.count_nonzero(np.frombuffer(block, np.uint8) == 10) or block.count(b"\r")
                if not ends and len(block) == limits.MAX_LINE_BYTES:
                    raise InputError(
                        f"{self.name} has a line over the limit of {len(block) // 2**20} MiB. "
                        "Save it with one row to a line."
                    )
                size, lines = size + len(block), lines + int(ends)
                limits.check_bytes(self.name, size)
                limits.check_shape(self.name, lines - 1, 1)
        return size, lines
