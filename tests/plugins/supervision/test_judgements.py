"""Fits to synthetic judgements, against the truth and against choix."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl

QUICK = {"trials": 1, "jobs": 1, "models": ["linear"]}


def log_of(y, count, error=1.0, margin=0.0, advantage=0.0, seed=0):
    rng = np.random.default_rng(seed)
    left = rng.integers(len(y), size=count)
    right = (left + rng.integers(1, len(y), count)) % len(y)
    lead = y[left] - y[right] + advantage + error * rng.normal(size=count)
    result = np.select([lead > margin, lead < -margin], ["left", "right"], "tie")
    return pd.DataFrame({"left": left, "right": right, "result": result})


def values(size, seed=1):
    y = np.random.default_rng(seed).normal(size=size)
    return (y - y.mean()) / y.std()


def held(frame, y, prefix=""):
    return np.mean((frame[f"{prefix}lower"] <= y) & (y <= frame[f"{prefix}upper"]))


@pytest.mark.parametrize(
    ("size", "count", "error"), [(300, 300, 0.92), (40, 40_000, 0.06), (2000, 20_000, 0.45)]
)
def test_standard_scores_and_their_bands(size, count, error):
    y = values(size)
    model = wl.autotune(np.zeros((size, 1)), pairs=log_of(y, count), **QUICK)
    found = np.sqrt(np.mean((model.estimates["prediction"] - y) ** 2))
    assert found < error
    assert 0.8 < held(model.estimates, y) < 0.98
    assert held(model.training.joint.ranks, 1 + (-y).argsort().argsort(), "rank_") > 0.8
    assert model.summary["reliability"] == pytest.approx(1 - found**2, abs=0.12)
    assert not model.summary["units"]


def test_a_single_fit_learns_the_judges_too():
    y = values(20)
    found = wl.train(pairs=log_of(y, 3000)).estimates
    assert np.sqrt(np.mean((found["prediction"] - y) ** 2)) < 0.15


def test_margin_advantage_and_accuracy():
    y = values(30)
    log = log_of(y, 8000, margin=0.5, advantage=0.3)
    summary = wl.autotune(pairs=log, **QUICK).summary
    learnt = summary["judging"]["pairs"]
    assert (learnt["margin"], learnt["advantage"]) == pytest.approx((0.5, 0.3), abs=0.05)
    assert any("left (first) side has an advantage" in note for note in summary["notes"])
    log = log[log["result"] != "tie"]
    best = np.mean((y[log["left"]] > y[log["right"]]) == (log["result"] == "left"))
    assert summary["heldout"]["pair_accuracy"] == pytest.approx(best, abs=0.01)


def test_from_a_log_to_a_run_folder(run_command):
    y, judge = values(40), np.arange(2000) % 5
    log = log_of(y, 2000, np.where(judge == 0, 100, 0.5))
    log.assign(judge=np.array(["=A1", *"BCDE"])[judge]).to_csv("log.csv", index=False)
    assert run_command("fit", "--pairs", "log.csv", "--trials", 1, "--out", "run")[0] == 0
    judges = pd.read_csv("run/judges.csv").set_index("judge")
    assert (judges["count"] == 400).all()
    assert judges.index[-1] == "'=A1"
    assert judges["reliability"].to_numpy() == pytest.approx([8 / 9] * 4 + [0], abs=0.06)
    assert "standard score" in Path("run/summary.json").read_text("utf-8")
    assert len(wl.suggest("run", 1000)) == 1000  # more than there are pairs


def test_the_judges_error_is_told_from_the_targets_noise():
    x, noise = np.random.default_rng(2).normal(size=(2, 1500))
    model = wl.autotune(x[:, None], pairs=log_of(0.8 * x + 0.6 * noise, 4500), **QUICK)
    forecast = model.predict_frame(x[:, None])
    assert (forecast["upper"] - forecast["lower"]).mean() / 3.29 == pytest.approx(0.6, rel=0.1)
    accuracy = model.summary["heldout"]
    assert accuracy["known_pair_accuracy"] > accuracy["pair_accuracy"] > 0.65


@pytest.mark.parametrize(("bias", "error"), [(0.0, 2.2), (0.8, 7.5)])
def test_anchors_give_units_and_reveal_a_shared_bias(bias, error):
    z = values(150, 10)
    y, log = 50 + 10 * z, log_of(z + bias * values(150, 60), 9000)
    anchors = np.where(np.arange(150) < 20, y, np.nan)
    found = wl.autotune(np.zeros((150, 1)), pairs=log, target=anchors, **QUICK).estimates[20:]
    assert np.sqrt(np.mean((found["prediction"] - y[20:]) ** 2)) < error
    assert held(found, y[20:]) > 0.8


def test_pairs_written_backwards_are_refused():
    y = values(100)
    labels = {"lower": np.floor(y), "upper": np.floor(y) + 1, "pairs": log_of(-y, 200)}
    with pytest.raises(wl.InputError, match="--pairs and the intervals rule each other out"):
        wl.autotune(np.zeros((100, 1)), **labels, **QUICK)


def test_pairs_that_never_cross_sites_leave_wide_bands():
    x, site = values(300), np.arange(300) % 3
    y = x + 0.3 * values(300, 2) + 1.2 * (site - 1)
    log = log_of(y, 4000, 0.1).query("left % 3 == right % 3")
    known = {level: np.quantile(y, level) for level in (0.25, 0.5, 0.75)}
    table = pd.DataFrame({"x": x, "site": np.array(list("abc"))[site]})
    model = wl.autotune(table, pairs=log, quantiles=known, **QUICK)
    assert held(model.predict_frame(table), y) > 0.8
    assert held(model.estimates, y) > 2 / 3  # more than the middle site
    assert any('values of "site"' in note for note in model.summary["notes"])


def test_linear_agrees_with_bradley_terry():
    choix = pytest.importorskip("choix")
    log = log_of(values(8), 500, 2.0)
    ends = log[["left", "right"]].to_numpy()
    ends = np.where((log["result"] == "left").to_numpy()[:, None], ends, ends[:, ::-1])
    model = wl.train(np.eye(8), pairs=ends, params={"alpha": 0}, noise="extreme", sigma=1.0)
    ours, theirs = model.forecast(np.eye(8)), choix.ilsr_pairwise(8, ends.tolist())
    worths = ours.location / ours.scale
    assert worths - worths.mean() == pytest.approx(theirs - theirs.mean(), abs=1e-3)


def test_a_few_items_uneven_quartiles_are_not_read_as_skew():
    y = np.r_[np.linspace(-2, -0.2, 5), np.linspace(-0.15, 0, 5), np.linspace(0.1, 2, 10)]
    known = {level: 100 + np.quantile(y, level) for level in (0.25, 0.5, 0.75)}
    found = wl.autotune(pairs=log_of(y, 3000), quantiles=known, **QUICK).estimates
    assert np.sqrt(np.mean((found["prediction"] - 100 - y) ** 2)) < 0.4 * y.std()
