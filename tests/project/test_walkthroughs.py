"""Runs each walk-through's own commands, with a short fixed search in place of its budget."""

import re
import runpy
import shlex
import sys

import pandas as pd
import pytest


@pytest.fixture
def follow(checkout, run_command, monkeypatch):
    def run(line):
        quick = "--trials 1 --jobs 1" + " --models linear" * ("--models" not in line)
        program, *args = shlex.split(re.sub(r"--budget \d+", quick, line))
        if program == "python":
            monkeypatch.setattr(sys, "argv", args)
            runpy.run_path(checkout / "examples/walkthroughs" / args[0], run_name="__main__")
        else:
            status, _, err = run_command(*args)
            assert (program, status) == ("weaklabel", 0), err

    def follow(name):
        pages = "walkthroughs.md", f"walkthroughs/{name}.md"
        text = "".join((checkout / "docs" / page).read_text("utf-8") for page in pages)
        for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, {})
            else:
                for line in code.replace("\\\n", "").splitlines():
                    run(line)

    return follow


def test_brackets(follow):
    follow("brackets")
    estimates, answers = pd.read_csv("income/estimates.csv"), pd.read_csv("survey.csv")["income"]
    assert estimates["prediction"][answers == "$15,000 to 24,999"].between(15e3, 25e3).all()
    assert (estimates["prediction"][answers == "Refused"] > 0).all()
    figures = pd.read_csv("income_figures.csv").set_index(["statistic", "degree"])["estimate"]
    assert figures["share_below"][["none", "school", "university"]].is_monotonic_decreasing
    assert len(pd.read_csv("imputed.csv")) == 20 * len(answers)


def test_detection_limits(follow):
    follow("detection-limits")
    wells, estimates = pd.read_csv("wells.csv"), pd.read_csv("arsenic/estimates.csv")["prediction"]
    assert ((estimates < wells["arsenic"] - 1e-9) == (wells["flag"] == "<")).all()
    means = pd.read_csv("arsenic_figures.csv").query("statistic == 'mean'").set_index("aquifer")
    assert means["upper"]["deep"] < 1 < means["lower"]["shallow"]


def test_lost_sales(follow):
    follow("lost-sales")
    sales, estimates = pd.read_csv("sales.csv"), pd.read_csv("demand/estimates.csv")["prediction"]
    assert ((estimates > sales["sold"] + 1e-9) == (sales["stock_left"] == 0)).all()
    assert pd.read_csv("past.csv").eval("prediction >= sold").all()
    assert pd.read_csv("orders.csv").eval("median < `q0.9` <= upper").all()


def test_pairwise_judgements(follow):
    follow("pairwise-judgements")
    before, after = (pd.read_csv(f"{run}/estimates.csv") for run in ("marks", "marks2"))
    assert (after["upper"] - after["lower"]).mean() < (before["upper"] - before["lower"]).mean()
