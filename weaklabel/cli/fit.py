"""`weaklabel fit`."""

import gc
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from weaklabel.base.errors import InputError
from weaklabel.cli.base import Invocation, PluggedCommand, column_options, note
lazy from weaklabel.api.autotune import tune
lazy from weaklabel.api.predictor import Predictor
lazy from weaklabel.execution.process import ONE_THREAD, Worker, default_jobs, pool


@click.command(cls=PluggedCommand, kinds=("supervision", "encoder"))
@click.argument("data")
@column_options
@click.option("--budget", metavar="TIME", help="Wall time, such as 60, 90s or 5m.  [default: 60]")
@click.option("--trials", type=int, metavar="N", help="A count in place of a time.")
@click.option("--seed", type=int, metavar="N", help="With --trials, the result repeats exactly.")
@click.option("--models", metavar="A,B", help="Default: all that are installed and apply.")
@click.option("--rule", metavar="NAME", help="The selection rule.  [default: ensemble]")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="Fix a parameter, as in linear.alpha=0, or give a range to search, as in 0.1..10.",
)
@click.option("--noise", metavar="NAME", help="normal, logistic or extreme. Searched unless given.")
@click.option("--transform", metavar="NAME", help="identity, sqrt, log or a power. Likewise.")
@click.option("--jobs", type=int, metavar="N", help="Worker processes.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
@click.option(
    "--in-flight", type=int, metavar="N", help="Trials at once.  [default with --trials: 4]"
)
@click.option(
    "--storage", metavar="URL", help="A database for the study.  [default: a file in RUN]"
)
@click.option("--device", metavar="NAME", help="cpu or cuda.")
@click.option("--out", required=True, type=Path, metavar="RUN", help="The folder to write.")
@click.option(
    "--resume", is_flag=True, help="Add this budget or these trials to the search in RUN."
)
@click.option("--overwrite", is_flag=True, help="Replace the model that RUN holds.")
@click.pass_obj
def fit(call: Invocation, /, data: str, out: Path, settings: list[str], **keywords: Any) -> None:
    """Choose and fit a model to the table DATA."""
    keywords |= {"params": _settings(settings), "progress": True, "out": out}
    if "numpy" not in sys.modules:  # else this is someone else's process, to be left as it is
        _start_early(keywords)

    predictor = tune(data, call.registry, keywords, call.began)
    for text in predictor.summary["notes"]:
        note(f"Note: {text}")
    click.echo(_outcome(predictor, out))


def _start_early(keywords: dict[str, Any]) -> None:
    """Cut the fixed costs: workers do their imports while this process does its own."""

    os.environ.update(ONE_THREAD)
    gc.set_threshold(20_000)  # imports make many objects and no garbage
    jobs = min(keywords["jobs"] or default_jobs(), default_jobs())
    if keywords["scheduler"] is None and (jobs > 1 or keywords["trials"] is None):
        for _ in range(jobs):
            pool.keep(Worker())


def _settings(settings: list[str]) -> dict[str, str]:
    for setting in settings:
        if "=" not in setting:
            raise InputError(f'--set takes NAME=VALUE, such as linear.alpha=0; got "{setting}"')
    return {name.strip(): value for name, _, value in (s.partition("=") for s in settings)}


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
    measures = ", ".join(f"{k.replace('_', ' ')} {v:.4g}" for k, v in summary["heldout"].items())
    return "\n".join(
        [
            *lines,
            "",
            f"Chose {summary['model']} from {summary['trials']} trials.",
            f"Estimated RMSE {summary['estimated_rmse']:.5g}, "
            f"against {summary['baseline_rmse']:.5g} with no features.",
            f"Held out: {measures}.",
            f"Each training row's own estimate is in {out / 'estimates.csv'}.",
            f"Next: weaklabel predict {run} NEW.csv --out predictions.csv",
        ]
    )
