"""The crossover rule of Nambu, Kohjima and Yamamoto: sweep λ, and stop where two curves cross."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel import (
    Candidates,
    Floats,
    Forecast,
    InputError,
    Ints,
    Problem,
    Proposal,
    Rule,
    Selection,
    Sweep,
    fit_line,
)

#: Coarse to fine, so that a sweep cut short still spans the range.
LAMBDAS = (1.0, 1e-3, 1e3, 0.1, 10.0, 0.01, 100.0)
#: With this many exact values, they give the RMSE.
ENOUGH_EXACT = 30
_LAMBDA = "quantiles.lambda"
#: The quickest model first, so that one sweep is soon whole. Then the paper's own.
_FIRST = ("linear", "lstm", "mlp", "xgboost")
_SAMPLE = 5000


def crossover(rmse: Floats, pair_error: Floats) -> tuple[int, bool]:
    """The position to choose on two curves in rising λ, and whether they cross.

    Each curve is scaled to [0, 1], and a flat one to 0. The choice is the first point at which the
    RMSE, having been above the pair error, is at or below it. If there is none, it is the first
    point with the least sum of the two.
    """
    first, second = (
        (curve - np.min(curve)) / (np.ptp(curve) or 1.0)
        for curve in map(np.asarray, (rmse, pair_error))
    )
    above = first - second > 1e-9
    crossings = np.flatnonzero(above[:-1] & ~above[1:])
    if len(crossings):
        return int(crossings[0]) + 1, True
    return int(np.argmin((first + second).round(9))), False


class Crossover(Rule):
    """Sweeps one model after another, and ships the best one's crossover point, uncalibrated."""

    def propose(self, problem: Problem, models: Sequence[str]) -> list[Proposal]:
        if absent := [f"--{name}" for name in ("pairs", "quantiles") if name not in problem.labels]:
            raise InputError(
                f"the crossover rule weighs pairs against quantiles, so it needs "
                f"{' and '.join(absent)}. For other labels, use --rule ensemble or --rule best"
            )
        ordered = dict.fromkeys([*(name for name in _FIRST if name in models), *models])
        return [Proposal(name, {_LAMBDA: value}) for name in ordered for value in LAMBDAS]

    @staticmethod
    def sweep(summary: Mapping[str, Any]) -> Sweep:
        values, rmse, errors = (
            [step[key] for step in summary["sweep"]] for key in ("lambda", "rmse", "pair_error")
        )
        return Sweep(
            "The crossover rule",
            "Where the curves cross",
            "A larger λ pulls predictions towards the known quantiles, and away from the pairs.",
            "λ",
            values,
            summary["lambda"],
            {f"RMSE ({summary['sweep_rmse']})": rmse, "Pair error": errors},
        )

    def select(self, candidates: Candidates) -> Selection:
        trials = _best_sweep(candidates)
        exact = _exact_values(candidates)
        sweep = [
            {
                "lambda": value,
                "rmse": _measured_rmse(candidates, k, *exact)
                if exact
                else _estimated_rmse(candidates, k),
                "pair_error": _pair_error(candidates, k),
            }
            for value, k in trials.items()
        ]
        curves = np.array([[point["rmse"], point["pair_error"]] for point in sweep]).T
        chosen, crossed = crossover(curves[0], curves[1])
        summary: dict[str, Any] = {
            "lambda": sweep[chosen]["lambda"],
            "sweep": sweep,
            "sweep_rmse": "exact" if exact else "estimated",
            "crossed": crossed,
            "notes": _notes(len(sweep), crossed),
        }
        return Selection({trials[summary["lambda"]]: 1.0}, calibrate=False, summary=summary)


def _best_sweep(candidates: Candidates) -> dict[float, int]:
    """Each λ's trial, in rising λ: of the fullest sweeps, the one with the least held-out loss."""
    sweeps: dict[str, dict[float, int]] = {}
    for k, result in enumerate(candidates.results):
        value = float(result.setup.params.get(_LAMBDA, 0.0))
        sweeps.setdefault(result.setup.model, {})[value] = k
    best = min(sweeps.values(), key=lambda s: (-len(s), candidates.losses[list(s.values())].min()))
    return dict(sorted(best.items()))


def _exact_values(candidates: Candidates) -> tuple[Ints, Floats] | None:
    """The held-out rows with an exact label, and those labels, if there are enough."""
    if (bounds := candidates.problem.row_bounds) is None:
        return None
    rows = candidates.rows[np.equal(*bounds)[candidates.rows]]
    return (rows, bounds[0][rows]) if len(rows) >= ENOUGH_EXACT else None


def _predictions(candidates: Candidates, k: int, rows: Ints) -> Floats:
    result = candidates.results[k]
    return result.link.value(result.scores[rows].astype(float))


def _root_mean(squares: Floats, candidates: Candidates, rows: Ints) -> float:
    weights = candidates.problem.scale.weights
    return float(np.sqrt(np.average(squares, weights=None if weights is None else weights[rows])))


def _measured_rmse(candidates: Candidates, k: int, rows: Ints, truth: Floats) -> float:
    return _root_mean((_predictions(candidates, k, rows) - truth) ** 2, candidates, rows)


def _estimated_rmse(candidates: Candidates, k: int) -> float:
    """The RMSE that needs no true value: E(y − g)² = Var(y | s) + (E[y | s] − g)²."""
    problem, link = candidates.problem, candidates.objective.link
    scores = candidates.scores[:, k]
    line = fit_line((scores - scores.mean()) / (scores.std() or 1.0), candidates.objective)
    sample = slice(None, None, len(scores) // _SAMPLE + 1)
    rows, scale = candidates.rows[sample], problem.scale
    forecast = Forecast(line.scores[sample], np.full(len(rows), line.sigma), link)
    if scale.weights is not None:
        scale = replace(scale, weights=scale.weights[rows])
    if curve := problem.labels["quantiles"].calibrate(forecast, scale):
        forecast = replace(forecast, link=replace(link, transform=curve))
    bias = forecast.mean() - _predictions(candidates, k, rows)
    return _root_mean(forecast.variance() + bias**2, candidates, rows)


def _pair_error(candidates: Candidates, k: int) -> float:
    """1 − ACC, over the pairs with both rows held out."""
    result = candidates.results[k]
    held = np.zeros(len(result.scores), bool)
    held[candidates.rows] = True
    forecast = Forecast(result.scores, np.ones(len(held)), result.link)
    return 1 - candidates.problem.labels["pairs"].score(forecast, held).get("pair_accuracy", 0.5)


def _notes(points: int, crossed: bool) -> list[str]:
    notes = []
    if points < len(LAMBDAS):
        notes.append(
            f"The sweep has only {points} of its {len(LAMBDAS)} values of λ. "
            f"Give it {len(LAMBDAS)} trials or more, or a longer budget."
        )
    if not crossed:
        notes.append("The RMSE and the pair error do not cross, so λ is where their sum is least.")
    return notes
