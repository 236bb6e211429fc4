"""Sets the forecast beside the labels. A sample of the rows bounds the cost."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from weaklabel.base.types import Bools, Floats, Ints
from weaklabel.contracts.problem import truncated
from weaklabel.distributions.forecast import Forecast
from weaklabel.distributions.noise import NOISES
from weaklabel.fitted.figures.evaluation import measures
from weaklabel.fitted.rows import Training
from weaklabel.losses.label_term import is_judged

SAMPLE = 4000
LEAST_LABELS = 20
_EDGES = np.linspace(0, 1, 21)


def sample(rows: Bools, size: int = SAMPLE) -> Ints:
    """The positions of at most `size` of the marked rows."""
    marked = np.flatnonzero(rows)
    if len(marked) <= size:
        return marked
    return np.sort(np.random.default_rng(0).choice(marked, size, replace=False))


def baseline_measures(training: Training) -> dict[str, float]:
    """The held-out measures of one forecast for every row, with the same overall spread."""
    forecast, size = training.forecast, len(training.forecast)
    some = forecast.take(sample(training.unseen))
    family = NOISES[forecast.link.noise]
    scale = np.sqrt(np.mean(some.scale**2) + np.var(some.location) / family.sd**2)
    location = np.mean(some.location + (some.scale - scale) * family.mean)
    location, scale, point = (np.full(size, v) for v in (location, scale, some.mean().mean()))
    blind = Forecast(location, scale, forecast.link, point=point)
    problem = training.problem
    return measures(problem.labels, blind, training.unseen, problem.scale.weights, training.learnt)


def _bounded(training: Training) -> Bools:
    """The rows whose own value some label bounds. Truncated rows are no sample of the forecasts."""
    if (within := training.posterior.within) is None or truncated(training.problem.labels):
        return np.zeros(len(training.forecast), bool)
    return np.isfinite(within[0]) | np.isfinite(within[1])


def value_calibration(training: Training) -> pd.DataFrame | None:
    """For each `forecast` level, the `observed` share of held-out values below that quantile.

    A label confines its row's level to a range. The distribution of levels that best explains
    those ranges is Turnbull's estimate, found here by EM on a grid. `settled` is the share of
    labels that leave no doubt on which side of the quantile their value lies.
    """
    rows = sample(_bounded(training) & training.unseen)
    if len(rows) < LEAST_LABELS or (within := training.posterior.take(rows).within) is None:
        return None
    own, cdf = training.forecast.take(rows), NOISES[training.forecast.link.noise].cdf
    low, high = (cdf((side - own.location) / own.scale) for side in own.link.interval(*within))
    low = np.minimum(low, 1 - 1e-9)[:, None]
    overlap = np.diff(np.clip(_EDGES, low, np.maximum(high[:, None], low + 1e-9)))
    overlap /= overlap.sum(axis=1, keepdims=True)
    shares = np.diff(_EDGES)
    for _ in range(30):
        shares = shares * (overlap.T @ (1 / (overlap @ shares))) / len(rows)
    observed = np.append(0, np.cumsum(shares))
    settled = ((high[:, None] <= _EDGES) | (low >= _EDGES)).mean(axis=0)
    columns = {"forecast": _EDGES, "observed": observed, "settled": settled, "labels": len(rows)}
    return pd.DataFrame(columns)


def choice_calibration(training: Training, name: str) -> pd.DataFrame | None:
    """For labels that pick one of two outcomes: how often the `forecast` favourite was picked.

    None for a label type of any other form, or if the model has no favourites.
    """
    forecast = training.forecast
    if training.problem.labels[name].extent().rows is not None:
        return None
    term = training.problem.term(name, forecast.link)
    if term is None:
        return None
    label, row = term.entries()
    labels = sample(
        (np.bincount(label, ~training.unseen[row], term.count) == 0) & (term.label_weights() > 0)
    )
    if len(labels) < LEAST_LABELS or len(row) <= term.count:
        return None
    rows, term = term.apart(labels)
    own, weights = forecast.take(rows), term.label_weights()
    with np.errstate(over="ignore"):
        seen, opposite = (
            np.exp(-term.losses(sign * own.location, own.scale) / weights) for sign in (1, -1)
        )
    total = seen + opposite
    if not (is_judged(term) or np.allclose(total, 1, atol=1e-6)) or np.allclose(seen, opposite):
        return None
    if is_judged(term):  # ties are left out
        weights, seen, opposite = weights * (term.direction() != 0), seen / total, opposite / total
    stated, right = np.maximum(seen, opposite), (np.sign(seen - opposite) + 1) / 2
    cuts = np.quantile(stated, np.linspace(0, 1, int(np.clip(len(labels) // 60, 2, 8)) + 1)[1:-1])
    group = np.searchsorted(cuts, stated)
    total, *sums = (np.bincount(group, weights * each) for each in (1, stated, right))
    used = total > 0
    forecast_, observed = (each[used] / total[used] for each in sums)
    return pd.DataFrame({"forecast": forecast_, "observed": observed, "labels": len(labels)})


def distribution(training: Training, known: list[float]) -> pd.DataFrame:
    """The `implied` share of rows at or below each `value`.

    Where labels bound rows, `at_least` and `at_most` are what they say of that share. The shares
    are over those rows alone, unless there are `known` quantiles, which are over all the rows.
    """
    bounded, weights = _bounded(training), training.problem.scale.weights
    rows = sample(bounded if bounded.any() and not known else np.ones(len(bounded), bool))
    # Rows in order of location stand for the whole with far less noise than a random few.
    rows = rows[np.argsort(training.forecast.location[rows])]
    rows = rows[len(rows) // 1000 // 2 :: len(rows) // 1000 + 1]
    own = training.forecast.take(rows)
    grid = _grid(own)
    marks = np.unique(training.problem.scale.values)
    values = np.unique([*grid, *known, *(marks if len(marks) <= 40 else [])])
    latent = own.link.interval(values, values)[1]
    implied = own.marginal(latent, _weights(weights, rows))
    found = pd.DataFrame({"value": values, "implied": implied})
    rows = sample(bounded, 5 * SAMPLE)
    if len(rows) and (within := training.posterior.take(rows).within):
        lower, upper = within
        # A range that starts at a value lies above it. Only an exact label sits on it.
        lower = np.where(lower == upper, lower, np.nextafter(lower, np.inf))
        for column, side in (("at_least", upper), ("at_most", lower)):
            first = np.searchsorted(values, side)
            counts = np.bincount(first, _weights(weights, rows), len(values) + 1)
            found[column] = np.cumsum(counts)[:-1] / counts.sum()
    return found


def spans_decades(table: pd.DataFrame) -> bool:
    """Whether a `distribution` is positive, with a tail so long that ratios suit it best."""
    if table.empty:
        return False
    low, middle, high = np.interp([0.01, 0.5, 0.99], table["implied"], table["value"])
    return bool(low > 0 and high > 20 * middle)


def factors(training: Training, table: pd.DataFrame) -> tuple[float, float] | None:
    """Where it `spans_decades`: the usual ratio of a value to its median, with features and not."""
    if not spans_decades(table):
        return None
    rows = sample(training.unseen if training.unseen.any() else ~training.unseen)
    low, high = np.median(training.forecast.take(rows).quantiles([0.25, 0.75]), axis=0)
    first, third = np.interp([0.25, 0.75], table["implied"], table["value"])
    return (float(np.sqrt(high / low)), float(np.sqrt(third / first))) if low > 0 else None


def own_error(training: Training) -> float:
    """The RMSE to expect of the training rows' own estimates."""
    rows = sample(np.ones(len(training.forecast), bool))
    return float(np.sqrt(training.posterior.take(rows).variance().mean()))


def _weights(weights: Floats | None, rows: Ints) -> Floats | None:
    return None if weights is None else weights[rows] + 1e-12


def _grid(forecast: Forecast) -> Floats:
    """Values from the 0.5% to the 99.5% point of the rows taken together."""
    reach = 7 * forecast.scale
    latent = np.linspace((forecast.location - reach).min(), (forecast.location + reach).max(), 60)
    levels = ndtr(np.linspace(-2.58, 2.58, 60))
    return forecast.link.value(np.interp(levels, forecast.marginal(latent), latent))
