"""From finished trials to a predictor: select, calibrate and measure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel.api.predictor import Predictor
from weaklabel.calibration.fit import calibrate, refit_narrowing
from weaklabel.calibration.judges import adjust_for_judges
from weaklabel.contracts.rule import Rule
from weaklabel.contracts.trial import Result
from weaklabel.dataset.reading import Dataset
from weaklabel.fitted.model import Blend, Member
from weaklabel.fitted.rows import Training
from weaklabel.fitted.summary import summarise
from weaklabel.registry.manager import Registry
from weaklabel.search.heldout import HeldOut, bridge, contenders


def select_model(
    dataset: Dataset,
    heldout: HeldOut,
    results: Sequence[Result],
    rule: Rule,
    registry: Registry,
    noise: str | None,
) -> Predictor:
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
        knots = bridge(result.link, link, problem.scale)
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
    problem = adjust_for_judges(problem, scores, link, heldout.sigma)
    readout = calibrate(problem, heldout.rows, scores, link, heldout.sigma, noise)
    forecast = readout.forecast(scores)
    if not selection.calibrate:
        forecast = replace(forecast, point=members[0].link.value(finished[chosen[0]].scores))

    blend = Blend(members, intercept)
    narrowing = refit_narrowing(problem, blend, readout, scores)
    readout = replace(readout, log_sigma=readout.log_sigma + np.log(narrowing))
    training = Training(dataset.table, problem, forecast, unseen)
    total = sum(selection.weights.values())
    shares = {finished[k].number: selection.weights[k] / total for k in chosen}
    summary = summarise(dataset, training, blend, link, narrowing) | {
        "trials": sum(r.status == "finished" for r in results)
    }
    extra = dict(selection.summary)
    summary["notes"] += extra.pop("notes", [])
    trials = leaderboard(results, shares)
    return Predictor(
        dataset.features,
        blend,
        readout,
        registry,
        summary | extra,
        trials,
        selection.calibrate,
        training=training,
    )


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
