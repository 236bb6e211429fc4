import numpy as np
import pandas as pd
import pytest

import weaklabel as wl


def test_the_table_comes_back_once_for_each_draw_inside_its_labels(world):
    table = world.table.assign(value=world.floor, top=world.floor + 10)
    table.loc[:9, ["value", "top"]] = np.nan
    table.loc[10:19, "top"] = table["value"]
    out = wl.impute(table, id="item", lower="value", upper="top", draws=3)
    assert list(out) == ["item", "a", "idle", "kind", "value_input", "top", "draw", "value"]
    assert out["draw"].tolist() == np.repeat([1, 2, 3], len(table)).tolist()
    assert out["item"].tolist() == 3 * table["item"].tolist()
    assert out.dropna().eval("value_input <= value <= top").all()
    assert np.abs(out["value"][:10] - world.y[:10]).max() < 15
    with pytest.raises(wl.InputError, match="whole number"):
        wl.impute(table, lower="value", upper="top", draws=0)


def test_draws_carry_the_doubt_about_the_parameters():
    y = np.append(np.random.default_rng(0).normal(size=25), np.full(2000, np.nan))
    means = wl.impute({"y": y}, target="y", draws=100).groupby("draw")["value"].mean()
    assert means.std() == pytest.approx(np.nanstd(y) / 25**0.5, rel=0.3)


def test_a_clusters_rows_stay_alike():
    random, site = np.random.default_rng(0), np.repeat(np.arange(40), 10)
    y = random.normal(size=40)[site] + 0.2 * random.normal(size=400)
    out = wl.impute(
        {"site": site, "y": np.where(np.arange(400) % 2, y, np.nan)},
        target="y",
        group="site",
        draws=1,
    )
    assert np.std(out["value"] - y) < 0.3


def test_compared_rows_are_drawn_jointly():
    # Two teams, each tightly ranked within itself and barely against the other.
    random = np.random.default_rng(0)
    y, ends = random.normal(size=20), random.integers(10, size=(3000, 2))
    ends = np.vstack([ends[ends[:, 0] != ends[:, 1]] + 10 * team for team in (0, 1)])
    lead = y[ends] @ [1, -1] + random.normal(size=len(ends))
    pairs = pd.DataFrame(
        np.where(lead[:, None] > 0, ends, ends[:, ::-1]), columns=["winner", "loser"]
    )
    out = wl.impute({"item": np.arange(20)}, id="item", pairs=pairs, draws=60)
    values = out.pivot(index="draw", columns="item", values="value")
    assert (values[0] - values[1]).std() < 0.5 * (values[0] - values[10]).std()


def test_the_docs_example_of_rubins_rules_finds_the_slope(blocks, world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    income = np.exp(9 + world.y / 40) // 10_000 * 10_000
    text = [f"{low:.0f} to {low + 10_000:.0f}" for low in income]
    table = {"hours": world.table["a"], "degree": world.table["kind"], "income": text}
    pd.DataFrame(table).assign(person=world.table["item"]).to_csv("survey.csv", index=False)
    scope = {}
    exec(next(code for *_, code in blocks("answers.md") if "statsmodels" in code), scope)
    assert 0.002 < scope["se"]["hours"] < 0.01
    assert abs(scope["estimate"]["hours"] - 0.25) < 3 * scope["se"]["hours"]


def test_a_files_numbers_come_back_as_numbers_and_its_codes_as_typed(tmp_path):
    rows = [f"00{k % 7},{k / 8},{k % 3},{k % 3 + 1 if k % 3 < 2 else 'inf'}" for k in range(40)]
    (tmp_path / "d.csv").write_text("\n".join(["zip,x,low,high", *rows]))
    out = wl.impute(tmp_path / "d.csv", lower="low", upper="high", draws=1)
    assert out.iloc[2, :4].tolist() == ["002", 0.25, 2, np.inf]
