"""Small synthetic problems, fitted once."""

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.cli import main

QUICK = {"models": ["linear"], "trials": 2, "jobs": 1}


class World:
    """y = 50 + 10a + 5·(kind is "z") + noise of s.d. 3. The column `idle` does nothing."""

    def __init__(self, rows=600, seed=0):
        random = np.random.default_rng(seed)
        a, kind = random.normal(size=rows), random.choice(["x", "y", "z"], rows)
        ids = [f"{k:04}" for k in range(rows)]
        self.table = pd.DataFrame({"item": ids, "a": a, "idle": random.random(rows), "kind": kind})
        self.y = 50 + 10 * a + 5 * (kind == "z") + 3 * random.normal(size=rows)
        self.floor = self.y // 10 * 10
        self.quantiles = {p: float(np.quantile(self.y, p)) for p in (0.1, 0.5, 0.9)}
        left = random.integers(rows, size=2 * rows)
        ends = np.column_stack([left, (left + random.integers(1, rows, len(left))) % rows])
        self.ends = np.where((self.y[ends] @ [1, -1] > 0)[:, None], ends, ends[:, ::-1])
        self.pairs = pd.DataFrame(np.array(ids)[self.ends], columns=["winner", "loser"])

    def labels(self, kind):
        return {
            "exact": {"target": self.y},
            "brackets": {"lower": self.floor, "upper": self.floor + 10},
            "censored": {"target": np.minimum(self.y, 55), "event": self.y < 55},
            "pairs": {"pairs": self.pairs, "quantiles": self.quantiles},
            "crossover": {"pairs": self.pairs, "quantiles": self.quantiles},
            "mixed": {"pairs": self.pairs, "target": np.where(self.y % 1 < 0.2, self.y, np.nan)},
        }[kind]

    def fit(self, kind, table=None, **options):
        rule = {"rule": "crossover", "trials": 7} if kind == "crossover" else {}
        table = self.table if table is None else table
        return wl.autotune(table, id="item", **(QUICK | rule | self.labels(kind) | options))


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def fresh():
    """New rows from the same world."""
    return World(seed=1)


@pytest.fixture(scope="session")
def fitted(world):
    models = {}
    return lambda kind: models.get(kind) or models.setdefault(kind, world.fit(kind))


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `weaklabel` in an empty folder, and returns its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return stop.value.code, *capsys.readouterr()

    return run
