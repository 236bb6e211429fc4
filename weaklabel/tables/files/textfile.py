"""A text file, plain or compressed, that is known to be within the size limits."""

import io
from pathlib import Path
from typing import Any, TextIO

import chardet
import numpy as np
import pyarrow as pa

from weaklabel.base.errors import InputError
from weaklabel.tables.files import limits

# A table has too little prose to tell code pages apart: offered more, "£10-£20" comes out as Thai.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
_ASCII = bytes(range(128))
_SAMPLE_BYTES = 2**16


class TextFile:
    """Opens the same text as often as needed.

    Attributes
    ----------
    size, lines : its unpacked bytes, and its line ends.
    """

    def __init__(
        self, source: Path | bytes, name: str, compression: str | None, encoding: str | None
    ) -> None:
        self.name = name
        self._source = source
        self._compression = compression
        if isinstance(source, Path):
            limits.check_bytes(name, source.stat().st_size)
        self.size, self.lines, sample = self._measure()
        found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
        self.encoding = found["encoding"] or "utf-8"
        # A byte-order mark is proof, and one --encoding serves all of a command's files.
        if encoding and self.encoding in ("utf-8", "cp1252"):
            self.encoding = encoding

    def bytes(self) -> Any:
        """A stream of its unpacked bytes."""
        source = self._source if isinstance(self._source, Path) else pa.py_buffer(self._source)
        return pa.input_stream(source, compression=self._compression)

    def text(self) -> TextIO:
        """A stream of its text."""
        return io.TextIOWrapper(self.bytes(), self.encoding, newline="")

    def _measure(self) -> tuple[int, int, bytearray]:
        """Its size, its line ends, and its first bytes from where it stops being ASCII.

        Little is kept, so a file past the limits costs no memory.
        """
        size, lines, run, sample = 0, 0, 0, bytearray()
        with self.bytes() as stream:
            while block := stream.read(limits.MAX_LINE_BYTES):
                ends = np.count_nonzero(np.frombuffer(block, np.uint8) == 10) or block.count(b"\r")
                end = b"\n" if b"\n" in block else b"\r"
                if run + (block.find(end) if ends else len(block)) >= limits.MAX_LINE_BYTES:
                    raise InputError(
                        f"{self.name} has a line over the limit of {limits.MAX_LINE_BYTES >> 20} "
                        "MiB. Save it with one row to a line."
                    )
                run = len(block) - 1 - block.rfind(end) if ends else run + len(block)
                size, lines = size + len(block), lines + int(ends)
                if len(sample) < _SAMPLE_BYTES and (sample or not block.isascii()):
                    sample += (block if sample else block.lstrip(_ASCII))[:_SAMPLE_BYTES]
                limits.check_bytes(self.name, size)
                limits.check_shape(self.name, lines - 1, 1)
        return size, lines, sample
