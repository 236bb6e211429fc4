"""What survives when a file, a database or a rule fails."""

import pickle
import shutil

import numpy as np
import pytest

import weaklabel as wl


def test_a_truncated_trial_costs_only_itself(fit, tmp_path):
    fit(trials=3, out=tmp_path)
    path = next(tmp_path.glob("search-1/trials/000001.*"))
    path.write_bytes(path.read_bytes()[:100])
    model = fit(trials=1, out=tmp_path, resume=True)
    assert sorted(model.leaderboard["trial"]) == [0, 2, 3]
    assert any(path.name in note for note in model.summary["notes"])


@pytest.mark.parametrize("keyword", ["out", "storage"])
def test_a_pickle_outlives_the_storage_of_its_study(fit, frame, tmp_path, keyword):
    (folder := tmp_path / "private").mkdir()
    model = fit(trials=2, **{keyword: folder if keyword == "out" else f"sqlite:///{folder}/a.db"})
    trials = model.study.trials
    shutil.rmtree(folder)
    pickled = pickle.dumps(model)
    assert b"private" not in pickled
    copy = pickle.loads(pickled)
    assert [(t.params, t.value) for t in copy.study.trials] == [(t.params, t.value) for t in trials]
    np.testing.assert_array_equal(copy.predict(frame), model.predict(frame))


@pytest.mark.parametrize(
    "choice", [lambda: 1 / 0, lambda: None, lambda: wl.Selection({}), lambda: wl.Selection({9: 1})]
)
def test_a_rule_that_fails_loses_no_trial(fit, tmp_path, choice):
    class Faulty(wl.Rule):
        def select(self, candidates):
            return choice()

    options = {"models": ["linear"], "trials": 4, "in_flight": 1, "out": tmp_path}
    model = fit(rule="faulty", plugins=[Faulty], **options)
    assert (model.summary["rule"], model.summary["trials"]) == ("ensemble", 4)
    assert any('"faulty" from plugins=[Faulty] failed' in note for note in model.summary["notes"])


def test_a_rule_that_cannot_propose_is_named(fit):
    class Faulty(wl.Rule):
        select = None

        def propose(self, problem, models):
            raise KeyError("oops")

    with pytest.raises(wl.WeakLabelError, match=r'rule "faulty" .* failed: KeyError'):
        fit(models=["linear"], trials=1, rule="faulty", plugins=[Faulty])
