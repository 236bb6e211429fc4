"""The facts in `summary.json`."""

from typing import Any

import numpy as np

from weaklabel.calibration.mapping import Calibration
from weaklabel.contracts.problem import row_bounds
from weaklabel.contracts.scale import POWERS, Scale
from weaklabel.dataset.dataset import Dataset
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.link import UNBOUNDED, Link
from weaklabel.distributions.transforms import Power
from weaklabel.fitted.evaluation import measures
from weaklabel.fitted.model import Blend, Fitted
from weaklabel.fitted.rows import Training
from weaklabel.registry.manager import Registry

_SAMPLE = 20_000
#: The extra squared error to expect from outliers, which only exact labels reveal.
_HIDDEN = 0.12
#: The error to expect of a mean above the labels, as a share of its distance from them.
_EXTRAPOLATED = 0.2
_FEW_LABELS = 30


def summarised(
    dataset: Dataset,
    training: Training,
    blend: Blend,
    calibration: Calibration,
    registry: Registry,
    link: Link,
    narrowing: float = 1.0,
) -> Fitted:
    """The fitted model, with its summary."""
    facts = dataset.table.id_name, training.problem.scale.scaled, training.learnt
    summary = _summarise(dataset, training, blend, link, narrowing)
    return Fitted(
        dataset.features, blend, calibration, registry, *facts, summary=summary, training=training
    )


def _summarise(
    dataset: Dataset, training: Training, blend: Blend, link: Link, narrowing: float = 1.0
) -> dict[str, Any]:
    """What was fitted, and how good it is.

    `link` is the blend's, before calibration, and `narrowing` its error over that of the folds.
    """
    problem, forecast = training.problem, training.forecast
    size, weights = len(forecast), dataset.weights
    # With one held-out set, the other rows' scores are in-sample and spread too widely.
    rows = np.flatnonzero(problem.folds.part >= 0)
    rows = rows[:: len(rows) // _SAMPLE + 1]
    sample, share = forecast.take(rows), None if weights is None else weights[rows]
    mean, variance = sample.mean(), sample.variance()
    variance = variance * (1 + _HIDDEN * _inexact_share(dataset))
    variance += (_EXTRAPOLATED * np.maximum(mean - problem.scale.reach[1], 0)) ** 2
    error = narrowing**2 * variance + (0 if sample.point is None else (mean - sample.point) ** 2)
    spread = variance + (mean - np.average(mean, weights=share)) ** 2
    power = link.transform.power if isinstance(link.transform, Power) else None
    names = {value: name for name, value in POWERS.items()}
    caveats = _caveats(sample, problem.scale)
    warnings = _warnings(dataset, problem.scale)
    held = {}
    if training.unseen.any():
        held = measures(problem.labels, forecast, training.unseen, weights, training.learnt)
    return {
        "model": blend.members[0].name if len(blend.members) == 1 else "ensemble",
        "estimated_rmse": float(np.sqrt(np.average(error, weights=share))),
        "baseline_rmse": float(np.sqrt(np.average(spread, weights=share))),
        "extrapolated": bool(caveats),
        "heldout": held,
        "inflation": {k: v["inflation"] for k, v in problem.learnt.items() if "inflation" in v},
        "rows": size,
        "id": dataset.table.id_name,
        "features": dataset.features.inputs,
        "labels": {name: labels.describe() for name, labels in problem.labels.items()},
        "scaled": problem.scale.scaled,
        "transform": names.get(power or 0.0, f"power {power}")
        if problem.scale.scaled
        else "quantiles",
        "noise": forecast.link.noise,
        "notes": [*dataset.notes, *warnings, *caveats],
    }


def _inexact_share(dataset: Dataset) -> float:
    """The share of the labelled rows that have no exact value."""
    exact = np.count_nonzero(np.equal(*bounds)) if (bounds := row_bounds(dataset.labels)) else 0
    return max(1 - float(exact / dataset.labelled().sum()), 0.0)


def _warnings(dataset: Dataset, scale: Scale) -> list[str]:
    """Say where the scale rests on little."""
    notes = []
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
