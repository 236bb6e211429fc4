"""Inputs that are known to break tools of this kind, each taken from end to end."""

import csv
import time

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

import weaklabel as wl

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
inf = np.inf
ROWS = 120
INDEX = np.arange(ROWS)
QUICK = {"models": ["linear"], "trials": 1, "jobs": 1}
FLAGS = ["--models", "linear", "--trials", 1, "--jobs", 1]


def fit(X, **keywords):
    return wl.autotune(X, **QUICK | keywords)


def assert_close(found, truth, share=0.4):
    assert np.sqrt(np.mean((found - truth) ** 2)) < share * truth.std()


@pytest.fixture
def d(simulate):
    return simulate(ROWS)


def test_bounds_of_any_sign_in_one_table(d):
    lower, upper = d.lower - 21, d.upper - 21
    lower[:3], upper[:3] = [0, -inf, -5], [1, 3, -2]
    model = fit(d.X, lower=lower, upper=upper)
    assert model.summary["transform"] != "log"
    assert_close(model.predict(d.X), d.truth - 21)
    with pytest.raises(wl.InputError, match="positive"):
        fit(d.X, lower=lower, upper=upper, transform="log")


@pytest.mark.parametrize("transform", [None, "log"])
def test_a_lower_bound_of_zero_is_an_open_side(d, transform):
    zero, blank = (
        fit(d.X, lower=np.where(d.upper <= 18, side, d.lower), upper=d.upper, transform=transform)
        for side in (0, -inf)
    )
    np.testing.assert_allclose(zero.predict(d.X), blank.predict(d.X), rtol=1e-6)


@pytest.mark.parametrize("factor", [1e6, 1e-6])
@pytest.mark.parametrize("kind", ["exact", "brackets", "pairs"])
def test_predictions_scale_with_the_target(d, kind, factor):
    def predictions(k):
        labels = {
            "exact": {"target": k * d.y},
            "brackets": {"lower": k * d.lower, "upper": k * d.upper},
            "pairs": {"pairs": d.pairs, "quantiles": {p: k * q for p, q in d.quantiles.items()}},
        }
        return fit(d.X, models=["linear", "xgboost"], trials=2, **labels[kind]).predict(d.X)

    np.testing.assert_allclose(predictions(factor) / factor, predictions(1), rtol=2e-3)


def test_exact_labels_give_ordinary_regression(d):
    wanted = LinearRegression().fit(d.X, d.y).predict(d.X)
    found = wl.train(d.X, target=d.y, params={"alpha": 0}).predict(d.X)
    np.testing.assert_allclose(found, wanted, rtol=1e-6)
    assert_close(fit(d.X, target=d.y).predict(d.X), wanted, 0.06)


def one_threshold(d):
    return {"lower": np.where(d.y > 20, 20, -inf), "upper": np.where(d.y > 20, inf, 20)}


REFUSALS = {
    "all at least": (lambda d: {"lower": d.lower}, "from above"),
    "all at most": (lambda d: {"upper": d.upper}, "from below"),
    "one threshold": (one_threshold, "scale cannot be learnt"),
    "crossed bounds": (
        lambda d: {"lower": np.where(INDEX == 7, 55, d.lower), "upper": d.upper * 0 + 44},
        r"row 7\b.*55.*44",
    ),
    "bounded pairs": (lambda d: {"pairs": d.pairs, "bounds": (0, 100)}, "no units.*--quantiles"),
    "a median alone": (lambda d: {"pairs": d.pairs, "quantiles": {0.5: 20}}, "no scale"),
    "equal quantiles": (lambda d: {"pairs": d.pairs, "quantiles": {0.2: 3, 0.8: 3}}, "no scale"),
    "falling quantiles": (
        lambda d: {"pairs": d.pairs, "quantiles": {0.25: 31, 0.75: 17}},
        r"(?=.*31)(?=.*17)",
    ),
    "a level above 1": (lambda d: {"pairs": d.pairs, "quantiles": {0.5: 3, 1.5: 7}}, r"1\.5"),
    "quantiles alone": (lambda d: {"quantiles": d.quantiles}, "any one row"),
    "unknown id": (
        lambda d: {"id": INDEX, "pairs": [[0, 1], [2, 777]], "quantiles": d.quantiles},
        "777",
    ),
    "repeated id": (lambda d: {"id": np.where(INDEX == 9, 88, INDEX), "target": d.y}, "88"),
    "no labels": (lambda d: {}, "no labels"),
    "blank labels": (lambda d: {"target": d.y * np.nan}, "has a label"),
    "zero weights": (lambda d: {"target": d.y, "weight": INDEX * 0}, "zero"),
    "one group": (lambda d: {"target": d.y, "group": INDEX * 0}, "groups"),
    "outside the bounds": (lambda d: {"target": d.y, "bounds": (0, 10)}, "outside --bounds"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_labels_that_cannot_give_a_model_are_refused(d, case):
    labels, message = REFUSALS[case]
    with pytest.raises(wl.InputError, match=message):
        fit(d.X, **labels(d))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trails": 3}, 'Did you mean "trials"'),
        ({"models": ["linaer"]}, 'Did you mean "linear"'),
        ({"budget": "soon"}, "soon"),
        ({"trials": 0}, "trials"),
        ({"noise": "cauchy"}, "cauchy"),
        ({"transform": "cube"}, "cube"),
        ({"bounds": (3, 1)}, "rising"),
        ({"params": {"linear.alfa": 1}}, "linear.alpha"),
        ({"params": {"linear.alpha": "big"}}, "a number"),
        ({"params": {"linear.alpha": [1]}}, "a number"),
        ({"params": {"linear.alpha": -1}}, "negative"),
        ({"params": {"linear.alpha": "9..2"}}, "must rise"),
    ],
    ids=str,
)
def test_bad_options_are_refused(d, options, message):
    with pytest.raises(wl.InputError, match=message):
        fit(d.X, target=d.y, **options)


