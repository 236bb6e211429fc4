"""Resumes a search from a run folder of format 1.

Its trials' scores are valid only for the features and folds that they were made with, so the search
goes on with those: the order and the group are not features, folds in time also train on later
rows, and the target is continuous. Its digest of the labels was of one release's attributes, so the
labels are checked by scoring the stored trials again.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel.base.text import names
from weaklabel.base.types import Floats, State
from weaklabel.contracts.folds import Folds
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.trial import Result
from weaklabel.dataset.dataset import Dataset
from weaklabel.dataset.splitting import CROSS_VALIDATION_ROWS, deal, shuffled_folds
from weaklabel.distributions.link import Link
from weaklabel.storage.fingerprint import digest, features

_SCALE = (
    "values",
    "anchors",
    "bounds",
    "edges",
    "origin",
    "power",
    "scaled",
    "levelled",
    "weights",
)
#: How far a stored loss may be from today's. Judges' noise was part of it, and is learnt anew.
_CLOSE, _CLOSE_IF_JUDGED = 2e-3, 0.15


def keywords(given: Mapping[str, Any]) -> dict[str, Any]:
    """The data keywords that read a table as that search did."""
    found = dict(given)
    if "order" in given and "features" not in given:
        series = [given.get(key) for key in ("order", "group")]
        found["drop"] = [*names(given.get("drop")), *(n for n in series if isinstance(n, str))]
    if given.keys() & {"lower", "upper", "interval", "target"}:
        found.setdefault("step", 0)
    return found


def recalled(
    dataset: Dataset, problem: Problem, seed: int, saved: State
) -> tuple[Problem, dict[str, str]]:
    """The problem as that search had it, and its digests."""
    labelled, times, gap = dataset.labelled(), problem.folds.times, problem.folds.gap
    if times is not None:
        folds = Folds(
            *deal(times, labelled, np.arange(times.max() + 1), CROSS_VALIDATION_ROWS, "times"),
            times,
            gap,
        )
    else:
        folds = shuffled_folds(labelled, seed, CROSS_VALIDATION_ROWS, dataset.groups())
    digests = {
        "features": digest(features(dataset)),
        "labels": saved["data"]["labels"],
        "weights, bounds or transform": digest({k: getattr(problem.scale, k) for k in _SCALE}),
        "groups or order": digest(
            {
                "part": folds.part,
                "count": folds.count,
                "times": times,
                "gap": dataset.features.steps - 1,
            }
        ),
    }
    shares = {name: share for name, (share, _) in saved["adjustments"].items()}
    return replace(problem, folds=folds, shares=shares), digests


def rescore(
    results: Sequence[Result], losses: Callable[[Floats, Link], Floats], judged: bool
) -> bool:
    """Give finished trials today's losses. Returns whether those agree with the stored ones."""
    agree = True
    for result in (each for each in results if each.status == "finished"):
        result.losses = losses(result.scores, result.link)
        agree &= abs(result.losses[0] - result.loss) < (_CLOSE_IF_JUDGED if judged else _CLOSE)
        result.loss = float(result.losses[0])
    return bool(agree)
