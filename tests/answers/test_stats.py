"""`stats`, against NumPy, known distributions and repeated samples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import weaklabel as wl
from weaklabel.answers.population.figures import Figures

SIDES = {"lower": "lower", "upper": "upper"}


def brackets(y, edges=(0.4, 0.8, 1.5, 3)):
    sides, box = np.r_[0, edges, np.inf], np.searchsorted(edges, y)
    return pd.DataFrame({"lower": sides[box], "upper": sides[box + 1]})


def gini(y):
    return np.abs(np.subtract.outer(y, y)).mean() / (2 * y.mean())


def figures(data, **keywords):
    return wl.stats(data, **keywords).set_index("statistic")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(1, 4), st.booleans()), min_size=1))
def test_weighted_figures_are_those_of_repeated_values(rows):
    values, counts, second = np.array(rows).T
    groups = np.unique(second, return_inverse=True)[1]
    found = Figures(below=50, gini=True).of(1.0 * values, 1.0 * counts, 1.0 * (values < 50), groups)
    for group, own in enumerate(found):
        y = np.repeat(values, counts * (groups == group))
        wanted = y.mean(), y.std(), gini(y), np.mean(y < 50)
        np.testing.assert_allclose(own[[0, 2, 3, 4]], wanted, atol=1e-9)
        assert y.min() <= own[1] <= y.max()


def test_exact_values_give_the_plain_statistics(rng):
    y, group = rng.gamma(4, size=400), rng.choice(["b", "a"], 400)
    out = wl.stats({"y": y, "g": group}, target="y", by="g", levels=[0.1], below=3)
    assert list(out) == ["g", "statistic", "estimate", "se", "lower", "upper"]
    assert list(out["statistic"][:6]) == ["mean", "median", "sd", "gini", "q0.1", "share_below"]
    y = y[group == "a"]
    low = np.quantile(y, 0.1, method="hazen")
    wanted = y.mean(), np.median(y), y.std(ddof=1), gini(y), low, np.mean(y < 3)
    np.testing.assert_allclose(out["estimate"][:6], wanted)
    assert out["se"][0] == pytest.approx(y.std() / len(y) ** 0.5, rel=0.15)


def test_brackets_give_the_figures_of_the_values_behind_them(rng):
    y = rng.lognormal(0, 0.7, 2000)
    out = figures(brackets(y), **SIDES, below=0.6)
    truth = pd.Series([y.mean(), np.median(y), gini(y), np.mean(y < 0.6)], out.index.drop("sd"))
    np.testing.assert_allclose(out["estimate"][truth.index], truth, rtol=0.06)
    assert truth.between(out["lower"][truth.index], out["upper"][truth.index]).all()


def test_figures_follow_the_targets_units_and_a_signed_target_has_no_gini(rng):
    table = brackets(rng.lognormal(size=200))
    plain, large = (figures(table * k, **SIDES).drop("gini") for k in (1, 1e6))
    np.testing.assert_allclose(large, 1e6 * plain, rtol=1e-3)
    assert "gini" not in figures(table - 1, **SIDES).index


def test_intervals_hold_under_detection_limits(rng):
    held = []
    for _ in range(12):
        y, limit = rng.lognormal(0, 0.8, 60), rng.choice([0.5, 1, 2], 60)
        out = figures({"y": np.maximum(y, limit), "nd": y < limit}, target="y", nondetect="nd")
        truth = [np.exp(0.32), 1]
        held += list((out["lower"][:2] < truth) & (out["upper"][:2] > truth))
        assert (out["upper"] - out["lower"])["median"] < 1
    assert np.mean(held) > 0.85


def test_an_open_top_leaves_the_mean_in_doubt_however_large_the_sample():
    table = brackets(np.array([0.1, 0.5, 1, 2, 4])).assign(n=np.array([10, 25, 30, 20, 15]) * 1e7)
    out = wl.stats(table, **SIDES, count="n", below=0.8)
    assert "15% of the values lie above 3" in out.attrs["notes"][-1]
    out = out.set_index("statistic")
    assert out["se"]["mean"] > 0.03 * out["estimate"]["mean"]
    assert out.loc["share_below", ["lower", "upper"]].tolist() == pytest.approx(
        [0.35] * 2, abs=1e-3
    )


def test_counts_give_what_the_rows_behind_them_give(rng):
    rows = brackets(rng.lognormal(size=500))
    whole = figures(rows, **SIDES, below=1).drop("sd")
    counted = figures(rows.value_counts().reset_index(), **SIDES, count="count", below=1).drop("sd")
    np.testing.assert_allclose(counted["estimate"], whole["estimate"], rtol=0.01)
    np.testing.assert_allclose(counted["se"], whole["se"], rtol=0.35)


def test_weights_and_clusters_give_the_designs_standard_error(rng):
    cluster, weights = np.repeat(np.arange(50), 8), rng.uniform(1, 5, 400)
    y = rng.normal(size=50)[cluster] + rng.normal(size=400) + weights
    mean = np.average(y, weights=weights)
    pulls = weights * (y - mean) / weights.sum()
    for group, sums in ((None, pulls), (cluster, np.bincount(cluster, pulls))):
        out = figures({"y": y}, target="y", weight=weights, group=group).loc["mean"]
        assert out["estimate"] == pytest.approx(mean)
        assert out["se"] == pytest.approx(np.linalg.norm(sums), rel=0.15)


def test_a_small_group_borrows_and_a_large_one_keeps_its_shares(rng):
    group = np.append(np.repeat(np.arange(40), 3), np.full(2000, 40))
    y = rng.lognormal(0, 0.7, len(group))
    y[group == 40] = rng.choice([0.1, 0.5, 1, 2], 2000, p=[0.1, 0.4, 0.1, 0.4])  # two peaks
    out = wl.stats(brackets(y).assign(g=group), **SIDES, by="g", below=0.8)
    shares = out.query("statistic == 'share_below'")["estimate"].to_numpy()
    own = pd.Series(y < 0.8).groupby(group).mean().to_numpy()
    assert shares[-1] == pytest.approx(own[-1], abs=0.002)
    assert np.std(shares[:-1]) < 0.75 * np.std(own[:-1])


def test_groups_are_sorted_and_keep_their_spelling(tmp_path, rng):
    zips = np.tile(["10", "007", "", "9", "8"], 12)
    table = pd.DataFrame({"zip": zips, "sex": np.tile(["F", "f ", "m"], 20), "w": zips != "8"})
    table.assign(y=rng.normal(size=60), w=table["w"] * 1).to_csv(tmp_path / "d.csv", index=False)
    out = wl.stats(tmp_path / "d.csv", target="y", by="zip,sex", weight="w")
    means = out.query("statistic == 'mean'")
    assert means["zip"].fillna("").tolist() == ["007", "007", "9", "9", "10", "10", "", ""]
    assert means["sex"].str.lower().tolist() == ["f", "m"] * 4
    assert "2 groups have no weight" in out.attrs["notes"][-1]


def test_a_group_of_non_detects_alone_stays_under_its_limit(rng):
    y, site = rng.lognormal(size=104), np.repeat(["a", "b"], [100, 4])
    y[100:] = 0.1
    table = {"y": np.maximum(y, 0.5), "nd": y < 0.5, "site": site}
    out = wl.stats(table, target="y", nondetect="nd", by="site").set_index(["site", "statistic"])
    assert 0 < out["estimate"]["b", "median"] < 0.5
    assert np.isfinite(out).all(axis=None)


@pytest.mark.parametrize("kind", ["pairs", "mixed", "censored"])
def test_any_labels_will_do_and_a_search_is_used_when_asked_for(world, kind):
    search = {"trials": 1, "jobs": 1, "models": "linear"} if kind == "censored" else {}
    out = wl.stats(world.table, id="item", by="kind", **world.labels(kind), **search)
    out = out.query("statistic == 'mean'")
    truth = pd.Series(world.y).groupby(world.table["kind"]).mean()
    np.testing.assert_allclose(out["estimate"], truth, atol=1)
    assert out["se"].between(0.5, 2).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"levels": "10,90"}, "between 0 and 1"),
        ({"coverage": 95}, "between 0 and 1"),
        ({"below": "1,500"}, "plain number"),
        ({"by": "kinds"}, 'Did you mean "kind"'),
        ({"blow": 3}, "unknown keyword"),
    ],
)
def test_a_bad_argument_is_named(world, keywords, message):
    with pytest.raises(wl.InputError, match=message):
        wl.stats(world.table, target=world.y, **keywords)


def test_a_known_mean_settles_the_tail(rng):
    y = np.exp(0.5 * rng.logistic(size=1000))
    out = figures(brackets(y), **SIDES, mean=y.mean())
    assert out["estimate"]["mean"] == pytest.approx(y.mean(), rel=0.02)


def test_a_truncated_table_gives_the_whole_populations_figures(rng):
    y, entry = rng.lognormal(0, 0.5, 3000), rng.uniform(0, 1.5, 3000)
    table = pd.DataFrame({"y": y, "entry": entry})[y > entry]
    out = figures(table, target="y", truncated_below="entry")
    assert out["lower"]["median"] < 1 < out["upper"]["median"] < table["y"].median()


def test_counts_have_whole_quantiles_and_a_strict_line(rng):
    y = rng.poisson(3, 1000)
    out = figures({"y": np.minimum(y, 4), "out": y >= 4}, target="y", censored="out", below=3)
    assert out["estimate"]["median"] == 3
    assert out["estimate"]["share_below"] == pytest.approx(np.mean(y < 3))
    assert out["estimate"]["mean"] == pytest.approx(y.mean(), rel=0.06)
