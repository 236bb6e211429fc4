"""Counts, wrong labels, truncation and known figures. The data is synthetic."""

import numpy as np
import pytest
from scipy.stats import poisson, truncnorm

import weaklabel as wl
from weaklabel.testing import check_supervision

LIFELINES = [1.96464, 0.55494, -0.37116, -1114.54132]
QUICK = {"models": ["linear"], "trials": 1, "jobs": 1}


def answers(y, edges):
    sides, box = np.r_[0, edges, np.inf], np.searchsorted(edges, y, "right")
    return {"lower": sides[box], "upper": sides[box + 1]}


@pytest.mark.parametrize("step", [None, 6])
def test_small_counts_that_often_sell_out(step):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2500, 1))
    rate, unit = 2.5 * np.exp(0.3 * x[:, 0]), step or 1
    demand, stock = rng.poisson(rate), rng.integers(2, 6, 2500)
    sales = {"target": unit * np.minimum(demand, stock), "event": demand < stock, "step": step}
    model = wl.autotune(x, **sales, **QUICK)
    assert model.predict(x).mean() / unit == pytest.approx(rate.mean(), rel=0.05)
    order = model.predict_quantiles(x, [0.8])[:, 0] / unit
    assert not (order % 1).any()
    assert np.abs(order - poisson.ppf(0.8, rate)).mean() < 0.3
    assert (model.estimates["prediction"] == unit * demand)[demand < stock].all()


def test_a_strict_bound_on_a_count_leaves_the_bound_out():
    cells = ["<2", ">3", "2", "3", "2", "3"] * 10
    own = wl.train({"n": cells}, interval="n", step=1, bounds=(0, np.inf)).estimates
    assert (own["upper"][0], own["lower"][1]) == (1, 4)


def test_a_step_that_the_values_do_not_keep_is_refused():
    with pytest.raises(wl.InputError, match="7 is not a multiple of --step 5"):
        wl.train({"y": [5, 10, 7, 20]}, target="y", step=5)


@pytest.mark.parametrize("slip", [0, 0.12])
def test_mis_ticked_boxes_are_learnt_and_do_not_widen_the_bands(slip):
    rng = np.random.default_rng(1)
    x = rng.uniform(-2.5, 2.5, (3000, 1))
    y = 50 + 10 * x[:, 0] + rng.normal(0, 1.5, 3000)
    ticked = y + 10 * rng.choice([-1, 0, 1], 3000, p=[slip / 2, 1 - slip, slip / 2])
    model = wl.autotune(x, **answers(ticked, [35, 45, 55, 65]), **QUICK)
    assert model.learnt["intervals"].get("slip", 0) == pytest.approx(slip, abs=0.03)
    assert np.ptp(model.predict_quantiles([[0.0]], [0.05, 0.95])) / 3.29 == pytest.approx(
        1.5, rel=0.2
    )


def test_wild_values_do_not_carry_every_mean_away():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(600, 1))
    y = np.exp(5 + x[:, 0] + rng.normal(size=600))
    model = wl.autotune(x, target=np.r_[[3e12, 8e13, 5e11], y[3:]], **QUICK)
    assert model.predict(x).mean() < 2 * y.mean()
    assert any("3 of the values" in note for note in model.summary["notes"])


def test_the_truncated_likelihood_is_scipys():
    y, low = np.array([0.3, 1.0, 2.5, 0.9]), np.array([0.0, -1.0, 2.0, 0.5])
    model = wl.train(np.empty((4, 0)), target=y, truncated_below=low, truncated_above=3)
    term, scores = model.training.problem.term("intervals", wl.Link()), np.array([0.0, 2, -1, 1])
    expected = truncnorm.logpdf(y, (low - scores) / 0.7, (3 - scores) / 0.7, scores, 0.7)
    assert term.losses(scores, np.full(4, 0.7)) == pytest.approx(-expected)


def test_delayed_entry_agrees_with_lifelines():
    """The figures are lifelines' `WeibullAFTFitter` on the same rows, with `entry_col`."""
    rng = np.random.default_rng(3)
    x, entry = rng.normal(size=800), rng.uniform(0, 6, 800) * (rng.random(800) < 0.7)
    life, end = np.exp(2 + 0.5 * x) * rng.weibull(1.5, 800), entry + rng.uniform(1, 15, 800)
    seen = life > entry
    labels = {"target": np.minimum(life, end)[seen], "event": (life <= end)[seen]}
    options = {"transform": "log", "noise": "extreme", "params": {"alpha": 0}}
    model = wl.train(x[seen, None], **labels, truncated_below=entry[seen], **options)
    assert model.coefficients["coefficient"].tolist() == pytest.approx(LIFELINES[:3], abs=1e-4)
    assert model.summary["log_likelihood"] == pytest.approx(LIFELINES[3], abs=1e-3)


def test_predictions_under_truncation_are_for_the_whole_population():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(5000, 1))
    y = 0.5 + x[:, 0] + rng.normal(size=5000)
    model = wl.autotune(x[y > 0], target=y[y > 0], truncated_below=0, **QUICK)
    assert model.predict([[-1], [0], [1]]) == pytest.approx([-0.5, 0.5, 1.5], abs=0.25)


def test_truncated_brackets_conform():
    def example(y, rng):
        return {"lower": np.floor(y), "upper": np.floor(y) + 1, "truncated_below": 2}

    check_supervision("intervals", example, models=["linear", "gp"])


def test_a_label_outside_its_window_is_refused():
    with pytest.raises(wl.InputError, match=r"row .*outside the truncation limits"):
        wl.train({"y": [600.0, 900, 200]}, target="y", truncated_below="500")


@pytest.fixture(scope="module")
def incomes():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(1500, 1))
    y = np.exp(3 + 0.4 * x[:, 0] + rng.normal(0, 0.4, 1500))
    y = np.where(y > 30, 30 + 4 * (y - 30), y)  # a tail that nothing below 30 hints at
    return x, y, answers(y, [10, 15, 20, 30])


def test_a_known_mean_pins_the_open_bracket(incomes):
    x, y, labels = incomes
    blind, told = (wl.autotune(x, **labels, mean=m, **QUICK) for m in (None, y.mean()))
    assert told.estimates["prediction"].mean() == pytest.approx(y.mean(), rel=0.005)
    assert np.std(told.predict(x) - y) < np.std(blind.predict(x) - y)


def test_known_figures_that_the_brackets_rule_out_are_refused(incomes):
    x, y, labels = incomes
    with pytest.raises(wl.InputError, match=r"quantiles say that 50%.*intervals put at least"):
        wl.autotune(x, **labels, quantiles={0.5: 1.6 * np.median(y)}, **QUICK)
    with pytest.raises(wl.InputError, match=r"--mean is 12.*at least"):
        wl.autotune(x, **labels, mean=12, **QUICK)


def test_a_category_that_is_spelt_like_a_non_detect_passes_where_few_rows_are_labelled():
    rng = np.random.default_rng(6)
    table = {"cellar": rng.choice(["GLQ", "ALQ", "BLQ", "Unf"], 600), "y": rng.normal(50, 5, 600)}
    table["y"][40:] = np.nan
    assert wl.inspect(table, target="y")["problems"] == []
