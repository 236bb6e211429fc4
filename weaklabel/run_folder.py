"""The folder that `weaklabel fit` writes."""

from __future__ import annotations

from pathlib import Path

from weaklabel.errors import InputError
from weaklabel.model_file import MODEL_FILE
from weaklabel.outputs import write_outputs
from weaklabel.predictor import Predictor


def check_run(folder: Path, overwrite: bool) -> None:
    """Refuse, before any work, a folder that holds a model or cannot be made."""
    if (folder / MODEL_FILE).exists() and not overwrite:
        raise InputError(
            f"{folder} already holds a model. Choose another --out, or pass --overwrite"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None


def write_run(folder: Path, predictor: Predictor) -> None:
    """Write the model, and then what describes it."""
    predictor.save(folder / MODEL_FILE)
    write_outputs(folder, predictor)
