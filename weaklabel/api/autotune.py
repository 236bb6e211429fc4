"""`autotune`: read the data, search, and select."""

import math
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from weaklabel.api.outputs import write_run
from weaklabel.api.predictor import Predictor
from weaklabel.base.errors import InputError
from weaklabel.contracts.encoder import encoding_on
from weaklabel.contracts.options import SearchOptions
from weaklabel.dataset.reading import given_keywords, read_dataset
from weaklabel.execution.devices import check_device, has_cuda
from weaklabel.execution.executor import Executor, Inline
from weaklabel.execution.local import LocalWorkers
from weaklabel.execution.process import default_jobs
from weaklabel.execution.threads import limited
from weaklabel.registry.keywords import DATA_KEYWORDS
from weaklabel.registry.manager import Registry
from weaklabel.search.prepare import search
from weaklabel.storage import study as studies
from weaklabel.storage.folder import open_run
lazy from weaklabel.execution.dask import Cluster


def autotune(data: Any = None, *, plugins: Iterable[Any] = (), **keywords: Any) -> Predictor:
    """Choose and fit a model from weak labels.

    Parameters
    ----------
    data : a DataFrame, a file, a 2-D array, a sparse matrix, or a 3-D array of windows.
    lower, upper, interval, target, qualifier, event, pairs, quantiles : the labels, in any mix.
        Each column is a name or an array. Plugins add their own keywords.
    bounds : the values that the target can take, such as `(0, inf)`.
    id, features, drop, weight, group, order, window, text, smiles : the roles of columns.
    budget : the most wall time, in seconds or as text such as "5m". The default is 60 s.
    trials : a number of trials in place of a time. With `seed`, the result repeats exactly.
    models : names of the models to search; by default all that are installed and apply.
    rule : the selection rule; "ensemble" by default.
    params : fixed parameters, such as `{"linear.alpha": 0}`. A `Range` is searched.
    noise, transform : searched unless given.
    jobs : worker processes; by default one for each core, as far as the memory allows.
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
            options, keywords = checkpoint.adopt(options, given), dict(checkpoint.reading(keywords))
        stack.enter_context(studies.guarding(options.storage))
        options = replace(options, storage=studies.connect(options.storage))
        executor = stack.enter_context(closing(_executor(options)))
        # One thread here too: workers fill the cores, and results must not depend on their number.
        stack.enter_context(limited(1))
        # Under Dask, the workers may have a GPU that this machine lacks.
        with encoding_on("cuda" if options.device == "cuda" and has_cuda() else "cpu"):
            dataset = read_dataset(data, registry, keywords)
        problem = dataset.problem(options.seed)
        if not (problem.shape.columns or problem.scale.scaled):  # all trials would be the same
            executor, options = Inline(), replace(options, trials=1, budget=None)
        fitted, study = search(dataset, problem, registry, options, executor, began, checkpoint)
        predictor = Predictor(**vars(fitted), study=study)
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
    check_device(options.device)
    jobs = options.jobs or default_jobs()
    # Even one job gets a process under a budget, as only a process can be stopped on time; and on
    # macOS, where torch must be kept apart.
    alone = jobs == 1 and options.seconds == math.inf and sys.platform != "darwin"
    return Inline() if alone else LocalWorkers(options.jobs)
