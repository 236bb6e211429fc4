"""The files that describe a fitted model in its run folder."""

import json
from pathlib import Path

from weaklabel.archive import replacing
from weaklabel.beliefs import Beliefs
from weaklabel.predictor import Predictor
from weaklabel.tables import write_csv


def write_outputs(folder: Path, predictor: Predictor) -> None:
    """Write everything but the model and the study."""
    with replacing(folder / "summary.json") as path:
        path.write_text(json.dumps(predictor.summary, indent=2) + "\n", "utf-8")
    write_csv(predictor.leaderboard, folder / "leaderboard.csv")
    write_csv(predictor.estimates, folder / "estimates.csv")
    if predictor.training is not None:
        Beliefs.of(predictor.training).save(folder)
    predictor.report(folder / "report.html")
