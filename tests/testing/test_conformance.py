"""Every built-in passes the checks, and each check catches a plugin that is broken on purpose."""

import itertools
import threading

import numpy as np
import pytest
from scipy import sparse

import weaklabel as wl
from weaklabel import testing
from weaklabel.registry.manager import Registry
from weaklabel.testing.suite import Suite

CELLS = ["CCO", "c1ccccc1", "CC(=O)O", "CCN"]  # both molecules and text
CHECKS = {
    "model": testing.check_model,
    "rule": testing.check_rule,
    # The models' own checks train each of them with every label type.
    "supervision": lambda name, **kw: testing.check_supervision(name, models=["linear"], **kw),
    "encoder": lambda name, **kw: testing.check_encoder(name, CELLS, **kw),
}
BUILT_IN = [record for record in Registry().records() if record.provider == "weaklabel"]


@pytest.mark.parametrize("record", BUILT_IN, ids=lambda record: record.name)
def test_built_in(record):
    if record.missing:
        pytest.skip(record.missing)
    CHECKS[record.kind](
        record.name, **({"labels": ["pairs"]} if record.name == "crossover" else {})
    )


class Line(wl.Model):
    def fit(self, X, objective, context):
        self.coef = wl.newton_fit(X, objective, 1.0, deadline=context.deadline).coef

    def predict(self, X):
        return X @ self.coef


def squares(u, sigma, y):
    return ((u - y) / sigma) ** 2 / 2 + np.log(sigma), (u - y) / sigma**2, 1 / sigma**2


class Values(wl.Supervision):
    identity_only = True
    loss = staticmethod(squares)
    term_type = wl.LabelTerm

    def __init__(self, table, values):
        self.floors = self.ceilings = table.numbers(values)

    def term(self, link):
        y = link.transform.forward(self.floors)
        return self.term_type(np.ones(len(y), bool), self.loss, y=y)

    @staticmethod
    def example(y, rng):
        return {"values": y}


class Lowest(wl.Rule):
    def select(self, candidates):
        return wl.Selection({int(candidates.losses.argmin()): 1.0})


class Letters(wl.Encoder):
    def fit(self, values):
        self.letters = "CNO"

    def transform(self, values):
        return np.array([[(v or "").count(letter) for letter in self.letters] for v in values])


def after(base, method, action):
    """A method that does the sound thing, then this as well."""

    def run(self, *args, **keywords):
        result = getattr(base, method)(self, *args, **keywords)
        return action(self, result, *args)

    return {method: run}


def loss_with(change):
    return {"loss": staticmethod(lambda u, sigma, y: change(*squares(u, sigma, y)))}


def term_with(**methods):
    return {"term_type": type("Broken", (wl.LabelTerm,), methods)}


def keep_every_label(term, rows):
    """Moves the labels of absent rows onto a row that is there."""
    kept = wl.LabelTerm.take(term, rows)
    design = sparse.csr_array(np.eye(len(rows))[np.searchsorted(rows[:-1], range(term.size))])
    return kept if len(rows) == term.size else wl.LabelTerm(design, term.loss, **term.data)


def ungrouped_means(self, link):
    design = sparse.csr_array(np.kron(np.eye(12), np.full(20, 1 / 20)))
    return wl.LabelTerm(design, squares, y=design @ link.transform.forward(self.floors))


def overrun(self, _, X, objective, context):
    for _ in range(200):
        objective.evaluate(X @ self.coef)


