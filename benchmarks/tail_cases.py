"""The corpus's targets, hidden behind weak labels, fitted, and calibrated as far as those reach."""

import pickle
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from accuracy_tasks import DEVELOPMENT, EVERY, Task, make_task, tasks
from corpus import corpus

import weaklabel as wl
from weaklabel.calibration.fit import Calibrated, within_labels
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.spread import Conditions
from weaklabel.calibration.tails import with_tails

EVERY_TABLE = ("brackets", "coarse", "pairs", "tertiles")


class Case(NamedTuple):
    """A task, calibrated inside its labels. `new` are the test rows."""

    task: Task
    problem: wl.Problem
    calibration: Calibration
    error: float
    scores: np.ndarray
    new_scores: np.ndarray
    new: Conditions

    def finished(self) -> Calibrated:
        """The calibration with the tails that the stored prior gives it."""
        held = Conditions.held_out(self.problem)
        whole, heavier = with_tails(self.problem, self.calibration, self.scores, held)
        return Calibrated(whole, self.error, heavier)


def jobs() -> Iterator[tuple[Task, int]]:
    """Every target gets the commonest labels, and the others in turn. A fifth trial is the GP."""
    for task in tasks(DEVELOPMENT, EVERY):
        yield task, 5
    others = cycle(each for each in EVERY if each not in EVERY_TABLE)
    for at, (name, table, target) in enumerate(corpus()):
        for scenario in (*EVERY_TABLE, *islice(others, 3)):
            task = make_task(name, table, target, scenario, seed=at, seen=1500, vary=0.3)
            yield task, 4 + (at % 4 == 0)


def fit_case(job: tuple[Task, int]) -> Case | None:
    task, trials = job
    try:
        model = wl.autotune(
            task.train, features=list(task.train), **task.labels(), trials=trials, jobs=1
        )
    except wl.InputError:  # such as quantiles that are all equal
        return None
    problem, scores = model.training.problem, model.training.scores
    link, rows = model.blend.members[0].link, np.arange(len(scores))
    calibration, error = within_labels(problem, rows, scores, link, 0.5, None)
    X = model.features.transform(wl.as_table(task.test))
    new = model.familiar.conditions(X, None)
    return Case(task, problem, calibration, error, scores, model.blend.scores(X), new)


def cases(cache: Path) -> list[Case]:
    """All the cases. They take half an hour on two cores, so they are kept in a file."""
    if not cache.exists():
        with ProcessPoolExecutor() as pool:
            found = [case for case in pool.map(fit_case, jobs(), chunksize=4) if case]
        cache.write_bytes(pickle.dumps(found))
    return pickle.loads(cache.read_bytes())
