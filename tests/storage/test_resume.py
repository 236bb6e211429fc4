import json
import resource
import signal
import zipfile
from collections import Counter
from contextlib import contextmanager

import numpy as np
import optuna
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.base.archive import read_archive, write_archive
from weaklabel.search import driver as search


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def states(model):
    return Counter(trial.state.name for trial in model.study.trials)


def interrupt(*_):
    signal.raise_signal(signal.SIGINT)


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


def test_a_killed_driver_loses_and_repeats_nothing(fit_process, fit, run, tmp_path):
    killed = fit_process("--trials", "50", "--jobs", "2", SIGNAL_AFTER="SIGKILL 5")
    assert killed.returncode == -signal.SIGKILL
    assert "Traceback" not in killed.stderr
    assert not list((tmp_path / "temp").iterdir())
    before = contents(run / "search-1" / "trials")
    with (run / "search-1" / "journal.log").open("a") as journal:
        journal.write('{"op_code":5,"wor')  # as if it died in the middle of a line

    with pytest.raises(wl.InputError, match="unfinished search"):
        fit(tmp_path / "data.csv", trials=1, out=run)
    model = fit(tmp_path / "data.csv", trials=4, out=run, resume=True)
    assert json.loads((run / "summary.json").read_text())["trials"] == 9
    assert states(model) == {"COMPLETE": 9, "FAIL": search.IN_FLIGHT - 1}
    assert before.items() < contents(run / "search-1" / "trials").items()
    rates = [t.params["steps.rate"] for t in model.study.trials if t.state.name == "COMPLETE"]
    assert len(set(rates)) == 9


def test_ctrl_c_ends_with_the_best_model_so_far(fit_process, run):
    flags = "--budget", "10m", "--jobs", "1", "--set", "steps.trouble=print"
    done = fit_process(*flags, SIGNAL_AFTER="SIGINT 2")
    assert done.returncode == 0, done.stderr
    assert "interrupted" in done.stderr
    assert "talks" not in done.stdout
    summary = json.loads((run / "summary.json").read_text())
    assert summary["interrupted"]
    assert summary["trials"] >= 2


def test_earlier_trials_are_blended_as_if_there_had_been_no_break(fit, frame, run):
    models = ["linear", "steps"]
    whole = fit(models=models, trials=2, seed=4)
    fit(models=models, trials=1, seed=4, out=run)
    resumed = fit(models=None, trials=1, out=run, resume=True)
    assert sorted(resumed.leaderboard["model"]) == models
    np.testing.assert_allclose(resumed.predict(frame), whole.predict(frame), rtol=1e-9)


def test_a_trial_stored_but_not_yet_told_is_kept(fit, run, monkeypatch):
    def fail(study, result):
        study.enqueue_trial({"model": "steps"})
        raise RuntimeError("power cut")

    with monkeypatch.context() as patch:
        patch.setattr(search, "tell", fail)
        with pytest.raises(RuntimeError, match="power cut"):
            fit(trials=1, out=run)
    assert states(fit(trials=1, out=run, resume=True)) == {"COMPLETE": 2, "FAIL": 1}


def test_the_run_folder_holds_no_pickle(fit, run):
    fit(trials=2, out=run)
    archives = list(run.glob("search-1/**/*.zip"))
    assert len(archives) == 3
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            assert {name.rpartition(".")[2] for name in archive.namelist()} <= {"json", "npy"}


@pytest.mark.parametrize(
    ("change", "keywords", "cause"),
    [
        (lambda f: f.assign(a=f.a.mask(f.index == 7, 0.0)), {}, "its features"),
        (lambda f: f.assign(a=f.a * 2), {}, "its features"),
        (lambda f: f.assign(hi=f.hi.mask(f.index == 7, 9.0)), {}, "its labels"),
        (lambda f: f[:-1], {}, "data changed"),
        (pd.DataFrame, {"bounds": (-50, 50)}, "data changed"),
        (pd.DataFrame, {"seed": 1}, "other seed"),
        (pd.DataFrame, {"models": ["linear"]}, "other models"),
        (pd.DataFrame, {"params": {"steps.rate": 0.1}}, "other params"),
        (pd.DataFrame, {"overwrite": True}, "not both"),
        (pd.DataFrame, {"resume": False}, "already holds a model"),
    ],
)
def test_a_changed_search_is_refused_and_nothing_is_touched(
    fit, frame, run, change, keywords, cause
):
    fit(trials=1, out=run)
    before = contents(run)
    with pytest.raises(wl.InputError, match=cause):
        fit(change(frame), trials=1, out=run, **{"resume": True} | keywords)
    assert contents(run) == before


