"""Small synthetic data, and a way to make plugins look installed."""

import re
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 2)), columns=["a", "b"])
    return frame.assign(y=20 + 3 * frame["a"] + rng.normal(size=120))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a distribution with one module and its entry point on the path."""
    modules = []

    def install(distribution, source):
        module = distribution.replace("-", "_")
        info = tmp_path / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[weaklabel]\n{module} = {module}\n")
        (tmp_path / f"{module}.py").write_text("import weaklabel as wl\n" + textwrap.dedent(source))
        monkeypatch.syspath_prepend(tmp_path)
        modules.append(module)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture(scope="session")
def blocks(checkout):
    """Read a page's fenced blocks, as (language, file name, code)."""

    def blocks(page):
        text = (checkout / "docs" / page).read_text("utf-8")
        return re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', text, re.M | re.S)

    return blocks