def test_other_labels_give_one_threshold_its_scale(d):
    assert_close(fit(d.X, **one_threshold(d), quantiles=d.quantiles).predict(d.X), d.truth)


@pytest.mark.parametrize("bounds", [(0, inf), (10, 30)])
def test_a_median_and_a_bound_give_a_scale(d, bounds):
    found = fit(d.X, pairs=d.pairs, quantiles={0.5: 20}, bounds=bounds).predict(d.X)
    assert np.median(found) == pytest.approx(20, rel=0.15)
    assert np.corrcoef(found, d.truth)[0, 1] > 0.8


def test_equal_quantiles_on_a_five_point_scale(d):
    stars = np.clip(np.round((d.y - 11) / 3), 1, 5)
    quantiles = {p: np.quantile(stars, p) for p in (0.05, 0.2, 0.4, 0.5, 0.6, 0.8, 0.95)}
    frame = fit(d.X, pairs=d.pairs, quantiles=quantiles, bounds=(1, 5)).predict_frame(d.X)
    assert frame.stack().between(1, 5).all()
    assert_close(frame["prediction"], stars, 0.55)


@pytest.mark.parametrize("features", [3, 0])
def test_a_row_that_always_wins_and_two_groups_never_compared(d, features):
    pairs = d.pairs[(d.pairs.sum(axis=1) % 2 == 0) & (d.pairs[:, 1] != 0)]
    pairs = np.vstack([pairs, [[0, other] for other in range(2, ROWS, 2)]])
    model = fit(d.X[:, :features], pairs=pairs, quantiles=d.quantiles)
    assert np.isfinite(model.predict_frame(d.X[:, :features]).to_numpy()).all()
    assert model.estimates["prediction"].between(0, 45).all()
    assert model.estimates["prediction"][0] > d.quantiles[0.5]


def test_ties_repeats_and_contradictions_are_all_evidence(d):
    base = [(a, b, "left") for a, b in d.pairs if min(a, b) > 1]

    def gap(*extra):
        pairs = pd.DataFrame([*base, *extra], columns=["left", "right", "result"])
        values = fit(d.X[:, :0], pairs=pairs, quantiles=d.quantiles).estimates["prediction"]
        return values[0] - values[1]

    win, loss, tie = (0, 1, "left"), (1, 0, "left"), (0, 1, "tie")
    assert gap(win, win) > gap(win) > gap(win, tie) > 0
    assert abs(gap(win, loss)) < 0.1 * gap(win)


@pytest.mark.parametrize(("in_items", "in_pairs"), [("{:03d}", "{:03d}"), ("{}", "{}.0")])
def test_ids_are_matched_as_meant_and_written_as_typed(d, command, tmp_path, in_items, in_pairs):
    ids = [in_items.format(row) for row in INDEX]
    pd.DataFrame({"item": ids}).to_csv(tmp_path / "items.csv", index=False)
    pairs = pd.DataFrame(d.pairs, columns=["winner", "loser"]).map(in_pairs.format)
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    labels = ["--id", "item", "--pairs", tmp_path / "pairs.csv", "--quantiles", "0.1=16,0.9=24"]
    assert (
        command("fit", tmp_path / "items.csv", *labels, *FLAGS, "--out", tmp_path / "r").status == 0
    )
    estimates = pd.read_csv(tmp_path / "r/estimates.csv", dtype={"item": str})
    assert estimates["item"].tolist() == ids
    assert np.corrcoef(estimates["prediction"], d.y)[0, 1] > 0.7


def test_awkward_features(d):
    X = pd.DataFrame({"far": 20_000 + 10 * d.X[:, 0], "b": d.X[:, 1], "twin": d.X[:, 1]})
    X = X.assign(constant=1.0, blank=np.nan, wild=np.r_[inf, -inf, d.X[2:, 2]])
    model = fit(X, lower=d.lower, upper=d.upper, models=None, trials=4)
    assert "failed" not in set(model.leaderboard["status"])
    assert_close(model.predict(X), d.truth, 0.25)


