import numpy as np

import weaklabel as wl
from weaklabel.testing import check_model


def test_conforms():
    check_model("lightgbm")


def test_finds_an_interaction_in_censored_values():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, size=(1000, 3))
    y = 10 + 4 * (X[:, 0] > 0) * (X[:, 1] > 0) + 0.3 * rng.normal(size=1000)
    limit = rng.uniform(9, 18, size=1000)
    labels = {"target": np.minimum(y, limit)[:700], "event": (y <= limit)[:700]}
    model = wl.train(X[:700], model="lightgbm", **labels)
    assert np.sqrt(np.mean((model.predict(X[700:]) - y[700:]) ** 2)) < 0.4 * y.std()


def test_fits_a_table_too_small_to_split():
    model = wl.train(np.arange(8.0)[:, None], model="lightgbm", target=np.arange(8.0))
    assert np.isfinite(model.predict([[3.0]])).all()
