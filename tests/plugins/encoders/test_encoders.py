import numpy as np
import pytest

import weaklabel as wl
from weaklabel.contracts.encoder import encoding_on
from weaklabel_plugins.encoders import sentences
from weaklabel_plugins.encoders.text import Text

HUB_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LONG = [f"{'The parcel came on a Tuesday. ' * 60}{end * 12}" for end in ("Superb! ", "Broken. ")]


def fitted(encoder, values):
    encoder.fit(values)
    return encoder


@pytest.fixture(scope="module")
def text():
    pytest.importorskip("sentence_transformers")
    return fitted(Text(HUB_MODEL), ["good"])


def test_a_hub_model_is_pinned(text, monkeypatch):
    assert len(text.state()["revision"]) == 40
    model, asked = sentences.load(HUB_MODEL, None), []
    monkeypatch.setattr(sentences, "load", lambda *given: asked.append(given) or model)
    Text.restore(text.state()).transform(["good"])
    assert asked == [(HUB_MODEL, text.revision)]


def test_other_weights_in_the_folder_are_refused(text, tmp_path):
    import torch

    sentences.load(HUB_MODEL, None).save(str(tmp_path), create_model_card=False)
    state = fitted(Text(tmp_path), ["good"]).state()
    assert Text.restore(state).transform(["good"]).shape == (1, 384)
    model = sentences.load(str(tmp_path), None)
    with torch.no_grad():
        next(model.parameters()).mul_(0.8)
    model.save(str(tmp_path), create_model_card=False)
    with pytest.raises(wl.InputError, match="has changed since the fit"):
        Text.restore(state).transform(["good"])


def test_long_text_is_read_to_its_end_unless_the_stored_model_cut_it(text):
    values = [*LONG, "good", None]
    cut = sentences.load(HUB_MODEL, None).encode(
        [v or "" for v in values], normalize_embeddings=True
    )
    np.testing.assert_allclose(cut[0], cut[1], atol=1e-5)
    np.testing.assert_allclose(Text.restore({"model": HUB_MODEL}).transform(values), cut, atol=1e-5)
    whole = text.transform(values)
    assert np.linalg.norm(whole[0] - whole[1]) > 0.05
    np.testing.assert_allclose(whole[2:], cut[2:], atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(whole, axis=1), 1, atol=1e-5)


def test_the_device_is_the_fits_and_later_the_cpu(text, monkeypatch):
    devices, embed = [], sentences.embed
    monkeypatch.setattr(sentences, "embed", lambda *a: devices.append(a[2]) or embed(*a[:2], "cpu"))
    model = sentences.load(HUB_MODEL, None)
    monkeypatch.setattr(sentences, "load", lambda *_: model)
    with encoding_on("cuda"):
        text.transform(["good"])
    text.transform(["good"])
    assert devices == ["cuda", "cuda", "cpu", "cpu"]


@pytest.mark.parametrize(
    ("flat", "one", "other"),
    [
        ("CC(N)C(=O)O", "C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"),
        ("CC=CCO", "C/C=C/CO", "C/C=C\\CO"),
    ],
)
def test_stereoisomers_differ_unless_the_stored_model_knew_none(flat, one, other):
    pytest.importorskip("rdkit")
    from weaklabel_plugins.encoders.smiles import Smiles

    plain, first, second = fitted(Smiles(), [one, other]).transform([flat, one, other]).toarray()
    assert (first != second).any()
    np.testing.assert_array_equal(np.minimum(first, second), plain)

    state = fitted(Smiles(), [flat]).state()
    assert list(state) == ["options", "substructures"]
    rows = Smiles.restore(state).transform([flat, one, other]).toarray()
    assert (rows == rows[0]).all()
