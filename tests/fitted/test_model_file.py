import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import weaklabel as wl
from weaklabel.base import archive
from weaklabel.fitted.file import FORMAT
from weaklabel.registry.manager import Registry

KEPT = Path(__file__).with_name("kept")


@pytest.fixture(scope="module")
def data(simulate):
    return simulate()


@pytest.fixture(scope="module")
def model(data):
    labels = {"pairs": data.pairs, "quantiles": data.quantiles, "bounds": (0, np.inf)}
    return wl.autotune(data.X, **labels, models=["linear", "xgboost"], trials=2, jobs=1)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.wlm")
    return tmp_path / "model.wlm"


def rewrite(path, change):
    """Save the file again after `change(manifest, members)`."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    manifest = json.loads(members.pop("manifest.json"))
    change(manifest, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in {"manifest.json": json.dumps(manifest), **members}.items():
            file.writestr(name, content)


def test_a_loaded_model_gives_the_same_answers(model, path, data):
    for loaded in (wl.load(path), wl.load(path.parent)):
        pd.testing.assert_frame_equal(loaded.predict_frame(data.X), model.predict_frame(data.X))
        pd.testing.assert_frame_equal(loaded.leaderboard, model.leaderboard)
        assert loaded.summary == json.loads(json.dumps(model.summary))


def test_every_format_has_kept_files():
    assert all(any(KEPT.glob(f"format-{n}/*.wlm")) for n in range(1, FORMAT + 1))


@pytest.mark.parametrize(
    "kept", sorted(KEPT.glob("*/*.wlm")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_kept_files_still_predict_the_same(kept):
    if kept.stem != "ensemble" and (missing := Registry().find("model", kept.stem).missing):
        pytest.skip(missing)
    expected = pd.read_csv(kept.with_name("expected.csv"))[kept.stem]
    found = wl.load(kept).predict(kept.with_name("synthetic_rows.csv"))
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_damaged_file_is_refused_or_unharmed(model, path, data):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for length in (0, 10, len(whole) // 2, len(whole) - 5):
        path.write_bytes(whole[:length])
        with pytest.raises(wl.InputError, match="damaged"):
            wl.load(path)
    for position in rng.integers(len(whole), size=60):
        changed = bytearray(whole)
        changed[position] ^= 0xFF
        path.write_bytes(changed)
        try:
            loaded = wl.load(path)
        except wl.InputError:
            continue
        # The byte was one that ZIP does not use, such as a member's date.
        np.testing.assert_array_equal(loaded.predict(data.X), model.predict(data.X))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m, _: m.update(format=FORMAT + 1), "Upgrade weaklabel"),
        (lambda m, _: m["members"][0].update(name="forest"), 'plugin.*"forest"'),
        (lambda m, _: m.update(intercept=m["intercept"] + 1), "no longer give"),
        (lambda m, _: m.pop("calibration"), "damaged"),
        (lambda _, members: members.popitem(), "damaged"),
    ],
    ids=["newer", "missing plugin", "other predictions", "missing key", "missing member"],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_reason(path, change, message):
    rewrite(path, change)
    with pytest.raises(wl.InputError, match=message):
        wl.load(path)


def test_a_pickled_array_is_not_loaded(path):
    np.save(buffer := io.BytesIO(), np.array([{}], object))
    rewrite(path, lambda _, members: members.update({"0.npy": buffer.getvalue()}))
    with pytest.raises(wl.InputError, match="pickle"):
        wl.load(path)


def test_the_unpacked_size_is_limited(path, monkeypatch):
    rewrite(path, lambda _, members: members.update(padding=bytes(2**23)))
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2**22)
    with pytest.raises(wl.InputError, match="limit"):
        wl.load(path)


def test_a_failed_save_leaves_the_old_file(model, path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"the old model")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises((OSError, wl.WeakLabelError), match="No space"):
        model.save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"the old model"


def test_missing_paths_are_named(model, tmp_path):
    with pytest.raises(wl.InputError, match=r"absent\.wlm"):
        wl.load(tmp_path / "absent.wlm")
    with pytest.raises(wl.InputError, match="absent"):
        model.save(tmp_path / "absent/model.wlm")
