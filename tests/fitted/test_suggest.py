import io
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.fitted.beliefs import Beliefs

QUICK = ["--models", "linear", "--trials", "1", "--jobs", "1"]


def unordered(frame):
    return {frozenset(pair) for pair in frame.iloc[:, :2].to_numpy().tolist()}


@pytest.mark.parametrize("kind", ["pairs", "mixed", "crossover"])
def test_pairs_are_new_distinct_and_close(fitted, world, kind):
    found = fitted(kind).suggest(200)
    assert list(found) == ["left", "right", "result"]
    assert len(unordered(found) - unordered(world.pairs)) == 200
    gaps = world.y[found["left"].astype(int)] - world.y[found["right"].astype(int)]
    assert np.abs(gaps).mean() < 0.5 * (world.y[world.ends] @ [1, -1]).mean()
    assert found.equals(fitted(kind).suggest(200))


def test_two_rows_with_exact_values_are_not_worth_comparing(fitted, world):
    found = fitted("mixed").suggest(100)[["left", "right"]].astype(int).to_numpy()
    assert not (world.y[found] % 1 < 0.2).all(axis=1).any()


def test_it_runs_out_of_pairs():
    asked = [(0, 1), (1, 2), (3, 2), (4, 3), (0, 4)]
    model = wl.train(np.zeros((5, 1)), pairs=asked, quantiles={0.25: 1, 0.75: 2})
    found = unordered(model.suggest(50))
    assert found == {frozenset(pair) for pair in [(0, 2), (0, 3), (1, 3), (1, 4), (2, 4)]}


def test_a_large_table_is_sampled():
    random = np.random.default_rng(0)
    X = random.normal(size=(40_000, 2))
    pairs = random.integers(len(X), size=(3000, 2))
    y = X[:, 0] + 0.3 * random.normal(size=len(X))
    pairs = np.where((y[pairs] @ [1, -1] > 0)[:, None], pairs, pairs[:, ::-1])
    model = wl.train(X, pairs=pairs, quantiles={0.25: 1, 0.75: 2})
    assert len(Beliefs.of(model.training).ids) == 5000
    found = model.suggest(500)
    assert len(unordered(found)) == 500
    assert np.abs(X[found["left"], 0] - X[found["right"], 0]).mean() < 0.3


def test_the_file_goes_back_to_fit(run_command, world):
    names = {"0001": "=1+1", "0002": "a,b"}
    world.table[:30].replace(names).to_csv("items.csv", index=False)
    first = world.table["item"][:30].replace(names).to_numpy()[np.argsort(-world.y[:30])]
    pd.DataFrame({"winner": first[:-1], "loser": first[1:]}).to_csv("old.csv", index=False)
    fit = ["fit", "items.csv", "--id", "item", "--quantiles", "0.25=43,0.75=59", *QUICK]
    assert run_command(*fit, "--pairs", "old.csv", "--out", "run")[0] == 0
    assert "How far to trust it" in Path("run/report.html").read_text("utf-8")
    Path("items.csv").rename("away.csv")
    status, out, err = run_command("suggest", "run", "-n", 1000)
    assert (status, len(pd.read_csv(io.StringIO(out)))) == (0, 30 * 29 // 2 - 29)
    assert "only 406 pairs" in err
    assert "'=1+1" in out
    assert "0003" in out
    for _ in range(2):  # a file with no answers may be replaced
        assert run_command("suggest", "run", "-n", 200, "--out", "new.csv")[0] == 0
    answers = pd.read_csv("new.csv", dtype=str).assign(result=["left", "right", "tie", ""] * 50)
    answers.to_csv("new.csv", index=False)
    for precious in ("new.csv", "old.csv", "run/model.wlm"):
        before = Path(precious).read_bytes()
        assert run_command("suggest", "run", "--out", precious)[0] == 2
        assert Path(precious).read_bytes() == before
    Path("away.csv").rename("items.csv")
    assert run_command(*fit, "--pairs", "old.csv", "--pairs", "new.csv", "--out", "run2")[0] == 0
    assert wl.load("run2").summary["labels"]["pairs"]["pairs"] == 29 + 150
    assert len(wl.suggest("run2", 1000)) == 406 - 150


def test_refusals(fitted, run_command):
    model = fitted("pairs")
    model.save("m.wlm")
    for path in ("m.wlm", "nowhere"):
        status, _, err = run_command("suggest", path)
        assert status == 2
        assert "not a finished run" in err
    with pytest.raises(wl.InputError, match="run folder"):
        replace(model, training=None).suggest()
    with pytest.raises(wl.InputError, match="whole number"):
        model.suggest(0)


@pytest.mark.parametrize(("name", "ratio"), [("weak features", 0.8), ("careless judges", 0.95)])
def test_suggested_pairs_beat_random_ones(checkout, name, ratio):
    benchmark = runpy.run_path(checkout / "benchmarks" / "suggest.py")
    scenario = benchmark["SCENARIOS"][name]
    plain, chosen = (
        np.mean([benchmark["errors"](scenario, seed, arm)[-1] for seed in range(3)], axis=0)
        for arm in (False, True)
    )
    assert chosen[0] < ratio * plain[0]
    assert chosen[1] < 1.05 * plain[1]  # choosing pairs must not spoil predictions for new rows
