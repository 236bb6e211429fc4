"""A stranger's label type gets all that a built-in one does."""

import runpy
from dataclasses import dataclass

import numpy as np
import pytest

import weaklabel as wl
from weaklabel.testing import check_supervision

QUICK = {"models": ["linear"], "trials": 1, "jobs": 1}


class Squares(wl.Term):
    """Exact values, written from the four required methods alone."""

    def __init__(self, rows, values, size, offset):
        self.rows, self.values, self.size, self.offset = rows, values, size, offset
        self.count = self.weight = len(rows)

    def evaluate(self, scores, sigma):
        sigma = np.broadcast_to(sigma, self.size)[self.rows]
        miss = (scores[self.rows] - self.values) / sigma
        loss = np.sum(miss**2 / 2 + np.log(sigma * np.sqrt(2 * np.pi)) + self.offset)
        parts = (np.bincount(self.rows, each, self.size) for each in (miss / sigma, sigma**-2))
        return wl.Evaluation(float(loss), *(each.astype(float) for each in parts))

    def take(self, rows):
        position = np.full(self.size, -1)
        position[rows] = np.arange(len(rows))
        kept = position[self.rows] >= 0
        return Squares(position[self.rows][kept], self.values[kept], len(rows), self.offset[kept])

    def rows_of(self, labels):
        return self.rows[labels]

    def batch(self, labels, first, size, share):
        rows = first + np.arange(len(labels))
        return Squares(rows, self.values[labels], size, self.offset[labels])


class Bare(wl.Supervision):
    def __init__(self, table, bare):
        self.floors = self.ceilings = table.numbers(bare)

    def term(self, link):
        size, y = len(self.floors), self.floors
        return Squares(
            np.arange(size), link.transform.forward(y), size, -link.transform.log_slope(y)
        )

    @staticmethod
    def example(y, rng):
        return {"bare": y}


@pytest.fixture(scope="module")
def humps():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(700, 1))
    z = x[:, 0] + 0.5 * rng.normal(size=700)
    return x, 20 + z + 4 * np.tanh(2 * z)


def test_a_bare_term_conforms():
    check_supervision("bare", plugins=[Bare], models=["linear"])


def test_a_bare_term_takes_weights_and_gives_own_estimates(humps):
    x, y = humps
    options = {"weight": np.where(y > 20, 4.0, 1.0), "params": {"alpha": 0}}
    ours, theirs = wl.train(x, target=y, **options), wl.train(x, bare=y, plugins=[Bare], **options)
    np.testing.assert_allclose(theirs.coefficients, ours.coefficients, rtol=1e-3)
    np.testing.assert_allclose(theirs.estimates["prediction"], y, rtol=1e-3)


def test_any_label_type_teaches_the_transform(humps):
    x, y = humps
    options = {"noise": "normal", **QUICK}
    ours, theirs = (
        wl.autotune(x, target=y, **options),
        wl.autotune(x, bare=y, plugins=[Bare], **options),
    )
    assert np.abs(theirs.predict(x) - ours.predict(x)).mean() < 0.06


def test_group_means_give_units_but_not_the_rows_reach(checkout):
    path = checkout / "examples/plugins/group-means/weaklabel_group_means/labels.py"
    rng = np.random.default_rng(1)
    x, group = rng.normal(size=(3000, 1)), np.arange(3000) // 10
    means = np.bincount(group, 10 + 2 * x[:, 0] + rng.normal(size=3000))[group] / 10
    plugins = [runpy.run_path(str(path))["GroupMeans"]]
    model = wl.autotune(x, group_mean=means, mean_of=group, plugins=plugins, **QUICK)
    assert model.summary["estimated_rmse"] == pytest.approx(1, abs=0.13)


def test_a_label_types_space_is_searched(humps):
    class Tuned(Bare):
        defaults, space = {"strength": 1.0}, {"strength": wl.Range(0.5, 2.0)}

    model = wl.autotune(humps[0], bare=humps[1], plugins=[Tuned], **QUICK | {"trials": 3})
    assert len({trial.params["tuned.strength"] for trial in model.study.trials}) == 3


def test_a_transform_of_its_own_is_saved(humps, tmp_path):
    @dataclass
    class Sinh:
        def forward(self, y):
            return np.arcsinh((y - 20) / 3)

        def inverse(self, z):
            return 20 + 3 * np.sinh(z)

    class Own(Bare):
        def calibrate(self, forecast, scale):
            return Sinh()

    model = wl.autotune(humps[0], bare=humps[1], plugins=[Own], **QUICK)
    model.save(tmp_path / "m.wlm")
    forecast = wl.load(tmp_path / "m.wlm").forecast(humps[0])
    np.testing.assert_allclose(
        forecast.quantiles([0.5])[:, 0],
        Sinh().inverse(
            forecast.location + forecast.scale * wl.NOISES[forecast.link.noise].ppf(0.5)
        ),
        rtol=1e-4,
    )