def test_the_journal_opens_in_plain_optuna(fit, run):
    model = fit(trials=3, out=run)
    backend = optuna.storages.journal.JournalFileBackend(str(run / "search-1" / "journal.log"))
    study = optuna.load_study(study_name=None, storage=optuna.storages.JournalStorage(backend))
    assert sorted(trial.value for trial in study.trials) == list(model.leaderboard["loss"])


def test_pairs_and_their_judges_resume(frame, run):
    rng = np.random.default_rng(0)
    left, right = rng.permutation(150), np.arange(150)
    left, right = left[left != right], right[left != right]
    first = frame.lo.to_numpy()[left] > frame.lo.to_numpy()[right]
    pairs = pd.DataFrame({"left": left, "right": right, "judge": rng.choice(["p", "q"], len(left))})
    pairs["result"] = np.where(first, "left", "right")

    def fit(pairs=pairs, **keywords):
        labels = {"pairs": pairs, "quantiles": {0.25: -1, 0.75: 1}, "models": ["linear"], "jobs": 1}
        return wl.autotune(frame[["a", "b", "c"]], trials=1, out=run, **labels, **keywords)

    fit()
    assert fit(resume=True).summary["trials"] == 2
    with pytest.raises(wl.InputError, match="its labels"):
        fit(pairs[1:], resume=True)


def test_a_newer_format_is_refused(fit, run):
    fit(trials=1, out=run)
    settings = run / "search-1" / "settings.zip"
    write_archive(settings, read_archive(settings) | {"format": 99})
    with pytest.raises(wl.InputError, match="format 99"):
        fit(trials=1, out=run, resume=True)


def test_refused_input_leaves_no_litter(fit, tmp_path):
    with pytest.raises(wl.InputError, match="missing"):
        fit(trials=1, out=tmp_path / "deep" / "run", drop="missing")
    assert not list(tmp_path.iterdir())


def test_two_fits_cannot_share_a_folder(fit, run):
    def second(*_):
        with pytest.raises(wl.InputError, match="another fit is using"):
            fit(trials=1, out=run, overwrite=True)

    assert fit(trials=2, out=run, callbacks=[second]).summary["trials"] == 2


def test_overwrite_replaces_only_on_success(fit, run):
    fit(trials=3, out=run)
    before = contents(run)
    with pytest.raises(wl.SearchError):
        fit(trials=1, out=run, overwrite=True, params={"steps.trouble": "memory"})
    assert contents(run) == before

    fit(trials=9, out=run, overwrite=True, callbacks=[interrupt])
    assert (run / "previous.wlm").read_bytes() == before[run / "model.wlm"]
    assert len(list(run.glob("search-*"))) == 2

    assert fit(trials=2, out=run, overwrite=True).summary["trials"] == 2
    assert [path.name for path in run.glob("search-*")] == ["search-3"]


@contextmanager
def disk():
    """Gives a function that makes the system refuse to write past this size in any file."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        yield lambda size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("failing", ["model.wlm", "estimates.csv"])
def test_a_full_disk_during_the_save_loses_nothing(fit, run, failing):
    fit(trials=1, out=run)
    before = {path: path.read_bytes() for path in run.iterdir() if path.is_file()}
    room = len(before[run / failing]) - 500
    with disk() as fill, pytest.raises(wl.SearchError, match=r"cannot save.*kept for --resume"):
        fit(trials=1, out=run, resume=True, callbacks=[lambda *_: fill(room)])
    assert {path: path.read_bytes() for path in run.iterdir() if path.is_file()} == before
    assert fit(trials=1, out=run, resume=True).summary["trials"] == 3


def test_a_full_disk_during_the_search_loses_nothing(fit, run):
    def nearly_full(*_):
        fill((run / "search-1" / "journal.log").stat().st_size + 20)

    with disk() as fill, pytest.raises(wl.SearchError, match="kept for --resume"):
        fit(trials=9, out=run, callbacks=[nearly_full])
    assert fit(trials=1, out=run, resume=True).summary["trials"] == 2