ticks = itertools.count()
BROKEN = [
    (Line, "parameters", {"space": {"depth": wl.Range(1, 3)}}),
    (Line, "inputs", after(Line, "fit", lambda s, _, X, *a: X.fill(0))),
    (Line, "sparse", after(Line, "fit", lambda s, _, X, *a: len(X))),
    (Line, "seeding", after(Line, "fit", lambda s, *a: s.coef.put(0, next(ticks)))),
    (Line, "deadline", after(Line, "fit", overrun)),
    (Line, "saving", after(Line, "state", lambda s, state: {"coef": state["coef"].round()})),
    (Line, "one_row", after(Line, "predict", lambda s, scores, X: scores - scores.mean())),
    (Line, "training", after(Line, "fit", lambda s, _, X, o, c: o.terms[0].data["lower"])),
    (Line, "search", after(Line, "fit", lambda s, _, X, o, c: c.validation and 1 / 0)),
    (Values, "derivatives", loss_with(lambda loss, slope, bend: (loss, 1.05 * slope, bend))),
    (Values, "derivatives", loss_with(lambda loss, slope, bend: (loss, slope, bend / 10))),
    (Values, "derivatives", loss_with(lambda loss, slope, bend: (loss, slope, -bend))),
    (Values, "tails", loss_with(lambda loss, *d: (np.where(loss > 700, np.inf, loss), *d))),
    (Values, "folds", term_with(take=lambda term, rows: wl.LabelTerm.take(term, np.sort(rows)))),
    (Values, "folds", term_with(take=keep_every_label)),
    (Values, "folds", {"term": ungrouped_means}),
    (Values, "features", {"keyword_kind": "value"}),
    (Values, "batches", term_with(rows_of=lambda term, labels: np.sort(labels))),
    (Values, "weights", term_with(weighted=lambda term, rows: term)),
    (Values, "losses", term_with(losses=lambda term, scores, sigma: np.zeros(term.count))),
    (Values, "messages", loss_with(lambda loss, slope, bend: (loss, slope, 0 * bend))),
    (Values, "seeding", after(Values, "__init__", lambda s, *a: s.floors.put(0, 1 + next(ticks)))),
    (Values, "workers", after(Values, "__init__", lambda s, *a: setattr(s, "x", threading.Lock()))),
    (Values, "describe", {"describe": lambda self: {"values": self.floors}}),
    (Values, "training", {"example": staticmethod(lambda y, rng: {"values": 40 - y})}),
    (Values, "search", {"score": lambda self, forecast, rows: 1 / 0}),
    (Lowest, "selection", {"select": lambda self, c: wl.Selection({len(c.results): 1.0})}),
    (Lowest, "one_trial", {"select": lambda self, c: wl.Selection({0: 0.5, 1: 0.5})}),
    (Lowest, "seeding", {"select": lambda self, c: wl.Selection({0: 1.0 + next(ticks)})}),
    (
        Lowest,
        "training",
        after(Lowest, "select", lambda s, r, c: c.problem.labels["intervals"] and r),
    ),
    (Letters, "blanks", after(Letters, "transform", lambda s, out, v: out[[bool(x) for x in v]])),
    (Letters, "seeding", {"fit": lambda s, v: setattr(s, "letters", "C" * (1 + next(ticks)))}),
    (Letters, "saving", after(Letters, "state", lambda s, state: {"letters": "ONC"})),
    (Letters, "one_row", after(Letters, "transform", lambda s, out, v: out - out.mean(axis=0))),
    (Letters, "training", after(Letters, "transform", lambda s, out, v: 0 * out)),
]
KINDS = {Line: "model", Values: "supervision", Lowest: "rule", Letters: "encoder"}


def run(base, members, **options):
    plugin = type("Mine", (base,), members)
    if base is Values:
        word = wl.Keyword("values", "", members.get("keyword_kind", "column"))
        plugin = wl.SupervisionRecord("mine", plugin, keywords=[word])
    CHECKS[KINDS[base]]("mine", plugins=[plugin], **options)


@pytest.mark.parametrize("base", KINDS)
def test_the_sound_originals_pass(base):
    run(base, {})


@pytest.mark.parametrize(("base", "check", "members"), BROKEN)
def test_a_check_catches_its_fault(base, check, members):
    with pytest.raises(testing.ConformanceError, match=f"\n  {check}: ") as caught:
        run(base, members, only=[check])
    assert list(caught.value.failures) == [check]


def test_every_check_has_a_broken_plugin():
    checks = {(suite.kind, check) for suite in Suite.__subclasses__() for check in suite.checks()}
    assert checks == {(KINDS[base], check) for base, check, _ in BROKEN}


def test_checks_can_be_skipped_by_their_right_names():
    run(Line, {"space": {"depth": (1, 2)}}, only=["parameters", "saving"], skip=["parameters"])
    with pytest.raises(wl.InputError, match='Did you mean "seeding"'):
        run(Line, {}, skip=["seed"])
