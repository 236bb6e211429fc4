"""What a fit to judgements adds to its summary, and the ranking that it gives."""

from typing import Any

import numpy as np
import pandas as pd

from weaklabel.base.text import number, quote
from weaklabel.fitted.model import Fitted
from weaklabel.fitted.rows import Training

_STANDARD = (
    "Comparisons give an order and no units, so the target is a standard score: over these rows "
    "its mean is 0 and its s.d. 1. Exact values or intervals for a few rows, or two or more known "
    "--quantiles, would give it units."
)
_CONSENSUS = (
    "The estimates and their bands describe the judges' consensus. Where the judges are all wrong "
    "about an item in the same way, the bands do not show it. True values for a dozen items would "
    "measure that."
)
_PRINTED = 10


def with_judgements(summary: dict[str, Any], training: Training) -> dict[str, Any]:
    """The summary with `units` and, if judges were learnt, what is known of them and the scale."""
    problem, units = training.problem, training.problem.scale.units
    summary = {**summary, "units": units, "notes": [*summary["notes"], *[_STANDARD] * (not units)]}
    if not units:
        summary["transform"] = "standard score"
    for name, learnt in problem.learnt.items():
        summary["notes"] += problem.labels[name].remarks(learnt)
    judging = {name: own for name, own in training.learnt.items() if "signal" in own}
    if not judging:
        return summary
    held = summary["heldout"] = dict(summary["heldout"])
    for name, own in judging.items():
        # A label type's first measure is its accuracy. Without features, no item is called unless
        # it is known.
        if "accuracy" in own and (key := next(iter(problem.labels[name].measures), None)):
            held[f"known_{key}" if summary["features"] else key] = own["accuracy"]
    if (seen := max(own.get("seen", 1) for own in judging.values())) > 1.05:
        summary["notes"].append(
            f"Set against the other labels, the judges may share a bias of {1 - 1 / seen:.0%} "
            "of the variance that they see and the features do not explain. The bands allow for it."
        )
    elif not problem.scale.scaled:
        summary["notes"].append(_CONSENSUS)
    mean, variance, _ = training.joint.forecast.take(training.joint.compared).moments()
    reliability = float(mean.var() / (mean.var() + variance.mean()))
    return summary | {"reliability": reliability, "judging": judging}


def ranking(training: Training) -> pd.DataFrame:
    """The rows in order of rank, with their `name`, estimate and bands."""
    ids, ranks = training.table.ids, training.joint.ranks
    names = np.arange(len(training.table)) if ids is None else ids
    frame = pd.DataFrame({"name": names, **ranks, **training.posterior.summary()})
    return frame.sort_values("rank", kind="stable")


def ranking_lines(fitted: Fitted) -> list[str]:
    """The head of the ranking, and the scale's reliability, for a terminal."""
    assert fitted.training is not None
    top = ranking(fitted.training).head(_PRINTED)
    names = [quote(name)[1:-1][:40] for name in top["name"]]
    width = max(4, *map(len, names))
    lines = [f"{'rank':>5}  {'item':<{width}}{'estimate':>10}  {'90% band':<20}ranks"]
    for name, row in zip(names, top.to_dict("records"), strict=True):
        band = f"{number(row['lower'])} to {number(row['upper'])}"
        lines.append(
            f"{row['rank']:>5}  {name:<{width}}{number(row['prediction']):>10}  {band:<20}"
            f"{row['rank_lower']} to {row['rank_upper']}"
        )
    return [*lines, f"The scale's reliability is {fitted.summary['reliability']:.2f}."]
