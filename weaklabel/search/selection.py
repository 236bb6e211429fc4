"""From finished trials to a predictor: select, calibrate and measure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel.calibration.fit import calibrate
from weaklabel.calibration.nuisance import with_nuisance
from weaklabel.contracts.rule import Rule
from weaklabel.contracts.trial import Result
from weaklabel.dataset.dataset import Dataset
from weaklabel.fitted.figures.summary import summarised
from weaklabel.fitted.model import Blend, Fitted, Member
from weaklabel.registry.manager import Registry
from weaklabel.search.heldout import HeldOut, contenders, conversion


def select_model(
    dataset: Dataset,
    heldout: HeldOut,
    results: Sequence[Result],
    rule: Rule,
    registry: Registry,
    noise: str | None,
) -> Fitted:
    """Apply the rule to the finished trials among `results`, and calibrate what it chooses."""
    problem, link = heldout.problem, heldout.link
    finished = contenders(results)
    candidates = heldout.candidates(finished)
    selection = rule.select(candidates)
    weights, intercept = heldout.blend(candidates, candidates, selection)
    chosen = [k for k, weight in selection.weights.items() if weight]
    members, scores = [], np.full(len(dataset.table), intercept)
    for k in chosen:
        result = finished[k]
        model = registry.find("model", result.setup.model).load().restore(result.state)
        knots = conversion(result.link, link, problem.scale)
        members.append(
            Member(
                result.setup.model, model, float(weights[k]), result.centring, result.link, knots
            )
        )
        scores += weights[k] * heldout.common(result, slice(None))

    unseen = np.zeros(len(scores), bool)
    unseen[heldout.rows[heldout.part > 0]] = True
    if selection.calibrate:
        scores[unseen] = heldout.honest_scores(rule, candidates)[heldout.part > 0]
    problem = with_nuisance(problem, scores, link, heldout.sigma)
    blend = Blend(members, intercept)
    calibrated = calibrate(problem, heldout.rows, scores, link, heldout.sigma, noise, blend.scores)
    point = None if selection.calibrate else members[0].link.value(finished[chosen[0]].scores)
    fitted = summarised(dataset, problem, blend, calibrated, scores, unseen, link, registry, point)
    total = sum(selection.weights.values())
    shares = {finished[k].number: selection.weights[k] / total for k in chosen}
    extra = dict(selection.summary)
    fitted.summary["notes"] += extra.pop("notes", [])
    fitted.summary |= {"trials": sum(r.status == "finished" for r in results), **extra}
    return replace(fitted, trials=leaderboard(results, shares))


def leaderboard(results: Sequence[Result], shares: dict[int, float]) -> list[dict[str, Any]]:
    """A row for each trial, best first."""
    return [
        {
            "trial": result.number,
            "model": result.setup.model,
            "status": result.status,
            "loss": result.loss,
            "weight": float(shares.get(result.number, 0.0)),
            "seconds": round(result.seconds, 3),
            "power": result.setup.power,
            "noise": result.setup.noise,
            "params": " ".join(
                f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
                for name, value in result.setup.params.items()
                if value is not None
            ),
            "error": result.error,
        }
        for result in sorted(results, key=lambda r: (np.nan_to_num(r.loss, nan=np.inf), r.number))
    ]
