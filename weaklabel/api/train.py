"""`train`: one model with given parameters, and no search."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from weaklabel.api.predictor import Predictor
from weaklabel.base.errors import InputError
from weaklabel.calibration.fit import apply_marginals
from weaklabel.calibration.readout import Readout
from weaklabel.contracts.model import Context, Model
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.problem import Problem
from weaklabel.dataset.reading import Dataset, read_dataset
from weaklabel.execution.job import centred_scores
from weaklabel.execution.process import default_jobs
from weaklabel.fitted.model import Blend, Member
from weaklabel.fitted.rows import Training
from weaklabel.fitted.summary import summarise
from weaklabel.registry.manager import Registry
from weaklabel.search.params import read_params
lazy from weaklabel.execution.executor import Inline
lazy from weaklabel.search.prepare import search

_CROSS_VALIDATION_ROWS = 1000
_THREADED_CELLS = 50_000


def train(
    data: Any,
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
    jobs : threads. By default one on small data, where more only contend, and else all cores.
    """
    began, registry = time.time(), Registry(plugins)
    kind = registry.find("model", model).load()
    params = {k if "." in k else f"{model}.{k}": v for k, v in (params or {}).items()}
    options = SearchOptions(None, 1, seed, [model], "best", params, noise, jobs=jobs, device=device)
    if sigma is not None and not sigma > 0:
        raise InputError(f"sigma must be above 0; got {sigma}")
    dataset = read_dataset(data, registry, {**keywords, "transform": transform})
    problem = dataset.problem(seed, _CROSS_VALIDATION_ROWS)
    owners = {name: type(labels) for name, labels in problem.labels.items()}
    params = read_params(params, {**owners, model: kind})
    threads = jobs or (default_jobs() if problem.X.size > _THREADED_CELLS else 1)
    own = {k.removeprefix(f"{model}."): v for k, v in params.items() if k.startswith(f"{model}.")}
    if not problem.shape.columns and not kind.learns_sigma:
        model, own = "constant", {}
        kind = registry.find("model", model).load()
    if len(own) == len(params) and (sigma or kind.learns_sigma):
        context = Context(seed, threads=threads, device=device, steps=problem.steps)
        context.sources = problem.sources
        with _pools().limit(limits=threads):
            found = _fit_once(dataset, problem, registry, model, kind(**own), context, noise, sigma)
        if found:
            return found

    defaults = {f"{model}.{name}": value for name, value in kind.defaults.items()}
    options = SearchOptions(None, 1, seed, [model], "best", defaults | params, noise, device=device)
    with _pools().limit(limits=threads):
        return search(dataset, problem, registry, options, Inline(threads), began)


@cache
def _pools() -> ThreadpoolController:
    """The BLAS thread pools. Finding them takes longer than a small fit, so it is done once."""
    return ThreadpoolController().select(user_api="blas")


def _fit_once(
    dataset: Dataset,
    problem: Problem,
    registry: Registry,
    name: str,
    model: Model,
    context: Context,
    noise: str,
    sigma: float | None,
) -> Predictor | None:
    """Fit to every row. None if that leaves σ unknown."""
    scale = problem.scale
    link = scale.link(1.0 if scale.power is None else scale.power, noise)
    objective = problem.objective(link, sigma or 1.0)
    model.fit(problem.X, replace(objective, scaled=scale.scaled and not sigma), context)
    if not (sigma := sigma or model.sigma):
        return None
    rows = np.arange(objective.size)
    scores, centring = centred_scores(model, problem.X, rows, objective)
    sigma /= centring[1]
    readout = apply_marginals(problem, Readout.plain(link, sigma), scores)
    blend = Blend([Member(name, model, 1.0, centring, link, np.array([[0.0, 1.0], [0.0, 1.0]]))])
    training = Training(dataset.table, problem, readout.forecast(scores), np.zeros(len(rows), bool))
    summary = {"rule": None, "trials": 1, **summarise(dataset, training, blend, link)}
    summary["log_likelihood"] = -objective.evaluate(scores, sigma).loss
    return Predictor(dataset.features, blend, readout, registry, summary, training=training)
