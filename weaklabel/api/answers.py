"""`stats` and `impute`: figures about the rows in hand. Each fits for itself."""

import numbers
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from weaklabel.answers.arguments import read_coverage, read_levels, read_line
from weaklabel.answers.frames import cells, unused
from weaklabel.answers.population.estimates import Estimator
from weaklabel.answers.population.figures import Figures
from weaklabel.answers.population.groups import read_groups
from weaklabel.answers.population.values import imputations
from weaklabel.answers.posterior.beliefs import (
    Coupled,
    Posterior,
    Quick,
    about_single_rows,
)
from weaklabel.answers.posterior.design import Design
from weaklabel.answers.posterior.sample import Sample
from weaklabel.base.errors import InputError
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.problem import truncated
from weaklabel.dataset.reading import read_dataset
from weaklabel.registry.manager import Registry
lazy from weaklabel.api.autotune import tune

#: The options that ask for a search.
_SEARCHING = ("budget", "trials", "models", "rule", "params", "scheduler", "sampler", "out")
_MOST_CELLS = 2_000_000_000


def stats(
    data: Any = None,
    *,
    by: Any = None,
    levels: str | Sequence[float] | None = None,
    below: float | None = None,
    coverage: float = 0.95,
    plugins: Iterable[Any] = (),
    **keywords: Any,
) -> pd.DataFrame:
    """The population's mean, median, s.d., Gini coefficient and more, from weak labels.

    Parameters
    ----------
    data, keywords, plugins : the features, labels and columns, as for `autotune`. Features are
        optional. `group` names clusters. A quick model is used unless a search option is given.
    by : the columns whose values define the groups. Only the groups are then listed.
    levels : quantiles to add, as statistics such as `q0.1`.
    below : adds `share_below`, the share of values under this line.
    coverage : the share of the time that an interval should hold the truth.

    Returns
    -------
    The `by` columns, `statistic`, `estimate`, `se`, `lower` and `upper`. `attrs["notes"]` says
    what was assumed.
    """
    return tabulate(data, Registry(plugins), by, levels, below, coverage, keywords)


def impute(
    data: Any = None, *, draws: int = 20, plugins: Iterable[Any] = (), **keywords: Any
) -> pd.DataFrame:
    """Multiple imputations of the target, each inside its row's own labels.

    Parameters
    ----------
    data, keywords, plugins : as for `stats`. Every column of the analysis should be a feature.
    draws : how many imputations to make. Each has its own draw of the model's parameters.

    Returns
    -------
    The table once for each draw, with the columns `draw` (from 1) and `value`.
    """
    return complete(data, Registry(plugins), draws, keywords)


def tabulate(
    data: Any,
    registry: Registry,
    by: Any,
    levels: Any,
    below: Any,
    coverage: Any,
    keywords: Mapping[str, Any],
) -> pd.DataFrame:
    """`stats`, with these plugins."""
    coverage, wanted = read_coverage(coverage), list(dict.fromkeys(read_levels(levels)))
    line = None if below is None else read_line(below, "below")
    job = _Job(data, registry, keywords)
    groups = read_groups(job.dataset.table, by, job.sample.weights)
    sample, modelled = job.sample.by(groups.codes), truncated(job.dataset.labels)
    posterior = job.posterior(sample, list(groups.keys))
    figures = Figures(wanted, line, posterior.scale.edges[0] >= 0)
    estimator = Estimator(posterior, sample, figures, modelled)
    found = estimator.table(coverage, job.rng)
    rows = found.pop("group").to_numpy()
    keys = {unused(name, found, "input"): values[rows] for name, values in groups.keys.items()}
    frame = pd.DataFrame({**keys, **found})
    frame.attrs["notes"] = [*job.dataset.notes, *groups.notes, *estimator.notes()]
    return frame


def complete(
    data: Any, registry: Registry, draws: Any, keywords: Mapping[str, Any]
) -> pd.DataFrame:
    """`impute`, with these plugins."""
    if not isinstance(draws, numbers.Integral) or int(draws) < 1:
        raise InputError(f"draws must be a whole number, 1 or more; got {draws!r}")
    job, count = _Job(data, registry, keywords), int(draws)
    table, sample = job.dataset.table, job.sample
    plain = table.array is None or (isinstance(table.array, np.ndarray) and table.array.ndim == 2)
    kept = table.columns if plain else []
    if count * len(table) * (len(kept) + 2) > _MOST_CELLS:
        raise InputError(f"{count:,} draws would fill over {_MOST_CELLS:,} cells. Ask for fewer")
    if sample.clusters is not None:  # each cluster gets its own effects, so its rows stay alike
        sample = Sample(sample.weights, sample.counts, sample.clusters)
    posterior = job.posterior(sample, [])
    values = imputations(posterior, sample, count, job.rng)
    ours = {"draw": np.repeat(np.arange(1, count + 1), len(table)), "value": values.ravel()}
    rows = np.tile(np.arange(len(table)), count)
    names = {name: unused(name, {*ours, *kept}, "input") if name in ours else name for name in kept}
    frame = pd.DataFrame(
        {**{new: cells(table.column(name))[rows] for name, new in names.items()}, **ours}
    )
    frame.attrs["notes"] = job.dataset.notes
    return frame


class _Job:
    """A table and its labels, read and ready to be fitted."""

    def __init__(self, data: Any, registry: Registry, keywords: Mapping[str, Any]) -> None:
        self.began, self.registry = time.time(), registry
        self.keywords = {name: value for name, value in keywords.items() if value is not None}
        own = [field.name for field in fields(SearchOptions)]
        self.options = SearchOptions(**{k: v for k, v in self.keywords.items() if k in own})
        rest = {k: v for k, v in self.keywords.items() if k not in own}
        self.dataset = dataset = read_dataset(data, registry, rest, spread=False)
        self.data = None if data is None else dataset.table
        clusters = dataset.table.codes(rest["group"], "group") if "group" in rest else None
        self.sample = Sample.of(len(dataset.table), dataset.weights, dataset.counts, clusters)
        self.rng = np.random.default_rng(self.options.seed)

    def posterior(self, sample: Sample, by: Sequence[str]) -> Posterior:
        dataset, keywords, scores = self.dataset, self.keywords, None
        scale, X = dataset.scale(), dataset.X
        dataset.check_features()
        single = about_single_rows(dataset.labels, scale)
        searching = any(keywords.get(name) for name in _SEARCHING)
        if searching or not single:
            if not searching:
                keywords = {"trials": 1, "jobs": 1, "models": ["linear"], **keywords}
            training = tune(self.data, self.registry, keywords, self.began).training
            assert training is not None
            if not single:
                return Coupled(training, Design.of(X), training.given)
            scores = training.forecast.location[training.given]
        if len(by) == 1:  # the groups' own effects take its place
            X = X[:, [source != by[0] for source in dataset.features.sources]]
        return Quick(dataset.labels, scale, Design.of(X, scores), sample, self.options.noise)
