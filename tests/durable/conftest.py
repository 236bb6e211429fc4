import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl

PLUGIN = str(Path(__file__).with_name("troubled.py"))


@pytest.fixture(autouse=True)
def _ctrl_c_works():
    """A shell starts background jobs with Ctrl-C ignored, and their children inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def frame():
    """A synthetic table whose target is known to the nearest unit."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    low = np.floor(X @ [1.0, -1.0, 0.5] + 0.3 * rng.normal(size=150))
    return pd.DataFrame(X, columns=["a", "b", "c"]).assign(lo=low, hi=low + 1)


@pytest.fixture
def fit(frame):
    """`autotune` on that table: by default in this process, with the plugin's quick model."""

    def run(data=frame, **keywords):
        defaults = {"models": ["steps"], "jobs": 1, "transform": "identity", "plugins": [PLUGIN]}
        return wl.autotune(data, lower="lo", upper="hi", **defaults | keywords)

    return run


@pytest.fixture
def command(frame, tmp_path):
    """`weaklabel fit` in a process of its own, writing `tmp_path / "run"`."""
    frame.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "temp").mkdir()

    def run(*flags, **environment):
        fixed = "fit data.csv --lower lo --upper hi --transform identity --models steps --out run"
        return subprocess.run(
            [sys.executable, "-m", "weaklabel", *fixed.split(), "--plugin", PLUGIN, *flags],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "temp")} | environment,
            capture_output=True,  # workers hold the pipe too, so this waits for them to end
            text=True,
            timeout=120,
        )

    return run
