"""`autotune`: read the data, search, and select."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import fields
from typing import Any

import optuna
from loky import cpu_count
from threadpoolctl import threadpool_limits

from weaklabel.dataset import DATA_KEYWORDS, Dataset, given_keywords, read_dataset
from weaklabel.errors import InputError
from weaklabel.heldout import HeldOut
from weaklabel.model import Shape
from weaklabel.options import SearchOptions, names
from weaklabel.params import read_params
from weaklabel.pilot import Pilot, run_pilot
from weaklabel.planner import Planner
from weaklabel.predictor import Predictor
from weaklabel.problem import Problem
from weaklabel.records import Record
from weaklabel.registry import CONSTANT, Registry
from weaklabel.search import Search
from weaklabel.selection import select_model
from weaklabel.workers import Executor, Inline, LocalWorkers


def autotune(data: Any, *, plugins: Iterable[Any] = (), **keywords: Any) -> Predictor:
    """Choose and fit a model from weak labels.

    Parameters
    ----------
    data : a DataFrame, a file, a 2-D array, a sparse matrix, or a 3-D array of windows.
    lower, upper, interval, target, qualifier, event, pairs, quantiles : the labels, in any mix.
        Each column is a name or an array. Plugins add their own keywords.
    bounds : the values that the target can take, such as `(0, inf)`.
    id, features, drop, weight, group, order, window, text, smiles : the roles of columns.
    budget : wall time in seconds, or text such as "5m". The default is 60 s.
    trials : a number of trials in place of a time. With `seed`, the result repeats exactly.
    models : names of the models to search; by default all that are installed and apply.
    rule : the selection rule; "ensemble" by default.
    params : fixed parameters, such as `{"linear.alpha": 0}`. A `Range` is searched.
    noise, transform : searched unless given.
    jobs : worker processes; by default one for each core.
    device : "cpu" or "cuda".
    progress : show a progress bar.
    sampler, pruner, storage, callbacks : as for Optuna.
    plugins : plugins that are not installed: classes, objects, modules or file paths.

    Raises
    ------
    InputError
        If the data or an option is at fault, or the labels cannot determine the target's scale.
    """
    return tune(data, Registry(plugins), keywords, time.time())


def tune(data: Any, registry: Registry, keywords: Mapping[str, Any], began: float) -> Predictor:
    """`autotune`, with the budget counted from `began`."""
    options, keywords = split_keywords(registry, keywords)
    registry.find("rule", options.rule)
    # One thread here too: workers fill the cores, and results must not depend on their number.
    with closing(_executor(options)) as executor, threadpool_limits(1):
        dataset = read_dataset(data, registry, keywords)
        return search(dataset, dataset.problem(options.seed), registry, options, executor, began)


def split_keywords(
    registry: Registry, keywords: Mapping[str, Any]
) -> tuple[SearchOptions, dict[str, Any]]:
    """The search options, and the keywords about the data."""
    own = [field.name for field in fields(SearchOptions)]
    plugged = registry.keywords("supervision") | registry.keywords("encoder")
    rest = given_keywords(keywords, [*own, *DATA_KEYWORDS, *plugged])
    return SearchOptions(**{name: rest.pop(name) for name in own if name in rest}), rest


def _executor(options: SearchOptions) -> Executor:
    jobs = options.jobs or cpu_count()
    # Under a budget even one job gets a process, as only a process can be stopped on time.
    return Inline() if jobs == 1 and options.seconds == math.inf else LocalWorkers(jobs)


def search(
    dataset: Dataset,
    problem: Problem,
    registry: Registry,
    options: SearchOptions,
    executor: Executor,
    began: float,
) -> Predictor:
    """Search a problem, and return what the rule selects."""
    records, notes = _models(registry, options, problem.shape)
    models = {name: record.load() for name, record in records.items()}
    owners = {name: type(labels) for name, labels in problem.labels.items()}
    asked = {name: registry.find("model", name).load() for name in names(options.models)}
    params = read_params(options.params, owners | models | asked)
    deadline = began + options.seconds - _reserve(problem, options.seconds)
    pilot, problem = _pilot(problem, registry, models, options, deadline)
    executor.load(problem)
    heldout = HeldOut(problem, problem.scale.link(pilot.power, pilot.noise), pilot.sigma)
    rule = registry.find("rule", options.rule).load()()
    planner = Planner(models, params, options, pilot, rule, heldout)
    with _quiet_optuna():
        run = Search(_study(options), planner, records, registry, began, deadline)
        run.run(executor)
    executor.close()
    predictor = select_model(dataset, heldout, run.results, rule, registry, options.noise)
    failed = [result for result in run.results if result.status == "failed"]
    if failed:
        notes.append(
            f"{len(failed)} trials failed. The first, of {failed[0].setup.model}: {failed[0].error}"
        )
    predictor.summary["notes"] += [*notes, *registry.problems]
    predictor.summary = {"rule": options.rule, **predictor.summary, "interrupted": run.interrupted}
    predictor.study = run.study
    return predictor


def _models(
    registry: Registry, options: SearchOptions, shape: Shape
) -> tuple[dict[str, Record], list[str]]:
    """The models to search, and notes on those left out."""
    records = {name: registry.find("model", name) for name in names(options.models)}
    if options.models is not None and not records:
        raise InputError("the list of models is empty")
    if not shape.columns:
        return {CONSTANT.name: CONSTANT}, []
    if records:
        return records, []
    offered = [record for record in registry.records("model") if record.default]
    notes = [f"Left out of the search: {r.missing}" for r in offered if r.missing]
    for record in offered:
        try:
            if not record.missing and record.load().applies(shape):
                records[record.name] = record
        except Exception as error:
            provider = registry.providers["model", record.name]
            notes.append(f'The model "{record.name}" from {provider} failed to load: {error!r}')
    return records, notes


def _pilot(
    problem: Problem,
    registry: Registry,
    models: Mapping[str, Any],
    options: SearchOptions,
    deadline: float,
) -> tuple[Pilot, Problem]:
    kinds = [kind for kind in models.values() if kind.pilot]
    if not kinds:
        ours = [
            r
            for r in registry.records("model")
            if registry.providers["model", r.name] == "weaklabel"
        ]
        kinds = [record.load() for record in [*ours, CONSTANT] if not record.missing]
        kinds = [kind for kind in kinds if kind.applies(problem.shape)]
    kind = max(kinds, key=lambda kind: kind.pilot)
    return run_pilot(problem, kind, options.noise, time.time() + 0.15 * (deadline - time.time()))


def _reserve(problem: Problem, budget: float) -> float:
    """Seconds to keep for selecting, calibrating and writing."""
    labels = problem.objective(problem.scale.link(1.0, "normal")).count
    return min(0.1 * budget, 1.5) + 4e-6 * problem.shape.rows + 1.5e-6 * labels


def _study(options: SearchOptions) -> optuna.Study:
    return optuna.create_study(
        storage=options.storage,
        sampler=options.sampler or optuna.samplers.TPESampler(seed=options.seed),
        pruner=options.pruner or optuna.pruners.MedianPruner(n_startup_trials=5),
    )


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
