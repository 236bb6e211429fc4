"""A search under a budget ends once more trials stop helping."""

import numpy as np
import optuna
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.execution.executor import Inline
from weaklabel.search import stall

ROUND = 4


@pytest.fixture(autouse=True)
def _short_rounds(monkeypatch):
    monkeypatch.setattr(stall, "ROUND", ROUND)
    monkeypatch.setattr("weaklabel.api.autotune._executor", lambda _: Inline())


def capped(fit, **keywords):
    """A search with time to spare, which a callback ends after 12 trials."""
    cap = optuna.study.MaxTrialsCallback(12, states=None)
    return fit(budget="1h", in_flight=1, callbacks=[cap], **keywords)


def test_it_ends_when_the_starts_cannot_be_bettered(fit):
    model = capped(fit, models=["linear"], noise="normal")
    starts = sum(trial.user_attrs["start"] for trial in model.study.trials)
    assert model.summary["ended_early"]
    assert len(model.study.trials) == starts + ROUND


def test_it_goes_on_while_rounds_help(fit):
    class Shortsighted(wl.Model):
        defaults, space = {"columns": 1}, {"columns": wl.Range(2, 3)}

        def fit(self, X, objective, context):
            self.coef = wl.newton_fit(X[:, : self.params["columns"]], objective, 1.0).coef

        def predict(self, X):
            return X[:, : len(self.coef)] @ self.coef

    model = capped(fit, models=["shortsighted"], plugins=[Shortsighted], noise="normal")
    assert model.summary["ended_early"]
    assert len(model.study.trials) == 2 * (1 + ROUND)


@pytest.mark.parametrize(
    "asked",
    [
        {"trials": 12},
        {"sampler": optuna.samplers.RandomSampler(0)},
        {"params": {"linear.alpha": wl.Range(0.9, 1.1)}},
    ],
)
def test_what_the_user_asked_for_is_seen_through(fit, asked):
    model = capped(fit, models=["linear"], noise="normal", **asked)
    assert (len(model.study.trials), model.summary["ended_early"]) == (12, False)


def test_bare_comparisons_need_one_trial():
    left, right = np.random.default_rng(0).integers(8, size=(2, 200))
    pairs = pd.DataFrame(
        {"left": left, "right": right, "result": np.where(left > right, "left", "right")}
    )
    items = pd.DataFrame({"item": range(8)})
    model = wl.autotune(items, id="item", pairs=pairs[left != right], trials=5)
    assert model.summary["trials"] == 1
