"""Run folders of every format open, suggest and resume."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import weaklabel as wl
from weaklabel.storage.checkpoint import FORMAT
from weaklabel.storage.fingerprint import digest

KEPT = Path(__file__).with_name("kept")
TABLE, RUNS = runpy.run_path(str(KEPT / "make.py"))["runs"]()


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_kept_run_resumes_twice(version, name, tmp_path):
    run = shutil.copytree(KEPT / f"format-{version}" / name, tmp_path / "run")
    before = wl.load(run).predict(TABLE)
    assert len(wl.suggest(run, 3)) == 3
    for total in (3, 4):
        model = wl.autotune(TABLE, **RUNS[name], trials=1, jobs=1, out=run, resume=True)
        assert model.summary["trials"] == total
    assert np.corrcoef(before, model.predict(TABLE))[0, 1] > 0.98


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_kept_run_refuses_labels_that_moved_to_other_rows(version, tmp_path):
    run = shutil.copytree(KEPT / f"format-{version}" / "brackets", tmp_path / "run")
    moved = {side: RUNS["brackets"][side][::-1] for side in ("lower", "upper")}
    with pytest.raises(wl.InputError, match="its labels"):
        wl.autotune(TABLE, **RUNS["brackets"] | moved, trials=1, jobs=1, out=run, resume=True)


class Holder:
    def __init__(self, value):
        self.value, self.itself = value, self


def test_the_digest_sees_inside_any_object():
    digests = [digest(Holder({k, "x"})) for k in (1, 1, 2)] + [digest(TABLE + TABLE), digest(TABLE)]
    assert digests[0] == digests[1]
    assert len(set(digests)) == 4
