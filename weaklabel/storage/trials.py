"""Keeps ended trials: on disk for a later resume, and in memory only up to a limit."""

import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from weaklabel.base.archive import read_archive, write_archive
from weaklabel.base.errors import InputError
from weaklabel.contracts.trial import Result, Setup
from weaklabel.distributions.link import Link

#: Past this many bytes of scores and models, further trials are held on disk alone.
MEMORY_BYTES = 128 * 2**20
_BULKY = ("scores", "state")


class _OnDisk(Result):
    """A result whose scores and model are read each time that they are used."""

    def __init__(self, result: Result, path: Path) -> None:
        vars(self).update({k: v for k, v in vars(result).items() if k not in _BULKY})
        self._path = path

    def __getattr__(self, name: str) -> Any:
        if name not in _BULKY:
            raise AttributeError(name)
        return read_archive(self._path)[name]


class TrialStore:
    """A file for each trial in `folder`. With no folder, only the overflow is written.

    Attributes
    ----------
    earlier : the trials that the folder already held.
    unreadable : the names of its files that could not be read. Their trials are left out.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._held = folder, 0
        self._overflow: tempfile.TemporaryDirectory[str] | None = None
        self.earlier: list[Result] = []
        self.unreadable: list[str] = []
        for path in sorted(folder.glob("*.zip")) if folder else []:
            try:
                self.earlier.append(self._hold(_read(path), path))
            except InputError:
                self.unreadable.append(path.name)

    def keep(self, result: Result) -> Result:
        """Store a result, and return what to hold in its place."""
        if self._folder is None and self._held + _size(vars(result)) <= MEMORY_BYTES:
            return self._hold(result, None)
        path = (self._folder or self._temporary()) / f"{result.number:06}.{result.status}.zip"
        saved = vars(result) | {"setup": asdict(result.setup), "link": result.link.state()}
        saved["setup"]["params"] = {k: plain(v) for k, v in result.setup.params.items()}
        write_archive(path, saved, compress=False)
        return self._hold(result, path)

    def _hold(self, result: Result, path: Path | None) -> Result:
        size = _size(vars(result))
        if path is not None and self._held + size > MEMORY_BYTES:
            return _OnDisk(result, path)
        self._held += size
        return result

    def _temporary(self) -> Path:
        self._overflow = self._overflow or tempfile.TemporaryDirectory(prefix="weaklabel-")
        return Path(self._overflow.name)

    def close(self) -> None:
        """Remove the overflow."""
        if self._overflow:
            self._overflow.cleanup()


def plain(value: Any) -> Any:
    """A parameter's value if a file can hold it, and else a description of it."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else repr(value)


def _read(path: Path) -> Result:
    saved = read_archive(path)
    return Result(
        **{**saved, "setup": Setup(**saved["setup"]), "link": Link.restore(saved["link"])}
    )


def _size(value: Any) -> int:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    if isinstance(value, bytes | bytearray | str):
        return len(value)
    if hasattr(value, "nnz"):
        return 12 * int(value.nnz)
    return int(getattr(value, "nbytes", 8))
