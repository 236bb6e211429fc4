"""`weaklabel fit`."""

import gc
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from weaklabel.base.text import number
from weaklabel.cli.base import Invocation, PluggedCommand, column_options, note, search_options
lazy from weaklabel.api.autotune import tune
lazy from weaklabel.api.predictor import Predictor
lazy from weaklabel.execution.process import (
    ONE_THREAD,
    Worker,
    cores,
    default_jobs,
    import_ahead,
    pool,
)
lazy from weaklabel.fitted.figures.ranking import ranking_lines


@click.command(cls=PluggedCommand, kinds=("supervision", "encoder"))
@click.argument("data", required=False)
@column_options
@search_options
@click.option("--out", required=True, type=Path, metavar="RUN", help="The folder to write.")
@click.option(
    "--resume", is_flag=True, help="Add this budget or these trials to the search in RUN."
)
@click.option("--overwrite", is_flag=True, help="Replace the model that RUN holds.")
@click.pass_obj
def fit(call: Invocation, /, data: str | None, out: Path, **keywords: Any) -> None:
    """Choose and fit a model to the table DATA. The default budget is 60 s."""
    keywords |= {"progress": True, "out": out}
    if "numpy" not in sys.modules:  # else this is someone else's process, to be left as it is
        _start_early(keywords, searches=data is not None)
        # Modules hold no garbage, and searching them takes half a second at exit. They are frozen
        # before any model exists, since a frozen model would outlive the library that frees it.
        import_ahead([tune.__module__, "weaklabel.losses.interval"])
        gc.freeze()

    predictor = tune(data, call.registry, keywords, call.began)
    for text in predictor.summary["notes"]:
        note(f"Note: {text}")
    for finding in predictor.report().findings:
        if finding.tone == "care":
            note(f"Take care: {finding.text}")
    click.echo(_outcome(predictor, out))


def _start_early(keywords: dict[str, Any], searches: bool) -> None:
    """Cut the fixed costs: workers do their imports while this process does its own."""

    os.environ.update(ONE_THREAD)
    gc.set_threshold(20_000)  # imports make many objects and no garbage
    jobs = min(keywords["jobs"] or default_jobs(), default_jobs())
    if searches and keywords["scheduler"] is None and (jobs > 1 or keywords["trials"] is None):
        # One core is for this process's own imports. The last worker starts after them.
        for _ in range(min(jobs, max(cores() - 1, 1))):
            pool.keep(Worker())


def _outcome(predictor: Predictor, out: Path) -> str:
    summary, run = predictor.summary, shlex.quote(str(out))
    lines = [f"{'trial':>5}  {'model':<14}{'held-out loss':>13}{'weight':>8}"]
    finished = [trial for trial in predictor.trials if trial["status"] == "finished"]
    shown = sorted(finished, key=lambda trial: -trial["weight"])[:6]
    lines += [
        f"{t['trial']:>5}  {t['model']:<14}{t['loss']:>13.4f}{t['weight']:>8.0%}"
        for t in finished
        if t in shown
    ]
    low, high = summary["estimated_rmse_range"]
    measures = ", ".join(f"{k.replace('_', ' ')} {v:.4g}" for k, v in summary["heldout"].items())
    return "\n".join(
        [
            *lines,
            "",
            f"Chose {summary['model']} from {summary['trials']} trials.",
            f"Estimated RMSE {summary['estimated_rmse']:.5g} "
            f"(likely {number(low)} to {number(high)}), "
            f"against {summary['baseline_rmse']:.5g} with no features.",
            f"Held out: {measures}.",
            *(ranking_lines(predictor) if "reliability" in summary else []),
            f"Each training row's own estimate is in {out / 'estimates.csv'}.",
            "For means, shares and quantiles over many rows, use weaklabel stats.",
            f"Next: weaklabel predict {run} NEW.csv --out predictions.csv",
        ]
    )
