import os
import subprocess
import sys
import time

import numpy as np
import optuna
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.execution import local as workers
from weaklabel.execution.devices import has_cuda
from weaklabel.search import driver as search
from weaklabel.storage import trials as trial_store


def statuses(model):
    return model.leaderboard["status"].value_counts().to_dict()


class Watcher:
    def __init__(self):
        self.results = []

    @wl.hookimpl
    def weaklabel_search_end(self, search):
        self.results = search.results


@pytest.fixture
def watched(fit, checkout):
    watcher, plugin = Watcher(), checkout / "tests/fixtures/troubled.py"
    return watcher, lambda **keywords: fit(plugins=[plugin, watcher], **keywords)


def test_one_job_and_two_agree_exactly(fit, frame, monkeypatch):
    monkeypatch.setattr(workers, "_SHARED_BYTES", 1000)  # so that the features are mapped
    keywords = {"models": ["linear", "steps"], "trials": 14, "seed": 3}
    one, two = fit(**keywords), fit(jobs=2, **keywords)
    assert one.summary["trials"] == len(one.study.trials) == 14
    assert [t.params for t in one.study.trials] == [t.params for t in two.study.trials]
    np.testing.assert_array_equal(one.predict(frame), two.predict(frame))


def test_a_given_pruner_prunes_the_same_trials_on_any_workers(fit):
    pruner = optuna.pruners.MedianPruner(n_startup_trials=1)
    one, two = (fit(trials=10, pruner=pruner, jobs=jobs, in_flight=3) for jobs in (1, 2))
    assert statuses(one)["pruned"] > 0
    columns = ["trial", "status", "loss"]
    pd.testing.assert_frame_equal(one.leaderboard[columns], two.leaderboard[columns])


@pytest.mark.parametrize(("trouble", "cause"), [("die", "crashed"), ("memory", "MemoryError")])
def test_a_lost_worker_costs_one_trial(fit, tmp_path, trouble, cause):
    params = {"steps.trouble": trouble, "steps.marker": str(tmp_path / "once")}
    model = fit(trials=6, jobs=2, params=params)
    assert statuses(model) == {"finished": 5, "failed": 1}
    assert any(cause in note for note in model.summary["notes"])


def test_when_every_trial_fails_the_cause_is_named(fit):
    with pytest.raises(wl.SearchError, match=r"every trial failed.*MemoryError"):
        fit(trials=5, params={"steps.trouble": "memory"})


def test_a_plugin_that_offers_to_pilot_cannot_sink_the_search(fit):
    class Eager(wl.Model):
        pilot = 99

        def fit(self, X, objective, context):
            raise RuntimeError("not today")

        def predict(self, X):
            return X[:, 0]

    model = fit(models=["eager", "linear"], trials=2, plugins=[wl.ModelRecord("eager", Eager)])
    assert statuses(model) == {"finished": 1, "failed": 1}


def test_a_fit_that_never_ends_is_left_behind(fit):
    model = fit(models=["linear", "steps"], budget=1, params={"steps.trouble": "hang"})
    assert {member.name for member in model.blend.members} == {"linear"}


def test_with_only_such_a_fit_the_search_gives_up(fit, monkeypatch):
    monkeypatch.setattr(search, "OVERTIME", 0.1)
    with pytest.raises(wl.SearchError, match="no trial finished in time"):
        fit(budget=0.2, params={"steps.trouble": "hang"})


def test_a_fit_that_uses_all_its_time_still_gives_a_model(fit):
    model = fit(budget=1, jobs=2, params={"steps.trouble": "slow"})
    assert model.summary["model"] in ("steps", "ensemble")


def test_a_budget_spent_on_reading_is_reported(fit):
    model = fit(models=["linear"], budget=1e-4)
    assert any("longer than the budget" in note for note in model.summary["notes"])


def test_torch_models_get_processes_of_their_own(watched):
    pytest.importorskip("torch")
    watcher, fit = watched
    fit(models=["steps", "torchy"], trials=4, budget=100, jobs=1)
    pids = {name: set() for name in ("steps", "torchy")}
    for result in watcher.results:
        pids[result.setup.model].add(result.state["pid"])
    assert len(pids["steps"]) == len(pids["torchy"]) == 1
    assert len(pids["steps"] | pids["torchy"] | {os.getpid()}) == 3


def test_trials_past_the_memory_limit_wait_on_disk(watched, frame, monkeypatch):
    watcher, fit = watched
    keywords = {"trials": 6, "params": {"steps.ballast": 10_000}}
    expected = fit(**keywords).predict(frame)
    monkeypatch.setattr(trial_store, "MEMORY_BYTES", 100_000)
    np.testing.assert_array_equal(fit(**keywords).predict(frame), expected)
    assert sum("state" in vars(result) for result in watcher.results) == 1


def test_a_callback_may_stop_the_study(fit):
    model = fit(trials=50, in_flight=1, callbacks=[lambda study, _: study.stop()])
    assert model.summary["trials"] == 1


SCRIPT = """
import joblib, numpy as np, weaklabel as wl
X = np.random.default_rng(0).normal(size=(100, 2))
y = X[:, 0] + np.sin(9 * X[:, 1])
def count(_):
    return wl.autotune(X, target=y, models="linear", trials=3, jobs=2).summary["trials"]
print(count(0), joblib.Parallel(2)(map(joblib.delayed(count), [0])))
"""


def test_a_script_needs_no_guard_and_may_nest_under_joblib(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-W", "error::ResourceWarning", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr, done.returncode) == ("3 [3]\n", "", 0)


def test_idle_workers_are_retired(monkeypatch):
    from weaklabel.execution import process as worker_process

    monkeypatch.setattr(worker_process, "_IDLE_SECONDS", 0.01)
    worker = worker_process.Worker()
    worker_process.pool.keep(worker)
    for _ in range(1000):
        if worker.alive:
            time.sleep(0.01)
    assert not worker.alive


def test_cuda_is_refused_before_the_data_is_read(monkeypatch):
    assert isinstance(has_cuda(), bool)
    monkeypatch.setattr("weaklabel.execution.devices.has_cuda", lambda: False)
    with pytest.raises(wl.InputError, match="no CUDA device"):
        wl.autotune("no such file.csv", target="y", device="cuda")


@pytest.mark.parametrize(
    "keywords",
    [
        {"seed": 2**40},
        {"models": 3},
        {"params": 3},
        {"jobs": 0},
        {"in_flight": 0},
        {"budget": "soon"},
        {"callbacks": print},
        {"resume": True},
        {"storage": 3},
        {"scheduler": 3},
    ],
)
def test_bad_options_are_refused(fit, keywords):
    with pytest.raises(wl.InputError):
        fit(trials=1, **keywords)
