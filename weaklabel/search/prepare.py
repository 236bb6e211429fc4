"""Sets a search up, runs it, and returns what its rule selects."""

import time
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

import optuna

from weaklabel.base.errors import InputError
from weaklabel.base.text import listing, names
from weaklabel.contracts.model import Constant, Shape
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.trial import Pilot
from weaklabel.dataset.dataset import Dataset
from weaklabel.execution.executor import Executor
from weaklabel.fitted.model import Fitted
from weaklabel.losses.label_term import is_judged
from weaklabel.registry.guard import GuardedRule
from weaklabel.registry.manager import CONSTANT, Registry
from weaklabel.registry.records import PluginError, Record
from weaklabel.search.driver import Driver
from weaklabel.search.heldout import HeldOut
from weaklabel.search.params import read_params
from weaklabel.search.pilot import run_pilot
from weaklabel.search.planner import Planner
from weaklabel.search.selection import select_model
from weaklabel.storage import study as studies
from weaklabel.storage.checkpoint import Checkpoint, study_name
from weaklabel.storage.trials import TrialStore


def search(
    dataset: Dataset,
    problem: Problem,
    registry: Registry,
    options: SearchOptions,
    executor: Executor,
    began: float,
    checkpoint: Checkpoint | None = None,
) -> tuple[Fitted, optuna.Study]:
    """Search a problem. Returns what the rule selects, and the study."""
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
    rule = GuardedRule(registry.find("rule", options.rule))
    planner = Planner(models, params, options, pilot, rule, heldout)
    store = TrialStore(checkpoint.trials if checkpoint else None)
    with closing(store), studies.quiet():
        if checkpoint:
            checkpoint.check_trials(store.earlier, heldout.losses)
        storage = options.storage or (
            studies.journal(checkpoint.journal) if checkpoint else optuna.storages.InMemoryStorage()
        )
        name = checkpoint.study if checkpoint else study_name()
        study = studies.open_study(storage, name, options, store.earlier)
        planner.resume(study, [result for result in store.earlier if not result.cut])
        run = Driver(study, planner, records, registry, store, began, deadline)
        run.run(executor)
        executor.close()
        fitted = _select(dataset, planner, run, registry)
        if options.storage or checkpoint:
            study = studies.EndedStudy(study, storage)
    fitted.summary["notes"] += [*notes, *_notes(run, store, reading), *registry.problems]
    fitted.summary |= {"interrupted": run.interrupted, "ended_early": planner.stall.reached}
    if options.storage is not None:
        fitted.summary["study"] = study.study_name
    return fitted, study


def _select(dataset: Dataset, planner: Planner, run: Driver, registry: Registry) -> Fitted:
    """Apply the rule. If it fails, the default one stands in, so that the trials are not lost."""
    name, noise = run.options.rule, run.options.noise
    select = partial(select_model, dataset, planner.heldout, run.results)
    try:
        fitted = select(planner.rule, registry, noise)
    except PluginError as error:
        if name == SearchOptions.rule:
            raise
        name = SearchOptions.rule
        fitted = select(GuardedRule(registry.find("rule", name)), registry, noise)
        fitted.summary["notes"].append(f'The rule "{name}" chose this model, because {error}')
    fitted.summary = {"rule": name, **fitted.summary}
    return fitted


def _notes(run: Driver, store: TrialStore, reading: float) -> list[str]:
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
    if store.unreadable:
        notes.append(f"Left out earlier trials that cannot be read: {listing(store.unreadable)}.")
    if run.lost:
        notes.append(f"The search ended when {run.lost}. This is the best model so far.")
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
    """Run the pilot with the model that ranks itself highest: a searched one, if any does."""
    kinds = [kind for kind in models.values() if kind.pilot]
    if not kinds:
        kinds = [
            registry.implementation("model", r.name, Constant)
            for r in registry.records("model")
            if r.default and not r.requires
        ]
        kinds = [kind for kind in kinds if kind.pilot and kind.applies(problem.shape)]
    until = time.time() + 0.15 * (deadline - time.time())
    for kind in sorted(kinds, key=lambda kind: -kind.pilot):
        with suppress(Exception):  # if it is searched, its trials will report the fault
            return run_pilot(problem, kind, options.noise, until)
    return run_pilot(problem, Constant, options.noise, until)


def _reserve(problem: Problem, budget: float) -> float:
    """Seconds to keep for selecting, calibrating and writing."""
    terms = problem.terms(problem.scale.link(1.0, "normal")).values()
    # Judgements cost more, since their rows are then solved for jointly.
    labels = sum(term.count * (4 if is_judged(term) else 1) for term in terms)
    return min(0.05 * budget, 1.0) + 1.5e-6 * (problem.shape.rows + labels)
