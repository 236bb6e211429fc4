"""The experiments' scripts run, at a small size and on synthetic stand-ins for their data."""

import re
import runpy
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def run(checkout, monkeypatch, capsys):
    """Run a script, and return the first figure of each row of its tables."""

    def run(script, *arguments):
        folder = checkout / "examples" / "papers"
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(folder / script), run_name="__main__")
        rows = re.findall(r"^\| ([^|]+) \| ([\d.]+)", capsys.readouterr().out, re.MULTILINE)
        return {name: float(figure) for name, figure in rows}

    return run


def test_synthetic(run):
    pytest.importorskip("torch")
    rows = run("synthetic.py", "--epochs", 1, "--folds", 1, "--trials", 1)
    assert any("crossover" in name or "chosen" in name for name in rows)
    assert rows["autotune"] < rows["constant"]


def test_appliances(run, tmp_path):
    pytest.importorskip("torch")
    table = pd.DataFrame(np.random.default_rng(0).random((200, 3)), columns=["date", "T1", "T2"])
    table.assign(Appliances=100 * table["T1"]).to_csv(tmp_path / "data.csv", index=False)
    rows = run("appliances.py", tmp_path / "data.csv", "--epochs", 1, "--folds", 2, "--parts", "m")
    assert list(rows) == ["2", "3", "4", "5"]


def test_boston(run, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["rm", "age"])
    table.assign(medv=25 + 5 * table["rm"] + np.resize([-1, 1], 50)).to_csv(
        tmp_path / "data.csv", index=False
    )
    rows = run("boston.py", tmp_path / "data.csv", "--splits", 1, "--trials", 1)
    assert len(rows) == 9
    assert rows["EM, two-sided"] < 10


def test_compounds(run, tmp_path):
    pytest.importorskip("rdkit")
    smiles = ["C" * n + end for n in range(1, 11) for end in ("O", "N", "Cl")]
    table = pd.DataFrame({"smiles": smiles, "canonical_smiles": smiles})
    table["measured log solubility in mols per litre"] = -0.1 * np.arange(30)
    table["standard_value"] = 10 ** (0.1 * np.arange(30))
    table["standard_relation"] = np.resize(["=", "=", "=", ">"], 30)
    table.to_csv(tmp_path / "data.csv", index=False)
    for option in ("--esol", "--aromatase"):
        rows = run("compounds.py", option, tmp_path / "data.csv", "--splits", 1)
        assert len(rows) == 4
        assert rows["EM"] < 0.75  # the target's variance