def test_columns_and_categories_change_at_prediction(d):
    X = pd.DataFrame({"a": d.X[:, 0], "b": d.X[:, 1], "town": np.resize(["x", "y", "z"], ROWS)})
    model = fit(X, target=d.y)
    np.testing.assert_array_equal(model.predict(X.iloc[:, ::-1].assign(new=1)), model.predict(X))
    assert_close(model.predict(X.assign(town="unseen")), d.truth)
    with pytest.raises(wl.InputError, match='"b"'):
        model.predict(X.drop(columns="b"))


def test_bounds_with_infinities_in_scikit_learn(d):
    y = np.column_stack([d.lower, np.where(d.upper > 24, inf, d.upper)])
    estimator = wl.WeakRegressor(**QUICK)
    assert np.isfinite(cross_val_score(estimator, d.X, y, cv=2, error_score="raise")).all()
    grid = GridSearchCV(estimator, {"rule": ["best", "ensemble"]}, cv=2, error_score="raise")
    assert_close(grid.fit(d.X, y).predict(d.X), d.truth)


def test_a_fit_slower_than_the_budget_is_abandoned(d, tmp_path):
    finished = tmp_path / "finished"

    class Stuck(wl.Model):
        starts = (wl.Start(99),)

        def fit(self, X, objective, context):
            time.sleep(90)
            finished.touch()

        def predict(self, X):
            return np.zeros(X.shape[0])

    class Plugin:
        @wl.hookimpl
        def weaklabel_models(self):
            yield wl.ModelRecord("stuck", Stuck, "never ends")

    model = fit(
        d.X, target=d.y, models=["linear", "stuck"], plugins=[Plugin()], trials=None, budget=10
    )
    assert not finished.exists()
    assert "stuck" in set(model.leaderboard["model"])
    assert_close(model.predict(d.X), d.truth)


def test_formulas_and_markup_stay_text(d, command, tmp_path):
    ids, hostile = ["=1+1", "@SUM(A1)", *(f"r{row}" for row in INDEX[2:])], "<script>alert(1)"
    table = pd.DataFrame({"=id": ids, hostile: d.X[:, 0], "+cmd": d.X[:, 1], "y": d.y})
    table.to_csv(data := tmp_path / "data.csv", index=False)
    run = tmp_path / "run"
    assert command("fit", data, "--id", "=id", "--target", "y", *FLAGS, "--out", run).status == 0
    assert command("predict", run, data, "--out", run / "predictions.csv").status == 0
    for path in run.glob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))], path.name
    assert "'=1+1" in (run / "predictions.csv").read_text("utf-8")
    page = (run / "report.html").read_text("utf-8")
    assert hostile not in page
    assert "&lt;script&gt;alert(1)" in page


@pytest.mark.parametrize("rows", [3, 5, 12])
@pytest.mark.parametrize("kind", ["exact", "pairs"])
def test_tiny_tables(simulate, rows, kind):
    d = simulate(rows)
    labels = {"target": d.y} if kind == "exact" else {"pairs": d.pairs, "quantiles": d.quantiles}
    model = fit(d.X, models=None, trials=3, **labels)
    assert model.predict_frame(d.X).stack().between(-30, 70).all()
    assert model.estimates["prediction"].between(5, 35).all()


def test_a_target_without_noise(d):
    assert_close(fit(d.X, target=d.X[:, 0]).predict(d.X), d.X[:, 0], 0.05)


def test_a_target_with_many_zeros_stays_inside_its_bounds(d):
    y = np.maximum(d.y - 20, 0)
    frame = fit(d.X, target=y, bounds=(0, inf)).predict_frame(d.X)
    assert frame.to_numpy().min() >= 0
    assert_close(frame["prediction"], y, 0.45)


def test_unlabelled_rows_get_estimates_too(d):
    estimates = fit(d.X, target=np.where(INDEX < 30, d.y, np.nan)).estimates["prediction"]
    np.testing.assert_allclose(estimates[:30], d.y[:30])
    assert_close(estimates[30:], d.truth[30:])


@pytest.mark.parametrize("kind", ["brackets", "pairs"])
def test_sparse_features_wider_than_the_table(d, kind):
    X = sparse.hstack([d.X, sparse.random(ROWS, 1500, 0.005, random_state=0)], "csr")
    brackets = {"lower": d.lower, "upper": d.upper}
    labels = brackets if kind == "brackets" else {"pairs": d.pairs, "quantiles": d.quantiles}
    model = fit(X, models=None, trials=4, **labels)
    assert "failed" not in set(model.leaderboard["status"])
    assert_close(model.predict(X), d.y, 0.7)
