"""What the speed cases share: synthetic data, a stopwatch, and a watched command."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from weaklabel.tables import write_table

NOISE = 0.5
BOUNDS = "--lower", "lo", "--upper", "hi"


class Row(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


class Ran(NamedTuple):
    """A command's wall time, the peak memory of all its processes, and its notes."""

    seconds: float
    gigabytes: float
    stderr: str


def sample(rows, seed=0, curved=True):
    """20 features, and a target with normal noise."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 20), np.float32)
    y = X[:, :5] @ [0.8, -0.6, 0.4, 0.3, -0.2] + NOISE * rng.standard_normal(rows)
    if curved:
        y += np.sin(2 * X[:, 5]) + 0.7 * X[:, 6] * X[:, 7] + np.abs(X[:, 8])
    return X, y


def brackets(y):
    """The unit interval around each value."""
    return np.floor(y), np.floor(y) + 1


def comparisons(y, count, seed=0):
    """Random pairs of distinct rows, as (winner, loser)."""
    rng = np.random.default_rng(seed)
    left = rng.integers(len(y), size=count)
    right = (left + rng.integers(1, len(y), size=count)) % len(y)
    return np.where((y[left] > y[right])[:, None], np.c_[left, right], np.c_[right, left])


def quartiles(y):
    return {level: float(np.quantile(y, level)) for level in (0.25, 0.5, 0.75)}


def named(X):
    return pd.DataFrame(X).add_prefix("x")


def rmse(predicted, y):
    return float(np.sqrt(np.mean((predicted - y) ** 2)))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


@dataclass
class Bench:
    """The scale of this run, a folder for its files, and the interpreter that has the peers."""

    scale: float
    folder: Path
    peers: str

    def rows(self, full):
        return max(int(full * self.scale), min(full, 300))

    def seconds(self, full):
        return max(round(full * self.scale), 1)

    def write(self, name, frame):
        write_table(frame, self.folder / name)
        return self.folder / name

    def outside(self, peer, **arguments):
        """What a function of speed_outside.py returns, under the peers' interpreter."""
        given, found = self.folder / "given.npz", self.folder / "found.npz"
        np.savez(given, **arguments)
        script = Path(__file__).with_name("speed_outside.py")
        subprocess.run([self.peers, "-I", script, peer, given, found], check=True)
        with np.load(found) as results:
            return [each[()] for each in results.values()]

    def interval_file(self, rows):
        path = self.folder / f"intervals-{rows}.csv"
        if path.exists():
            return path
        X, y = sample(rows)
        lower, upper = brackets(y)
        return self.write(path.name, named(X).assign(lo=lower, hi=upper))

    def pair_files(self, rows, count):
        """The arguments that name a table, its pairs and its quartiles."""
        X, y = sample(rows)
        pairs = pd.DataFrame(comparisons(y, count), columns=["winner", "loser"])
        known = ",".join(f"{level}={value}" for level, value in quartiles(y).items())
        files = self.write("items.csv", named(X)), self.write("pairs.csv", pairs)
        return files[0], "--pairs", files[1], "--quantiles", known

    def fit(self, *arguments):
        """`weaklabel fit` into the folder "run"."""
        return self.command("fit", *arguments, "--out", self.folder / "run", "--overwrite")

    def command(self, *arguments):
        line = [sys.executable, "-m", "weaklabel", *map(str, arguments)]
        with tempfile.TemporaryFile("w+") as log:
            began, peak = time.perf_counter(), 0
            process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=log)
            while not _has_ended(process):
                peak = max(peak, _memory(process))
            seconds = time.perf_counter() - began
            log.seek(0)
            stderr = log.read()
        if process.wait():
            raise RuntimeError(f"{' '.join(line)} failed:\n{stderr}")
        return Ran(seconds, peak / 1e9, stderr)


def _has_ended(process):
    try:
        process.wait(0.2)
    except psutil.TimeoutExpired:
        return False
    return True


def _memory(process):
    """Bytes over a process and its children. Where the system can tell, shared pages count once."""
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                found = each.memory_full_info()
                total += getattr(found, "pss", found.rss)
    return total
