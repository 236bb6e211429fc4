"""The README's examples run as written, and the project installs as it says."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def blocks(checkout):
    text = (checkout / "README.md").read_text("utf-8")
    return lambda language: re.findall(rf"```{language}\n(.*?)\n```", text, re.DOTALL)


@pytest.fixture(scope="module")
def survey(checkout):
    return runpy.run_path(str(checkout / "examples/make_survey.py"))["make_survey"]()


def test_the_commands_estimate_the_hidden_incomes(blocks, checkout, survey, tmp_path):
    (tmp_path / "examples").mkdir()
    shutil.copy(checkout / "examples/synthetic_survey.csv", tmp_path / "examples")
    for arguments in re.findall(r"\.venv/bin/weaklabel (.*)", "\n".join(blocks("sh"))):
        line = [sys.executable, "-m", "weaklabel", *shlex.split(arguments)]
        subprocess.run(line, cwd=tmp_path, check=True)
    income = survey[1]
    own, new = (
        np.sqrt(np.mean((pd.read_csv(tmp_path / name)["prediction"] - income) ** 2))
        for name in ("run/estimates.csv", "predictions.csv")
    )
    assert own < new < 0.7 * income.std()


def test_the_python_example_learns_the_hidden_target(blocks, tmp_path):
    check = "assert np.std(wl.load('model.wlm').predict(X) - y) < 0.4 * y.std()"
    (tmp_path / "example.py").write_text("\n".join([*blocks("python"), check]), "utf-8")
    assert subprocess.run([sys.executable, "example.py"], cwd=tmp_path).returncode == 0


def test_the_example_table_is_what_its_script_makes(checkout, survey):
    saved = (checkout / "examples/synthetic_survey.csv").read_text("utf-8")
    assert survey[0].to_csv(index=False, lineterminator="\n") == saved


def test_ci_runs_the_readmes_test_command(blocks, checkout):
    (line,) = (block for block in blocks("sh") if "tox" in block)
    assert line in (checkout / ".ci/run").read_text("utf-8").splitlines()


def test_links_lead_somewhere_and_every_page_is_listed(checkout):
    pages, linked = sorted(checkout.glob("docs/*.md")), {}
    for page in [checkout / "README.md", *pages]:
        targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
        linked[page.name] = {page.parent / target for target in targets}
    assert [path for paths in linked.values() for path in paths if not path.exists()] == []
    assert set(pages) <= linked["README.md"]


def test_the_main_job_runs_from_a_git_url(checkout, tmp_path):
    """This installs the last commit, so it also finds a file that was never added."""
    pytest.importorskip("hatchling")
    if not (checkout / ".git").exists():
        pytest.skip("this copy is not a git repository")
    site = tmp_path / "site"
    install = ["install", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", *install, f"git+{checkout.as_uri()}"], check=True)
    fit = ["fit", checkout / "examples/synthetic_survey.csv", "--interval", "income"]
    done = subprocess.run(
        [sys.executable, "-v", site / "bin/weaklabel", *fit, "--trials=1", "--jobs=1", "--out=run"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert (tmp_path / "run/report.html").exists(), done.stderr[-3000:]
    assert str(site / "weaklabel_plugins/models/__init__.py") in done.stderr
