import json
from wsgiref.util import setup_testing_defaults

import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

import weaklabel as wl

SEARCH = {"target": "y", "models": ["linear"], "trials": 6, "jobs": 1}


def test_own_sampler_pruner_storage_and_callbacks(data):
    class Fixed(optuna.samplers.RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            drawn = super().sample_independent(study, trial, name, distribution)
            return 0.125 if name == "linear.alpha" else drawn

    class Odd(optuna.pruners.BasePruner):
        def prune(self, study, trial):
            return trial.number == 5

    seen, storage = [], optuna.storages.InMemoryStorage()
    callbacks = [lambda study, trial: seen.append((trial.number, trial.state.name))]
    options = {"sampler": Fixed(), "pruner": Odd(), "storage": storage, "callbacks": callbacks}
    model = wl.autotune(data, **SEARCH, **options, in_flight=1)
    assert seen == [*((number, "COMPLETE") for number in range(5)), (5, "PRUNED")]
    stored = optuna.load_study(study_name=model.study.study_name, storage=storage)
    assert stored.trials[-1].params["linear.alpha"] == 0.125
    assert stored.best_value == model.leaderboard["loss"].min()


def test_a_callback_can_stop_the_study(data):
    stop = optuna.study.MaxTrialsCallback(2, states=None)
    model = wl.autotune(data, **SEARCH, callbacks=[stop], in_flight=1)
    assert len(model.study.trials) == 2


def test_plots_and_the_dashboard_open_a_run(data, tmp_path):
    dashboard = pytest.importorskip("optuna_dashboard")
    pytest.importorskip("plotly")
    wl.autotune(data, **SEARCH, pruner=optuna.pruners.MedianPruner(), out=tmp_path / "run")
    storage = JournalStorage(
        JournalFileBackend(str(next(tmp_path.glob("run/search-*/journal.log"))))
    )
    study = optuna.load_study(study_name=None, storage=storage)
    for name in ("optimization_history", "slice", "intermediate_values", "timeline", "edf"):
        assert getattr(optuna.visualization, f"plot_{name}")(study).data

    request = {"PATH_INFO": "/api/studies/0"}
    setup_testing_defaults(request)
    page = json.loads(b"".join(dashboard.wsgi(storage)(request, lambda *reply: None)))
    assert len(page["trials"]) == 6
    assert {each["name"] for each in page["union_search_space"]} >= {"model", "linear.alpha"}
