"""`autotune`: read the data, search, and select."""

import math
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import optuna
from threadpoolctl import threadpool_limits

from weaklabel import studies
from weaklabel.checkpoint import Checkpoint, study_name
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
from weaklabel.records import PluginError, Record
from weaklabel.registry import CONSTANT, Registry
from weaklabel.run_folder import open_run, write_run
from weaklabel.search import Search
from weaklabel.selection import select_model
from weaklabel.trial_store import TrialStore
from weaklabel.worker_process import default_jobs
from weaklabel.workers import Executor, Inline, LocalWorkers
lazy from weaklabel.cluster import Cluster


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
    scheduler : a Dask scheduler's address, or a `Client`, to run on in place of local workers.
    in_flight : how many trials run at once. Under `trials` the result depends on it; default 4.
    out : a run folder to write, as `weaklabel fit` does. Trials are stored there as they end.
    resume, overwrite : add to the search in `out`, or replace its model.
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


def tune(data: Any, registry: Registry, given: Mapping[str, Any], began: float) -> Predictor:
    """`autotune`, with the budget counted from `began`."""
    options, keywords = split_keywords(registry, given)
    registry.find("rule", options.rule)
    with ExitStack() as stack:
        checkpoint = None
        if options.out is not None:
            folder = Path(options.out).expanduser()
            checkpoint = stack.enter_context(open_run(folder, options.resume, options.overwrite))
            options = checkpoint.adopt(options, given)
        stack.enter_context(studies.guarding(options.storage))
        options = replace(options, storage=studies.connect(options.storage))
        executor = stack.enter_context(closing(_executor(options)))
        # One thread here too: workers fill the cores, and results must not depend on their number.
        stack.enter_context(threadpool_limits(1))
        dataset = read_dataset(data, registry, keywords)
        problem = dataset.problem(options.seed)
        predictor = search(dataset, problem, registry, options, executor, began, checkpoint)
        if checkpoint:
            write_run(checkpoint, predictor)
        return predictor


def split_keywords(
    registry: Registry, keywords: Mapping[str, Any]
) -> tuple[SearchOptions, dict[str, Any]]:
    """The search options, and the keywords about the data."""
    own = [field.name for field in fields(SearchOptions)]
    plugged = registry.keywords("supervision") | registry.keywords("encoder")
    rest = given_keywords(keywords, [*own, *DATA_KEYWORDS, *plugged])
    return SearchOptions(**{name: rest.pop(name) for name in own if name in rest}), rest


def _executor(options: SearchOptions) -> Executor:
    if options.scheduler is not None:
        if not find_spec("distributed"):
            raise InputError('a scheduler needs Dask: pip install "dask[distributed]"')

        return Cluster(options.scheduler, options.device)
    jobs = options.jobs or default_jobs()
    # Even one job gets a process under a budget, as only a process can be stopped on time; and on
    # macOS, where torch must be kept apart.
    alone = jobs == 1 and options.seconds == math.inf and sys.platform != "darwin"
    return Inline() if alone else LocalWorkers(jobs)


def search(
    dataset: Dataset,
    problem: Problem,
    registry: Registry,
    options: SearchOptions,
    executor: Executor,
    began: float,
    checkpoint: Checkpoint | None = None,
) -> Predictor:
    """Search a problem, and return what the rule selects."""
    reading = time.time() - began
    records, notes = _models(registry, options, problem.shape)
    models = {name: record.load() for name, record in records.items()}
    owners = {name: type(labels) for name, labels in problem.labels.items()}
    asked = {name: registry.find("model", name).load() for name in names(options.models)}
    params = read_params(options.params, owners | models | asked)
    deadline = began + options.seconds - _reserve(problem, options.seconds)
    find_pilot = partial(_pilot, problem, registry, models, options, deadline)
    if checkpoint:
        pilot, problem = checkpoint.enter(dataset, problem, options, list(models), find_pilot)
    else:
        pilot, problem = find_pilot()
    executor.load(problem)
    heldout = HeldOut(problem, problem.scale.link(pilot.power, pilot.noise), pilot.sigma)
    rule = registry.find("rule", options.rule).load()()
    planner = Planner(models, params, options, pilot, rule, heldout)
    store = TrialStore(checkpoint.trials if checkpoint else None)
    with closing(store), studies.quiet():
        study = _study(planner, store, checkpoint)
        run = Search(study, planner, records, registry, store, began, deadline)
        run.run(executor)
        executor.close()
        predictor = select_model(dataset, heldout, run.results, rule, registry, options.noise)
    predictor.summary["notes"] += [*notes, *_notes(run, reading), *registry.problems]
    predictor.summary = {"rule": options.rule, **predictor.summary, "interrupted": run.interrupted}
    if options.storage is not None:
        predictor.summary["study"] = study.study_name
    predictor.study = study
    return predictor


def _study(planner: Planner, store: TrialStore, checkpoint: Checkpoint | None) -> optuna.Study:
    storage = planner.options.storage
    if checkpoint and storage is None:
        storage = studies.journal(checkpoint.journal)
    name = checkpoint.study if checkpoint else study_name()
    study = studies.open_study(storage, name, planner.options, store.earlier)
    if store.earlier:
        planner.resume(study, [result for result in store.earlier if not result.cut])
    return study


def _notes(run: Search, reading: float) -> list[str]:
    """What the user should know about how the search went."""
    notes, budget = [], run.options.seconds
    if reading > budget:
        notes.append(
            f"Starting and reading the data took {reading:.1f} s, longer than the budget of "
            f"{budget:g} s, so there was no time to search. Give a larger budget."
        )
    elif time.time() - run.began > 1.1 * budget + 2:
        notes.append(
            f"The budget of {budget:g} s was too short for one model on this data "
            f"(starting and reading it took {reading:.1f} s), and was overrun."
        )
    if run.options.resume and not run.resumed:
        notes.append("There were no trials to resume, so the search began afresh.")
    if run.interrupted:
        notes.append("The search was interrupted. This is the best model so far.")
    if failed := [result for result in run.results if result.status == "failed"]:
        notes.append(
            f"{len(failed)} of the trials failed. "
            f"The first, of {failed[0].setup.model}: {failed[0].error}"
        )
    return notes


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
        except PluginError as error:
            notes.append(f"Left out of the search: {error}")
        except Exception as error:
            notes.append(f"Left out of the search: {record} from {record.provider}: {error!r}")
    return records, notes


def _pilot(
    problem: Problem,
    registry: Registry,
    models: Mapping[str, Any],
    options: SearchOptions,
    deadline: float,
) -> tuple[Pilot, Problem]:
    # Built-ins only: the pilot runs in the driver, where a fault would cost the whole search.
    ours = [record for record in registry.records("model") if record.provider == "weaklabel"]
    searched = [models[record.name] for record in [*ours, CONSTANT] if record.name in models]
    kinds = [kind for kind in searched if kind.pilot]
    if not kinds:
        kinds = [record.load() for record in [*ours, CONSTANT] if not record.missing]
        kinds = [kind for kind in kinds if kind.applies(problem.shape)]
    kind = max(kinds, key=lambda kind: kind.pilot)
    return run_pilot(problem, kind, options.noise, time.time() + 0.15 * (deadline - time.time()))


def _reserve(problem: Problem, budget: float) -> float:
    """Seconds to keep for selecting, calibrating and writing."""
    labels = problem.objective(problem.scale.link(1.0, "normal")).count
    return min(0.05 * budget, 1.0) + 1.5e-6 * problem.shape.rows + 1.5e-6 * labels
