import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse

import weaklabel as wl
from weaklabel.base.text import number
from weaklabel.report import checks, verdict
from weaklabel.report.charts import Axis

KINDS = ["exact", "brackets", "censored", "pairs", "mixed", "crossover"]


def sections(html):
    return re.findall(r'<(?:section|details) id="(\w+)"', html)


@pytest.mark.parametrize("kind", KINDS)
def test_the_page_has_every_section_and_no_undefined_number(fitted, kind):
    html = fitted(kind).report().html
    wanted = {"trust", "labels", "leaderboard", "calibration", "importance", "effects"}
    assert wanted | {"coefficients"} <= set(sections(html))
    order = ["distribution", "groups", "importance", "trust", "calibration", "leaderboard"]
    assert [name for name in sections(html) if name in order] == order
    assert (sections(html)[0] == "ranking") == (kind in ("pairs", "mixed", "crossover"))
    assert ("crossover" in sections(html)) == (kind == "crossover")
    assert not re.search(r"\b(nan|inf|None)\b", html)


@pytest.mark.parametrize("kind", ["exact", "brackets", "pairs"])
def test_importance_and_effects_are_in_the_targets_units(fitted, kind):
    report = fitted(kind).report()
    change = report.importance.set_index("feature")["change"]
    assert list(change.index) == ["a", "kind", "idle"]
    assert change["a"] == pytest.approx(10 * 2 / np.sqrt(np.pi), rel=0.2)  # 10·E|a − a′|
    effect = report.effects["a"]
    assert np.polyfit(effect["value"], effect["prediction"], 1)[0] == pytest.approx(10, rel=0.15)
    levels = report.effects["kind"].set_index("value")["prediction"]
    assert levels["z"] - levels["x"] == pytest.approx(5, abs=1.5)


@pytest.mark.parametrize("kind", ["exact", "brackets", "censored", "pairs"])
def test_calibration_passes_a_sound_forecast_and_catches_a_narrow_one(fitted, kind):
    model = fitted(kind)
    forecast = replace(model.training.forecast, scale=model.training.forecast.scale / 5)
    overconfident = replace(model, training=replace(model.training, forecast=forecast))
    sound = "note" if kind in ("brackets", "censored") else "good"  # wide labels prove little
    for each, tone in ((model, sound), (overconfident, "care")):
        assert verdict.findings(each.summary, {}, each.report().calibration)[1].tone == tone


def test_calibration_on_exact_values_is_their_empirical_distribution(fitted, world):
    training = fitted("exact").training
    levels = training.forecast.cdf(world.y)[training.unseen]
    table = checks.value_calibration(training)
    expected = [(levels <= level).mean() for level in table["forecast"]]
    np.testing.assert_allclose(table["observed"], expected, atol=1e-6)


def test_the_distribution_is_set_against_brackets_and_quantiles(fitted, world):
    table = fitted("brackets").report().distribution.set_index("value")
    share = (world.y < 50).mean()
    assert table.loc[50.0, "at_least"] == table.loc[50.0, "at_most"] == pytest.approx(share)
    assert table.loc[50.0, "implied"] == pytest.approx(share, abs=0.05)
    table = fitted("pairs").report().distribution.set_index("value")
    for level, value in world.quantiles.items():
        assert table.loc[value, "implied"] == pytest.approx(level, abs=0.02)


@pytest.mark.parametrize("kind", ["exact", "brackets", "censored", "pairs"])
def test_the_findings_match_the_true_values(fitted, world, kind):
    report = fitted(kind).report()
    found = report.statistics.set_index("statistic")
    for name, truth in (("mean", world.y.mean()), ("q0.9", np.quantile(world.y, 0.9))):
        assert found["estimate"][name] == pytest.approx(truth, abs=2.5)
        assert found["lower"][name] < truth < found["upper"][name]
    means = report.groups["kind"].query("statistic == 'mean'").set_index("value")["estimate"]
    np.testing.assert_allclose(
        means, pd.Series(world.y).groupby(world.table["kind"]).mean(), atol=1
    )
    assert "highest for “z”" in report.html


def test_it_names_the_target_and_its_unit_and_uses_the_weights(world):
    weights = np.where(world.table["a"] > 0, 4.0, 1.0)
    text = [f"${low:.0f} to ${low + 10:.0f}" for low in world.floor]
    table = world.table.assign(fee=text, w=weights)
    report = wl.train(table, id="item", interval="fee", weight="w").report()
    mean = report.statistics["estimate"][0]
    assert mean == pytest.approx(np.average(world.y, weights=weights), abs=0.5)
    assert "<h1><bdi>fee</bdi>, in <bdi>$</bdi></h1>" in report.html
    assert f"The mean is ${number(float(mean))} " in report.html
    assert "use the sampling weights" in report.html


def test_the_baseline_knows_nothing(fitted, world):
    training = fitted("exact").training
    blind = checks.baseline_measures(training)
    assert blind["rmse"] == pytest.approx(world.y[training.unseen].std(), rel=0.01)
    blind = checks.baseline_measures(fitted("pairs").training)
    assert (blind["pair_accuracy"], blind["loss"]) == pytest.approx((0.5, np.log(2)))


