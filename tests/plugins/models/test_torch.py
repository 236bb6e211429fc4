"""The torch models."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import weaklabel as wl
from weaklabel_plugins.models.lstm import LSTM
from weaklabel_plugins.models.mlp import MLP

torch = pytest.importorskip("torch")


def exact(y):
    term = wl.LabelTerm(np.ones(len(y), bool), wl.interval_loss, lower=y, upper=y)
    return wl.Objective((term,), len(y))


@pytest.fixture
def noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 12)) * (rng.random((80, 12)) < 0.3)
    X[3] = 0
    return X.astype(np.float32), rng.normal(size=80)


def test_the_lstm_learns_from_early_steps_with_pairs_and_five_quantiles(compare):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 6, 3))
    signal = X[:, 0, 0] + 0.8 * np.tanh(2 * X[:, 1, 1])
    y = signal / signal.std() + 0.16 * rng.normal(size=1500)
    quantiles = {level: np.quantile(y[:1000], level) for level in (0.1, 0.25, 0.5, 0.75, 0.9)}
    model = wl.train(X[:1000], model="lstm", pairs=compare(y[:1000], 3000), quantiles=quantiles)
    assert np.sqrt(np.mean((model.predict(X[1000:]) - y[1000:]) ** 2)) < 0.35 * y.std()


def test_the_mlp_learns_from_brackets_and_is_saved_without_torch(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2))
    y = X[:, 0] * X[:, 1] + 0.1 * rng.normal(size=600)
    model = wl.train(X[:400], model="mlp", lower=np.floor(y[:400]), upper=np.ceil(y[:400]))
    assert np.sqrt(np.mean((model.predict(X[400:]) - y[400:]) ** 2)) < 0.35 * y.std()
    model.save(tmp_path / "m.wlm")
    code = (
        "import sys, numpy, weaklabel\n"
        "print(weaklabel.load(sys.argv[1]).predict(numpy.ones((1, 2)))[0])\n"
        "assert 'torch' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "m.wlm"])
    assert float(printed) == pytest.approx(model.predict(np.ones((1, 2)))[0])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "model", [LSTM(epochs=3), *(MLP(epochs=3, activation=a) for a in MLP.space["activation"])]
)
def test_numpy_predicts_what_torch_trained(noise, model, form):
    X, y = form(noise[0]), noise[1]
    model.fit(X, exact(y), wl.Context(steps=4))
    expected = model.network(torch.device("cpu"))[1](X).detach().numpy()
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-5)
    np.testing.assert_allclose(model.predict(noise[0]), expected, atol=1e-5)


def test_training_matches_a_plain_torch_loop(noise):
    X, y = noise
    model = MLP(width=2, depth=1, activation="sigmoid", decay=0.0, average=False, epochs=25)
    model.weights = model.initial(X, 1, np.random.default_rng(0))
    tensors, forward = model.network(torch.device("cpu"))
    means = [torch.zeros_like(t) for t in tensors], [torch.zeros_like(t) for t in tensors]
    for step in range(1, 26):
        loss = ((forward(X) - torch.from_numpy(y)) ** 2).mean() / 2
        gradients = torch.autograd.grad(loss, tensors)
        for tensor, gradient, first, second in zip(tensors, gradients, *means, strict=True):
            first.lerp_(gradient, 0.1)
            second.lerp_(gradient**2, 0.001)
            scale = (second / (1 - 0.999**step)).sqrt() + 1e-8
            tensor.data -= 0.01 * first / (1 - 0.9**step) / scale
    model.fit(X, exact(y), wl.Context(seed=0))
    np.testing.assert_allclose(model.predict(X), forward(X).detach().numpy(), atol=1e-4)


@pytest.mark.parametrize("kind", [MLP, LSTM])
def test_a_seed_repeats_and_leaves_torch_as_it_was(noise, kind):
    X, y = noise
    before, found = (torch.get_rng_state(), torch.get_num_threads()), []
    for seed in (1, 1, 2):
        model = kind(epochs=2, batch=16)
        model.fit(X, exact(y), wl.Context(seed, steps=4))
        found.append(model.predict(X))
    assert (found[0] == found[1]).all()
    assert (found[0] != found[2]).any()
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()


def test_early_stopping_keeps_noise_from_being_learnt(noise):
    X, y = noise
    context = wl.Context(validation=(X[40:], exact(y[40:])))
    stopped, blind = MLP(), MLP(epochs=200)
    stopped.fit(X[:40], exact(y[:40]), context)
    blind.fit(X[:40], exact(y[:40]), wl.Context())
    errors = [np.mean((model.predict(X[40:]) - y[40:]) ** 2) for model in (stopped, blind)]
    assert errors[0] < 0.7 * errors[1]
    again = MLP()
    again.fit(X[:40], exact(y[:40]), wl.Context(memo=context.memo))
    np.testing.assert_array_equal(again.predict(X), stopped.predict(X))


def test_a_deadline_stops_the_training(noise):
    context = wl.Context(deadline=0)
    MLP(epochs=10**6).fit(noise[0], exact(noise[1]), context)
    assert context.memo["epochs"] == 1


def test_cuda_without_a_device_is_refused(noise, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(wl.InputError, match="--device cpu"):
        wl.train(noise[0], target=noise[1], model="mlp", device="cuda")


@pytest.mark.parametrize("params", [{"batch": 0}, {"width": 0}, {"epochs": -1}, {"epochs": 0}])
def test_impossible_sizes_are_refused(noise, params):
    with pytest.raises(wl.InputError, match=next(iter(params))):
        wl.train(noise[0], target=noise[1], model="mlp", params=params)


def test_without_torch_the_search_says_so(noise, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *a: None if name == "torch" else find(name, *a)
    )
    X, y = noise
    notes = wl.autotune(X, target=y, trials=1, jobs=1).summary["notes"]
    assert any("mlp" in note and "pip install torch" in note for note in notes)
    with pytest.raises(wl.InputError, match="pip install torch"):
        wl.autotune(X, target=y, models=["lstm"], trials=1, jobs=1)
