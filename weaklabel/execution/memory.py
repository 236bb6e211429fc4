"""How many workers the memory has room for. This module imports nothing heavy."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

#: A worker's interpreter and libraries, with a small fit.
_WORKER_BYTES = 300 * 2**20
#: A fit holds its fold's rows, a basis and a weighted copy of that; and vectors for its labels.
_COPIES, _ROW_BYTES = 4, 400
_ROOT = Path("/")


def room_for(jobs: int, rows: int = 0, feature_bytes: int = 0) -> int:
    """As many of these workers as fit beside the driver, and at least one."""
    each = _WORKER_BYTES + _COPIES * feature_bytes + _ROW_BYTES * rows
    return max(int(min(min(_free(), default=math.inf) / each - 1, jobs)), 1)


def _free() -> Iterator[int]:
    """The bytes that Linux can still give: on the machine, and in each cgroup that holds us."""
    with suppress(OSError, KeyError):
        yield 1024 * _figures(_ROOT / "proc/meminfo")["MemAvailable"]
    with suppress(OSError):
        text = (_ROOT / "proc/self/cgroup").read_text()
        for mount, own in re.findall(r"^\d+:(memory|):/(.*)", text, re.MULTILINE):
            limit, used = ("limit_in_bytes", "total_rss") if mount else ("max", "anon")
            for group in (Path(own), *Path(own).parents):
                folder = _ROOT / "sys/fs/cgroup" / mount / group
                with suppress(OSError, KeyError, ValueError):  # this group has no limit
                    most = int((folder / f"memory.{limit}").read_text())
                    yield most - _figures(folder / "memory.stat")[used]


def _figures(path: Path) -> dict[str, int]:
    return {name: int(size) for name, size in re.findall(r"(\w+):? +(\d+)", path.read_text())}
