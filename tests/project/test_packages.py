"""Scaffolds and the example packages, installed with pip in an environment of their own."""

import ast
import json
import os
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.cli import main

SCAFFOLDS = {"supervision": "my-labels", "model": "My_Model", "rule": "top3"}


def new_plugin(*args):
    with pytest.raises(SystemExit) as stopped:
        main(["new-plugin", *map(str, args)])
    return stopped.value.code


def environment(root):
    """Make a virtual environment that borrows this one's packages. Returns a way to run in it."""
    venv.create(root, symlinks=True)
    borrowed = "".join(
        f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()
    )
    Path(sysconfig.get_path("purelib", "venv", {"base": root}), "borrow.pth").write_text(borrowed)
    for tool in ("weaklabel", "pip", "pytest"):
        (root / "bin" / tool).write_text(f'#!/bin/sh\nexec python -m {tool} "$@"\n')
        (root / "bin" / tool).chmod(0o755)
    # pip reads this 0 as "do not isolate".
    offline = {"PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1"}
    variables = {**os.environ, **offline, "PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    def run(script, cwd):
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_scaffolds_and_examples_work_once_installed(tmp_path, checkout, data):
    pytest.importorskip("hatchling")
    pytest.importorskip("lightgbm")
    for kind, name in SCAFFOLDS.items():
        assert new_plugin(name, "--kind", kind, "--out", tmp_path / kind) == 0
    (tmp_path / "examples").symlink_to(checkout / "examples" / "plugins")
    run, folders = environment(tmp_path / "env"), "./supervision ./model ./rule examples/*"
    run(f"pip install -q {folders}", tmp_path)

    listed = json.loads(run("weaklabel plugins --json", tmp_path))
    assert {(r["kind"], r["name"]) for r in listed if r["distribution"] != "weaklabel"} == {
        *SCAFFOLDS.items(),
        ("supervision", "group_means"),
        ("model", "lightgbm"),
    }
    run(f"pytest -q -c /dev/null -p no:cacheprovider --rootdir . {folders}", tmp_path)

    batch = np.arange(len(data)) // 3
    table = data.drop(columns="y").assign(
        batch=batch, mean=data["y"].groupby(batch).transform("mean")
    )
    table.assign(rounded=data["y"].round()[::10]).to_csv(tmp_path / "data.csv", index=False)
    ranked = data["y"].sort_values().index
    pd.DataFrame({"winner": ranked[60:], "loser": ranked[:60]}).to_csv(tmp_path / "pairs.csv")
    run(
        "weaklabel fit data.csv --group-mean mean --mean-of batch --my-labels rounded "
        "--pairs pairs.csv --models My_Model,lightgbm --rule top3 --trials 2 --jobs 1 --out run\n"
        "weaklabel predict run data.csv --out predicted.csv",
        tmp_path,
    )
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert summary["rule"] == "top3"
    assert set(summary["labels"]) == {"group_means", "my-labels", "pairs"}
    assert (pd.read_csv(tmp_path / "run" / "leaderboard.csv")["weight"] > 0).sum() == 2
    errors = pd.read_csv(tmp_path / "predicted.csv")["prediction"] - data["y"]
    assert np.sqrt(np.mean(errors**2)) < 0.7 * data["y"].std()


def test_the_tutorial(tmp_path, blocks):
    pytest.importorskip("editables")
    run, notebook, shell = environment(tmp_path / "env"), [], []
    for language, name, code in blocks("plugins.md"):
        if name:
            (tmp_path / name).write_text(code)
        else:
            {"python": notebook, "sh": shell}[language].append(code)
    claim = (
        "plain = wl.load('steps.wlm', [Steps])\n"
        "assert (better.predict(df) - truth).std() < (plain.predict(df) - truth).std()"
    )
    (tmp_path / "notebook.py").write_text("\n".join([*notebook, claim]))
    assert "weaklabel-waves" in run("\n".join(["python notebook.py", *shell]), tmp_path)
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 300
    assert len((tmp_path / "readings.py").read_text().splitlines()) <= 40


@pytest.mark.parametrize(("kind", "limit"), [("supervision", 40), ("model", 40), ("rule", 15)])
def test_a_scaffold_is_short(tmp_path, kind, limit):
    assert new_plugin("demo", "--kind", kind, "--out", tmp_path) == 0
    sources = list(tmp_path.glob("weaklabel_demo/*.py"))
    assert len(sources) == 2
    assert sum(len(path.read_text().splitlines()) for path in sources) <= limit


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../up", "rule"),
        ("3d", "rule"),
        ("linear", "model"),
        ("seed", "supervision"),
        ("in", "supervision"),
    ],
)
def test_a_name_that_could_not_work_is_refused(tmp_path, capsys, name, kind):
    assert new_plugin(name, "--kind", kind, "--out", tmp_path / "new") == 2
    assert name in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("taken", ["README.md", "tests"])
def test_nothing_is_overwritten(tmp_path, taken):
    (tmp_path / taken).write_text("mine")
    assert new_plugin("demo", "--kind", "rule", "--out", tmp_path) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_examples_use_public_names_alone(checkout):
    paths = list(checkout.glob("examples/plugins/*/weaklabel_*/*.py"))
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {
        alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
    }
    assert {name for name in imported if name.startswith("weaklabel")} == {"weaklabel"}
    used = {n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "wl"}
    assert {"Model", "Supervision"} <= used <= set(wl.__all__)
