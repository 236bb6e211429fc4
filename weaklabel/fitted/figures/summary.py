"""The facts in `summary.json`."""

from dataclasses import replace

import numpy as np

from weaklabel.base.text import listing
from weaklabel.base.types import Bools, Floats
from weaklabel.calibration.fit import Calibrated
from weaklabel.calibration.spread import Conditions
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.scale import POWERS, Scale
from weaklabel.dataset.dataset import Dataset
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import UNBOUNDED, Link
from weaklabel.distributions.transforms import Power
from weaklabel.features.feature_map import FeatureMap
from weaklabel.fitted.background import background
from weaklabel.fitted.familiar import Familiar
from weaklabel.fitted.figures.error import Errors, expected_errors
from weaklabel.fitted.figures.evaluation import measures
from weaklabel.fitted.figures.ranking import with_judgements
from weaklabel.fitted.figures.sandwich import with_sandwich
from weaklabel.fitted.model import Blend, Fitted
from weaklabel.fitted.rows import Training
from weaklabel.registry.manager import Registry

_SAMPLE = 20_000
_FEW_LABELS = 30


def summarised(
    dataset: Dataset,
    problem: Problem,
    blend: Blend,
    calibrated: Calibrated,
    scores: Floats,
    unseen: Bools,
    link: Link,
    registry: Registry,
    point: Floats | None = None,
) -> Fitted:
    """The fitted model, with its summary.

    Parameters
    ----------
    scores, unseen : the blend's, for the training rows; and which owe nothing to their labels.
    link : the blend's, before calibration.
    point : predictions for those rows, if they are not to be the means.
    """
    calibration, features, scale = calibrated.calibration, dataset.features, problem.scale
    forecast = replace(calibration.forecast(scores, Conditions.held_out(problem)), point=point)
    training = Training(
        dataset.table, problem, forecast, unseen, dataset.origin, calibration, scores
    )
    errors = expected_errors(problem, calibrated, scores, point)
    power = link.transform.power if isinstance(link.transform, Power) else None
    names = {value: name for name, value in POWERS.items()}
    caveats = _caveats(forecast.take(slice(None, None, len(scores) // _SAMPLE + 1)), scale)
    summary = {
        "model": blend.members[0].name if len(blend.members) == 1 else "ensemble",
        "estimated_rmse": errors.model,
        "estimated_rmse_range": errors.range,
        "baseline_rmse": errors.baseline,
        "extrapolated": bool(caveats),
        "heldout": measures(problem.labels, forecast, unseen, dataset.weights, training.learnt)
        if unseen.any()
        else {},
        "inflation": {k: v["inflation"] for k, v in problem.learnt.items() if "inflation" in v},
        "learnt": {name: own for name, own in training.learnt.items() if own},
        "rows": len(training.given),
        "id": dataset.table.id_name,
        "features": features.inputs,
        "labels": {name: labels.describe() for name, labels in problem.labels.items()},
        "scaled": scale.scaled,
        "transform": names.get(power or 0.0, f"power {power}") if scale.scaled else "quantiles",
        "noise": forecast.link.noise,
        "notes": [
            *dataset.notes,
            *_warnings(dataset, scale),
            *_subjects(problem, features, errors),
            *caveats,
        ],
    }
    return Fitted(
        features,
        replace(blend, members=[with_sandwich(member, problem) for member in blend.members]),
        calibration,
        registry,
        dataset.table.id_name,
        scale.scaled,
        training.learnt,
        point is None,
        with_judgements(summary, training),
        training=training,
        background=background(features, dataset.X, dataset.weights),
        familiar=Familiar.of(problem, features, forecast),
    )


def _subjects(problem: Problem, features: FeatureMap, errors: Errors) -> list[str]:
    if (subjects := problem.folds.subjects) is None or (errors.newcomers or 0) < 1.1 * errors.model:
        return []
    columns = listing(list(dict.fromkeys(features.sources[at] for at in subjects.columns)))
    return [
        f"The rows repeat {subjects.codes.max() + 1:,} subjects, known by {columns}. For a new "
        f"subject, expect an RMSE of {errors.newcomers:.4g}. If every new row will be one, give "
        "--group."
    ]


def _warnings(dataset: Dataset, scale: Scale) -> list[str]:
    """Say where the scale rests on little."""
    notes: list[str] = []
    if not scale.units:
        return notes
    sides = [
        np.isfinite(side).sum()
        for each in (labels.extent() for labels in dataset.labels.values())
        for side in (each.floors, each.ceilings)
    ]
    fewest = min(sum(sides[::2]), sum(sides[1::2]))
    if len(dataset.terms) == len(dataset.labels) and fewest < _FEW_LABELS:
        notes.append(
            f"Only {fewest} of the labels bound the target on one of its sides, so its scale, the "
            "bands and the estimated RMSE are rough."
        )
    if scale.power is not None and scale.origin is not None and scale.origin < scale.edges[0]:
        notes.append(
            f"Some labels sit at {scale.edges[0]:g}, so the transform is taken of the target "
            f"plus {-scale.origin:.4g}."
        )
    return notes


def _caveats(forecast: Forecast, scale: Scale) -> list[str]:
    """Say where much of the forecast lies beyond every value that a label mentions."""
    caveats: list[str] = []
    if scale.reach == UNBOUNDED:
        return caveats
    for side, value, bound in zip(
        ("below", "above"), scale.values[[0, -1]], scale.bounds, strict=True
    ):
        below = float(forecast.cdf(np.full(len(forecast), value)).mean())
        share = below if side == "below" else 1 - below
        # Between a label and a bound, the values are at least hemmed in.
        if share > (0.25 if np.isfinite(bound) else 0.05) and value != bound:
            caveats.append(
                f"About {share:.0%} of the values lie {side} {value:.6g}, beyond every label. "
                "Predictions there, and the estimated RMSE, rest on extrapolation that the "
                "labels cannot check."
            )
    return caveats
