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


@pytest.mark.parametrize(
    "pruner",
    [
        optuna.pruners.HyperbandPruner,
        optuna.pruners.SuccessiveHalvingPruner,
        optuna.pruners.WilcoxonPruner,
    ],
)
@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_pruners_that_need_several_steps_prune(fit, monkeypatch, pruner):
    monkeypatch.setattr("weaklabel.search.prepare.study_name", lambda: "seeds Hyperband")
    params = {"linear.alpha": wl.Range(1.0, 1e6, log=True), "steps.rate": wl.Range(0.01, 1.0)}
    model = fit(models=["linear", "steps"], trials=14, pruner=pruner(), params=params, in_flight=1)
    steps = {(t.state.name, len(t.intermediate_values)) for t in model.study.trials}
    assert {count for state, count in steps if state == "COMPLETE"} == {5}
    assert {count for state, count in steps if state == "PRUNED"} & {2, 3, 4}


def test_a_grid_is_run_once_and_alone(fit):
    grid = {"model": ["steps", "linear"], "steps.rate": [0.25, 1.5]}
    model = fit(models=["linear", "steps"], trials=9, sampler=optuna.samplers.GridSampler(grid))
    tried = sorted((t.params["model"], t.params.get("steps.rate", 0)) for t in model.study.trials)
    assert tried == [("linear", 0), ("linear", 0), ("steps", 0.25), ("steps", 1.5)]

    sampler = optuna.samplers.GridSampler({"steps.rate": [0.25, 0.5], "noise": ["logistic"]})
    board = fit(models=["linear", "steps"], budget=60, sampler=sampler).leaderboard
    assert [*board["model"], *board["noise"]] == ["steps"] * 2 + ["logistic"] * 2
    assert sorted(text.split()[0] for text in board["params"]) == [
        "steps.rate=0.25",
        "steps.rate=0.5",
    ]


@pytest.mark.parametrize("grid", [{"steps.rat": [1]}, {"model": ["gp"]}, {"noise": ["loud"]}])
def test_a_grid_of_something_else_is_refused(fit, grid):
    with pytest.raises(wl.InputError, match="the grid"):
        fit(trials=1, sampler=optuna.samplers.GridSampler(grid))


def test_the_sampler_draws_nothing_jointly_with_a_model(fit):
    spaces = []

    class Watched(optuna.samplers.TPESampler):
        def sample_relative(self, study, trial, search_space):
            spaces.append(set(search_space))
            return super().sample_relative(study, trial, search_space)

    sampler = Watched(seed=0, n_startup_trials=2)
    model = fit(models=["linear", "steps"], trials=6, in_flight=1, sampler=sampler)
    assert spaces[-1] == {"noise"}
    assert model.study.sampler is sampler
