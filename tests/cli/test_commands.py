"""Every command that reads a table, but for `fit`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import weaklabel as wl


def test_inspect_shows_roles_kinds_and_counts(run_command, world):
    text = [f"{low:g} to {low + 10:g}" for low in world.floor]
    text[:3] = "Refused", "90+", "55"
    world.table.assign(answer=text, same=1, skip=world.y).to_csv("d.csv", index=False)
    args = ["inspect", "d.csv", "--id", "item", "--interval", "Answer", "--drop", "skip"]
    found = json.loads(run_command(*args, "--json")[1])
    assert [(each["role"], each["kind"]) for each in found["columns"]] == [
        ("id", None),
        ("feature", "number"),
        ("feature", "number"),
        ("feature", "category"),
        ("label", "interval"),
        ("not used", "left out"),
        ("not used", None),
    ]
    counts = {"exact": 1, "between": 597, "at_least": 1, "at_most": 0, "unlabelled": 1}
    assert found["labels"] == {"intervals": counts | {"target": "answer"}}
    assert (found["scale_fixed"], found["connected"], found["problems"]) == (True, None, [])
    assert found == wl.inspect("d.csv", id="item", interval="Answer", drop="skip")
    assert run_command(*args)[1].endswith("Ready to fit.\n")


def test_inspect_reports_what_would_stop_a_fit(world):
    found = wl.inspect(world.table, drop="item", pairs=[(0, 1), (2, 3), (3, 4)], bounds=(0, 9))
    assert (found["scale_fixed"], found["connected"]) == (False, False)
    assert "2 groups" in repr(found)
    assert "order alone has no units" in found["problems"][0]
    found = wl.inspect(world.table.assign(copy=world.y), target=world.y)
    assert found["scale_fixed"]
    assert '"copy"' in found["problems"][0]
    assert "at least 2" in wl.inspect(world.table, target=world.y, group=[1] * 600)["problems"][0]


@pytest.mark.parametrize("labels", [{}, {"target": np.full(600, np.nan)}])
def test_inspect_needs_no_labels(world, labels):
    found = wl.inspect(world.table.rename(columns={"a": "a\x1b[2J"}), **labels)
    assert found["problems"] == ["no row has a label"]
    assert "category" in repr(found)
    assert "\x1b" not in repr(found)


def test_evaluate_agrees_with_scipy(world, fresh):
    model = wl.train(world.table, id="item", target=world.y)
    mean, high = model.predict_quantiles(fresh.table, stats.norm.cdf([0, 1])).T
    normal, (winner, loser) = stats.norm(mean, high - mean), fresh.ends.T
    chances = {
        "exact": normal.pdf(fresh.y),
        "brackets": normal.cdf(fresh.floor + 10) - normal.cdf(fresh.floor),
        "censored": np.where(fresh.y < 55, normal.pdf(fresh.y), normal.sf(55)),
        "pairs": stats.norm.cdf((mean[winner] - mean[loser]) / np.sqrt(2) / (high - mean)[0]),
    }
    found = {kind: model.evaluate(fresh.table, **fresh.labels(kind)) for kind in chances}
    for kind, chance in chances.items():
        assert found[kind]["loss"] == pytest.approx(-np.log(chance).mean(), rel=1e-5)
    assert found["exact"]["rmse"] == pytest.approx(np.sqrt(np.mean((mean - fresh.y) ** 2)))
    assert found["pairs"]["pair_accuracy"] == pytest.approx((mean[winner] > mean[loser]).mean())
    weights = np.arange(600) % 3
    loss = model.evaluate(fresh.table, target=fresh.y, weight=weights)["loss"]
    assert loss == pytest.approx(np.average(-np.log(chances["exact"]), weights=weights))


@pytest.mark.parametrize("trained", ["brackets", "censored", "pairs", "mixed", "crossover"])
def test_any_model_is_scored_on_any_labels(fitted, fresh, trained):
    model = fitted(trained)
    for kind in ("brackets", "censored", "pairs", "mixed"):
        assert 0 < model.evaluate(fresh.table, **fresh.labels(kind))["loss"] < 5
    assert model.evaluate(fresh.table, target=fresh.y)["rmse"] < 0.5 * fresh.y.std()
    assert model.evaluate(fresh.table, quantiles=fresh.quantiles)["quantile_gap"] < 0.15


def test_evaluate_allows_for_careless_judges(world, fresh):
    def careless(each):
        flip = np.random.default_rng(0).random(len(each.ends)) < 0.2
        return pd.DataFrame(np.where(flip[:, None], each.pairs.values[:, ::-1], each.pairs.values))

    labels = {"pairs": careless(world), "target": world.y}
    model = world.fit("exact", **labels)
    assert model.evaluate(fresh.table, pairs=careless(fresh))["loss"] < np.log(2)  # beats a coin


def test_an_impossible_label_is_counted_and_hides_nothing(run_command, world, fresh):
    wl.train(world.table, id="item", target=world.y, transform="log").save("m.wlm")
    fresh.table.assign(y=np.append(-5, fresh.y[1:]), none="").to_csv("d.csv", index=False)
    _, out, err = run_command("evaluate", "m.wlm", "d.csv", "--target", "y", "--json")
    rest = wl.load("m.wlm").evaluate(fresh.table[1:], target=fresh.y[1:])
    assert json.loads(out)["impossible"] == 1
    assert json.loads(out)["loss"] == pytest.approx(rest["loss"])
    assert "no chance to 1 of the labels" in err
    status, _, err = run_command("evaluate", "m.wlm", "d.csv", "--target", "none")
    assert status == 2
    assert "no row of d.csv has a label" in err


def test_predict_says_how_the_table_was_read(run_command, fitted, fresh):
    fitted("exact").save("m.wlm")
    Path("d.csv").write_text("Spring batch\n\n" + fresh.table[:5].to_csv(index=False))
    status, out, err = run_command("predict", "m.wlm", "d.csv")
    assert (status, len(out.splitlines())) == (0, 6)
    assert out.startswith("item,prediction,median,lower,upper\n0000,")
    assert err.startswith("Note: ")


def test_predict_takes_levels_a_limit_kept_columns_and_labels(run_command, fitted, fresh):
    fitted("exact").save("m.wlm")
    fresh.table[:5].assign(zip="00501", age=60).to_csv("d.csv", index=False)
    args = "--levels", "0.5,0.95", "--above", "59", "--keep", "zip", "--lower", "age"
    header, first = run_command("predict", "m.wlm", "d.csv", *args)[1].splitlines()[:2]
    assert header == "item,zip,prediction,median,lower,upper,q0.5,q0.95,p_above"
    assert first.startswith("0000,00501,")
    assert first.endswith(",1")


def test_stats_impute_and_explain_write_what_python_gives(run_command, fitted, world):
    world.table.assign(lo=world.floor, hi=world.floor + 10)[:80].to_csv("d.csv", index=False)
    labels, flags = (
        {"id": "item", "lower": "lo", "upper": "hi"},
        ["--id", "item", "--lower", "lo", "--upper", "hi"],
    )
    fitted("exact").save("m.wlm")
    for args, wanted in [
        (
            ["stats", "d.csv", *flags, "--by", "kind", "--below", "45"],
            wl.stats("d.csv", by="kind", below=45, **labels),
        ),
        (["impute", "d.csv", *flags, "--draws", "2"], wl.impute("d.csv", draws=2, **labels)),
        (["explain", "m.wlm", "d.csv"], wl.load("m.wlm").explain("d.csv")),
    ]:
        assert run_command(*args, "--out", "o.parquet")[0] == 0
        pd.testing.assert_frame_equal(pd.read_parquet("o.parquet"), wanted, check_dtype=False)
        status, _, err = run_command(*args, "--out", "./d.csv")
        assert (status, "would overwrite an input" in err) == (2, True)


def test_running_out_of_memory_is_one_line(run_command, monkeypatch):
    monkeypatch.setattr("weaklabel.api.answers.read_dataset", lambda *a, **k: np.empty(2**58, "u1"))
    status, _, err = run_command("stats", "d.csv")
    assert (status, err.count("\n"), "out of memory" in err) == (1, 1, True)
