"""`train`: one model with given parameters, and no search."""

import sys
import time
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from weaklabel.api.predictor import Predictor
from weaklabel.base.errors import InputError
from weaklabel.calibration.fit import Calibrated
from weaklabel.calibration.mapping import Calibration
from weaklabel.calibration.tails import amended, through
from weaklabel.contracts.encoder import encoding_on
from weaklabel.contracts.model import Context, Model
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.problem import Problem
from weaklabel.dataset.dataset import Dataset
from weaklabel.dataset.reading import read_dataset
from weaklabel.execution.devices import check_device
from weaklabel.execution.job import centred_scores
from weaklabel.execution.process import cores
from weaklabel.execution.threads import limited
from weaklabel.fitted.figures.summary import summarised
from weaklabel.fitted.model import Blend, Fitted, Member
from weaklabel.registry.manager import Registry
from weaklabel.search.params import read_params
lazy from weaklabel.execution.executor import Inline
lazy from weaklabel.search.prepare import search

_CROSS_VALIDATION_ROWS = 1000
#: Threads pay above this many cells; for a direct fit such as a line's, above this many columns.
_THREADED_CELLS, _THREADED_COLUMNS = 50_000, 500


def train(
    data: Any = None,
    *,
    model: str = "linear",
    params: Mapping[str, Any] | None = None,
    noise: str = "normal",
    transform: str | float = "identity",
    sigma: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    plugins: Iterable[Any] = (),
    **keywords: Any,
) -> Predictor:
    """Fit one model, with no search.

    A model that cannot learn σ from its own fit is also trained with rows held out, which gives
    σ and stops the training.

    Parameters
    ----------
    data, keywords : the features, labels and columns, as for `autotune`.
    model, params : the model's name, and its parameters. Those of a label type are named
        `<label type>.<name>`.
    noise, transform : the link.
    sigma : a fixed noise scale, in s.d.s of the transformed labels. No rows are then held out.
    jobs : threads. By default all cores, except where more than one would only contend.
    """
    began, registry = time.time(), _registry(plugins)
    kind = registry.find("model", model).load()
    params = {k if "." in k else f"{model}.{k}": v for k, v in (params or {}).items()}
    options = SearchOptions(None, 1, seed, [model], "best", params, noise, jobs=jobs, device=device)
    check_device(device)
    if sigma is not None and not sigma > 0:
        raise InputError(f"sigma must be above 0; got {sigma}")
    with encoding_on(device):
        dataset = read_dataset(data, registry, {**keywords, "transform": transform})
    problem = dataset.problem(seed, _CROSS_VALIDATION_ROWS)
    owners = {name: type(labels) for name, labels in problem.labels.items()}
    params = read_params(params, {**owners, model: kind})
    narrow = kind.learns_sigma and problem.shape.columns <= _THREADED_COLUMNS
    threads = jobs or (1 if narrow or problem.X.size <= _THREADED_CELLS else cores())
    own = {k.removeprefix(f"{model}."): v for k, v in params.items() if k.startswith(f"{model}.")}
    if not problem.shape.columns and not kind.learns_sigma:
        model, own = "constant", {}
        kind = registry.find("model", model).load()
    if sigma or (len(own) == len(params) and kind.learns_sigma):
        context = Context(seed, threads=threads, device=device, steps=problem.steps)
        context.sources = problem.sources
        with limited(threads):
            found = _fit_once(
                dataset, problem, registry, model, kind(**own), context, noise, sigma, params
            )
        if found:
            return Predictor(**vars(found))

    defaults = {f"{model}.{name}": value for name, value in kind.defaults.items()}
    options = SearchOptions(None, 1, seed, [model], "best", defaults | params, noise, device=device)
    with limited(threads):
        fitted, study = search(dataset, problem, registry, options, Inline(threads), began)
    return Predictor(**vars(fitted), study=study)


def _registry(plugins: Iterable[Any]) -> Registry:
    """Finding plugins takes longer than a small fit, so it is repeated only after an install."""
    if given := list(plugins):
        return Registry(given)
    paths = [Path(each) for each in sys.path if each]
    return _installed(tuple((path, path.stat().st_mtime_ns) for path in paths if path.exists()))


@lru_cache(1)
def _installed(_stamps: Hashable) -> Registry:
    return Registry()


def _fit_once(
    dataset: Dataset,
    problem: Problem,
    registry: Registry,
    name: str,
    model: Model,
    context: Context,
    noise: str,
    sigma: float | None,
    params: Mapping[str, Any],
) -> Fitted | None:
    """Fit to every row. None if that leaves σ unknown."""
    scale = problem.scale
    link = scale.link(1.0 if scale.power is None else scale.power, noise)
    objective = problem.objective(link, sigma or 1.0)
    trained = problem.regularised(replace(objective, scaled=scale.scaled and not sigma), params)
    model.fit(problem.X, trained, context)
    if not (sigma := sigma or model.sigma):
        return None
    rows = np.arange(objective.size)
    scores, centring = centred_scores(model, problem.X, rows, trained)
    sigma /= centring[1]
    plain = Calibration.plain(link, sigma)
    plain = through(plain, amended(problem, plain.forecast(scores)))
    calibrated = Calibrated(plain, (2 * objective.weight) ** -0.5)
    blend = Blend(
        [Member(name, model, 1.0, centring, trained.link, np.array([[0.0, 1.0], [0.0, 1.0]]))]
    )
    unseen = np.zeros(len(rows), bool)
    fitted = summarised(dataset, problem, blend, calibrated, scores, unseen, link, registry)
    likelihood = -objective.evaluate(scores, sigma).loss / scale.effective_share
    fitted.summary |= {"rule": None, "trials": 1, "log_likelihood": likelihood}
    return fitted
