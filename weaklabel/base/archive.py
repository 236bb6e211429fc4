"""The container of a model file: a ZIP of one JSON manifest, `.npy` arrays and raw bytes."""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from weaklabel.base.errors import InputError
from weaklabel.base.types import State

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MANIFEST_BYTES = 128 * 2**20
_MANIFEST = "manifest.json"
_TAG = "$"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` only once it is whole and on disk."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_archive(path: Path, state: State, compress: bool = True) -> None:
    """Write a state atomically."""
    members: dict[str, bytes] = {}
    manifest = json.dumps(_pack(state, members), allow_nan=False)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in {_MANIFEST: manifest.encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, 1)


def read_archive(path: Path) -> State:
    """Read a state. Nothing in the file is run, and its size is checked before it is unpacked."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if (
                size > MAX_UNPACKED_BYTES
                or archive.getinfo(_MANIFEST).file_size > MAX_MANIFEST_BYTES
            ):
                raise InputError(
                    f"{path} unpacks to {size / 2**20:,.0f} MiB, past the limit for a model file "
                    f"({MAX_UNPACKED_BYTES >> 20:,} MiB; manifest {MAX_MANIFEST_BYTES >> 20} MiB)"
                )
            unread = set(archive.namelist())

            def read(name: str) -> bytes:
                unread.remove(name)  # each member is read once, so the size limit holds
                with archive.open(name) as member:
                    return member.read(archive.getinfo(name).file_size)

            state: State = _unpack(json.loads(read(_MANIFEST)), read)
            return dict(state)
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a weaklabel model: {error}") from error


_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, KeyError, MemoryError, OSError, RuntimeError,
    TypeError, ValueError,
)  # fmt: skip


def _pack(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {_TAG: "float", "value": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_pack(item, members) for item in value]
    if isinstance(value, Mapping):
        if _TAG in value or not all(isinstance(key, str) for key in value):
            return {_TAG: "dict", "value": _pack(list(value.items()), members)}
        return {key: _pack(item, members) for key, item in value.items()}
    if sparse.issparse(value):
        matrix = sparse.csr_array(value)
        parts = [matrix.data, matrix.indices, matrix.indptr, matrix.shape]
        return {_TAG: "sparse", "value": _pack(parts, members)}
    kind = "bin"
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        kind, value = "npy", buffer.getvalue()
    if not isinstance(value, bytes | bytearray):
        raise InputError(
            f"a model file cannot hold a {type(value).__name__}, as it uses no pickle. "
            "The plugin should override state() and restore()"
        )
    name = f"{len(members)}.{kind}"
    members[name] = bytes(value)
    return {_TAG: kind, "value": name}


def _unpack(value: Any, read: Any) -> Any:
    if isinstance(value, list):
        return [_unpack(item, read) for item in value]
    if not isinstance(value, dict):
        return value
    if _TAG not in value:
        return {key: _unpack(item, read) for key, item in value.items()}
    kind, content = value[_TAG], _unpack(value["value"], read)
    if kind == "npy":
        return np.load(io.BytesIO(read(content)), allow_pickle=False)
    if kind == "sparse":
        matrix = sparse.csr_array(tuple(content[:3]), shape=tuple(content[3]))
        matrix.check_format()
        return matrix
    return {"float": float, "dict": dict, "bin": read}[kind](content)
