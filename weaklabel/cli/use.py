"""`weaklabel predict`, `explain` and `evaluate`: the commands that use a model."""

import json
from pathlib import Path
from typing import Any

import click

from weaklabel.cli.base import (
    Invocation,
    PluggedCommand,
    check_out,
    deliver,
    encoding_option,
    note,
    out_option,
)
lazy from weaklabel.api.predictor import Predictor
lazy from weaklabel.fitted.figures.evaluation import score_table
lazy from weaklabel.fitted.file import MODEL_FILE, read_model
lazy from weaklabel.tables import as_table


@click.command(cls=PluggedCommand, kinds=("supervision",))
@click.argument("model", metavar="RUN_OR_MODEL", type=Path)
@click.argument("data", type=Path)
@click.option("--coverage", default=0.9, show_default=True, help="The share that a band holds.")
@click.option("--levels", metavar="P,Q", help="Quantiles to add, such as 0.5,0.95.")
@click.option("--above", metavar="V", help="Add the chance of passing this number or column.")
@click.option("--keep", metavar="A,B", help="Columns to copy to the output.")
@encoding_option
@out_option
@click.pass_obj
def predict(
    call: Invocation, /, model: Path, data: Path, out: Path | None, **keywords: Any
) -> None:
    """Predict each row of DATA, with a band. Given labels, each row is held to its own."""
    check_out(out, data, model, model / MODEL_FILE, *call.files(keywords))
    frame = _predictor(call, model).predict_frame(data, **keywords)
    deliver(frame, frame.attrs["notes"], out)


@click.command(cls=PluggedCommand)
@click.argument("model", metavar="RUN_OR_MODEL", type=Path)
@click.argument("data", type=Path)
@encoding_option
@out_option
@click.pass_obj
def explain(
    call: Invocation, model: Path, data: Path, encoding: str | None, out: Path | None
) -> None:
    """Show what each column adds to each row's prediction."""
    check_out(out, data, model, model / MODEL_FILE)
    frame = _predictor(call, model).explain(data, encoding=encoding)
    deliver(frame, frame.attrs["notes"], out)


@click.command(cls=PluggedCommand, kinds=("supervision",))
@click.argument("model", metavar="RUN_OR_MODEL", type=Path)
@click.argument("data")
@click.option("--id", metavar="COL", help="Names the rows. Default: as in training.")
@click.option("--weight", metavar="COL", help="Row weights for the loss.")
@encoding_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def evaluate(call: Invocation, /, model: Path, data: str, as_json: bool, **labels: Any) -> None:
    """Score a model on new labels, weak or exact."""
    fitted, encoding = read_model(model, call.registry), labels.pop("encoding")
    scores, notes = score_table(fitted, as_table(data, encoding=encoding), labels)
    for text in notes:
        note(f"Note: {text}")
    lines = (f"{name:<19} {value:.7g}" for name, value in scores.items())
    click.echo(json.dumps(scores, indent=2) if as_json else "\n".join(lines))


def _predictor(call: Invocation, model: Path) -> Predictor:
    return Predictor(**vars(read_model(model, call.registry)))
