"""The files that describe a fitted model in its run folder."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from weaklabel.api.predictor import Predictor
from weaklabel.base.archive import replacing
from weaklabel.base.errors import InputError, SearchError
from weaklabel.fitted.beliefs import Beliefs
from weaklabel.fitted.file import MODEL_FILE
from weaklabel.storage.checkpoint import Checkpoint
from weaklabel.storage.folder import searches
from weaklabel.tables import write_table

#: Where the old model goes when the search that was to replace it is interrupted.
PREVIOUS_MODEL = "previous.wlm"
_DRAFT = ".draft"


def write_outputs(folder: Path, predictor: Predictor) -> None:
    """Write everything but the model and the study."""
    with replacing(folder / "summary.json") as path:
        path.write_text(json.dumps(predictor.summary, indent=2) + "\n", "utf-8")
    write_table(predictor.leaderboard, folder / "leaderboard.csv")
    write_table(predictor.estimates, folder / "estimates.csv")
    if predictor.training is not None:
        Beliefs.of(predictor.training).save(folder)
        for name, table in predictor.training.tables.items():
            write_table(table, folder / f"{name}.csv")
    predictor.report(folder / "report.html")


def write_run(checkpoint: Checkpoint, predictor: Predictor) -> None:
    """Write the model and what describes it. Nothing is replaced until all of it is on disk."""
    folder = checkpoint.path.parent
    draft = folder / _DRAFT
    spare = predictor.summary["interrupted"] and (folder / MODEL_FILE).exists()
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        if spare and not checkpoint.saved:
            shutil.copyfile(folder / MODEL_FILE, draft / PREVIOUS_MODEL)
            predictor.summary["notes"].append(f"The model from before is now {PREVIOUS_MODEL}.")
        predictor.save(draft / MODEL_FILE)
        write_outputs(draft, predictor)
        for path in list(draft.iterdir()):
            path.replace(folder / path.name)
    except (OSError, InputError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise SearchError(
            f"cannot save the run in {folder}: {reason}. The finished trials are kept for --resume"
        ) from error
    finally:
        if not (folder / MODEL_FILE).exists():
            with suppress(OSError):  # a model without its report is better than none
                (draft / MODEL_FILE).replace(folder / MODEL_FILE)
        shutil.rmtree(draft, ignore_errors=True)
    for path in searches(folder):
        if not spare and path != checkpoint.path and (path / "trials").is_dir():
            shutil.rmtree(path, ignore_errors=True)
