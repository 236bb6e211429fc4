"""`weaklabel predict` and `weaklabel evaluate`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from weaklabel.base.errors import InputError
from weaklabel.cli.base import Invocation, PluggedCommand, note
lazy from weaklabel.api.predictor import Predictor
lazy from weaklabel.fitted.evaluation import score_table
lazy from weaklabel.fitted.file import MODEL_FILE, read_model
lazy from weaklabel.tables import as_table, write_csv


@click.command(cls=PluggedCommand)
@click.argument("model", metavar="RUN_OR_MODEL", type=Path)
@click.argument("data", type=Path)
@click.option("--coverage", default=0.9, show_default=True, help="The share that a band holds.")
@click.option("--out", type=Path, metavar="FILE", help="Default: print the CSV.")
@click.pass_obj
def predict(call: Invocation, model: Path, data: Path, coverage: float, out: Path | None) -> None:
    """Predict each row of DATA, with a band."""

    if out and out.resolve() in [path.resolve() for path in (data, model, model / MODEL_FILE)]:
        raise InputError(f"--out {out} would overwrite an input. Choose another file")
    predictor, table = Predictor(**vars(read_model(model, call.registry))), as_table(data)
    predictions = predictor.predict_frame(table, coverage)
    for text in table.notes:
        note(f"Note: {text}")
    write_csv(predictions, out or sys.stdout)


@click.command(cls=PluggedCommand, kinds=("supervision",))
@click.argument("model", metavar="RUN_OR_MODEL", type=Path)
@click.argument("data")
@click.option("--id", metavar="COL", help="Names the rows. Default: as in training.")
@click.option("--weight", metavar="COL", help="Row weights for the loss.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def evaluate(call: Invocation, /, model: Path, data: str, as_json: bool, **labels: Any) -> None:
    """Score a model on new labels, weak or exact."""

    scores, notes = score_table(read_model(model, call.registry), data, labels)
    for text in notes:
        note(f"Note: {text}")
    lines = (f"{name:<19} {value:.7g}" for name, value in scores.items())
    click.echo(json.dumps(scores, indent=2) if as_json else "\n".join(lines))