def test_coefficients_match_least_squares(world):
    model = wl.train(world.table[["a", "idle"]], target=world.y, params={"alpha": 0})
    design = np.column_stack([np.ones(len(world.y)), world.table[["a", "idle"]]])
    coef, squares, *_ = np.linalg.lstsq(design, world.y, rcond=None)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / len(design))
    np.testing.assert_allclose(model.coefficients[:3], np.column_stack([coef, errors]), rtol=1e-3)
    html = model.report().html
    assert f'>{number(coef[1], 4)}</td><td class="n">{number(errors[1])}<' in html
    assert "No rows were held out" in html


def test_a_blend_of_linear_fits_has_coefficients(world):
    model = world.fit("exact", trials=4, transform="identity")
    assert model.coefficients.loc["a", "coefficient"] == pytest.approx(10, rel=0.05)


def test_text_dates_gaps_and_windows(world):
    table = world.table.assign(
        words=np.where(world.y + 4 * np.cos(range(600)) > 50, "high and mighty", "low and humble"),
        day=pd.date_range("2024-01-01", periods=len(world.y)),
        a=world.table["a"].mask(world.table["idle"] < 0.1),
    )
    report = world.fit("exact", table, text="words").report()
    assert set(report.importance["feature"][:2]) == {"a", "words"}
    assert set(report.effects) == {"a", "kind", "idle", "day"}
    assert "2024-" in report.html
    report = world.fit("exact", table.drop(columns="words"), order="day", window=3).report()
    assert report.effects["a"]["prediction"].is_monotonic_increasing
    assert report.importance["feature"][0] == "a"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X.reshape(-1, 2, 30)])
def test_the_column_that_matters_is_found_among_many(form):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 60))
    report = wl.train(form(X), target=3 * X[:, 27] + random.normal(size=400)).report()
    assert len(report.importance) == 20
    assert report.importance["feature"][0] == next(iter(report.effects)) == "x27"
    assert "these go most closely" in report.html


def test_a_target_that_spans_decades_is_judged_by_ratios(world):
    model = world.fit("exact", target=np.exp(world.y / 4), transform="log")
    factor = float(re.search(r"within a factor of ([\d.]+)", model.report().html)[1])
    assert factor == pytest.approx(np.exp(0.6745 * 3 / 4), abs=0.15)


def test_with_no_features_it_points_to_the_rows_own_estimates(world):
    html = world.fit("pairs", world.table[["item"]]).report().html
    assert "Own estimates" in html
    assert not {"importance", "effects"} & set(sections(html))


def test_a_strangers_label_type(world):
    def squared(u, sigma, value):
        return ((u - value) / sigma) ** 2 / 2 + np.log(sigma), (u - value) / sigma**2, sigma**-2.0

    class Means(wl.Supervision):
        identity_only = True

        def __init__(self, table, means):
            self.floors = self.ceilings = np.asarray(means)

        def term(self, link):
            design = sparse.kron(sparse.eye(len(self.floors)), np.full((1, 2), 0.5))
            return wl.LabelTerm(design, squared, value=link.transform.forward(self.floors))

        def describe(self):
            return {"group_means": len(self.floors), "anything": {"<b>": [1]}}

    class Plugin:
        @wl.hookimpl
        def weaklabel_supervisions(self):
            yield wl.SupervisionRecord("means", Means, keywords=(wl.Keyword("means", "", "value"),))

    options = {"models": "linear", "trials": 1, "jobs": 1, "plugins": [Plugin()]}
    means = world.y.reshape(-1, 2).mean(axis=1)
    model = wl.autotune(world.table, id="item", means=means, **options)
    html = model.report().html
    assert "labels of the type “means”" in html
    assert "Group means" in html
    assert "&lt;b&gt;" in html
    assert (
        model.evaluate(world.table, means=means)["loss"]
        < model.evaluate(world.table, means=means[::-1])["loss"]
    )
    assert len(model.suggest(5)) == 5


def test_a_loaded_model_reports_what_it_can(fitted, tmp_path):
    fitted("pairs").save(tmp_path / "m.wlm")
    model = wl.load(tmp_path / "m.wlm")
    report = model.report(tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text("utf-8") == report.html
    assert "leaderboard" in sections(report.html)
    assert "loaded from a file" in report.html
    assert report.importance.empty
    assert "1,200 comparisons and 3 known quantiles" in model._repr_html_()
    with pytest.raises(wl.InputError, match="cannot write"):
        model.report(tmp_path / "absent" / "r.html")


@given(st.floats(-1e15, 1e15), st.floats(0, 1e15))
@example(0.0, 5e-324)
@example(0.0, 2.3e-308)
def test_any_axis_has_a_few_ticks_inside_it(low, width):
    ticks = Axis.around("", [low, low + width]).ticks(0, 100)
    assert 2 <= len(ticks) <= 6
    assert all(0 <= at <= 100 for at, _ in ticks)


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300))
def test_numbers_keep_three_digits(value):
    text = number(value).replace("−", "-").replace(",", "").replace("bn", "e9")
    assert float(text) == pytest.approx(value, rel=0.0051, abs=1e-320)
