"""Saves and loads `model.wlm`. Plugins are found by registered name, never by import path."""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from weaklabel.base.archive import read_archive, write_archive
from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Matrix, State
from weaklabel.calibration.readout import Readout
from weaklabel.distributions.link import Link
from weaklabel.features.feature_map import FeatureMap
from weaklabel.fitted.model import Blend, Member
from weaklabel.registry.manager import Registry
lazy from weaklabel.api.predictor import Predictor

FORMAT = 1
MODEL_FILE = "model.wlm"
_PROBE_ROWS = 6


def save(predictor: Predictor, path: Path) -> None:
    probe = predictor.features.probe(_PROBE_ROWS)
    members = [
        {**vars(member), "model": member.model.state(), "link": member.link.state()}
        for member in predictor.blend.members
    ]
    state = {
        "format": FORMAT,
        "weaklabel": version("weaklabel"),
        "features": predictor.features.state(),
        "members": members,
        "intercept": predictor.blend.intercept,
        "readout": predictor.readout.state(),
        "calibrated": predictor.calibrated,
        "summary": predictor.summary,
        "trials": predictor.trials,
        "probe": {"rows": probe, "expected": _response(predictor, probe)},
    }
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    write_archive(path, state)


def read_model(path: Path, registry: Registry) -> Predictor:
    path = path / MODEL_FILE if path.is_dir() else path
    state = read_archive(path)
    try:
        if state["format"] > FORMAT:
            raise InputError(
                f"it has format {state['format']}, from weaklabel {state.get('weaklabel')}, and "
                f"this release reads up to {FORMAT}. Upgrade weaklabel"
            )
        predictor = _restore(state, registry)
        found = _response(predictor, state["probe"]["rows"])
        if not np.allclose(found, state["probe"]["expected"], rtol=1e-3, atol=1e-3):
            raise InputError(
                "its test rows no longer give the predictions saved with them. A model library "
                "here may be older than the one that wrote it: upgrade it, or fit again"
            )
    except InputError as error:
        raise InputError(f"cannot use {path}: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a weaklabel model: {error!r}") from error
    return predictor


def _restore(state: State, registry: Registry) -> Predictor:
    members = []
    for saved in state["members"]:
        model = registry.find("model", saved["name"]).load().restore(saved["model"])
        members.append(Member(**{**saved, "model": model, "link": Link.restore(saved["link"])}))
    return Predictor(
        FeatureMap.restore(state["features"], lambda name: registry.find("encoder", name).load()),
        Blend(members, state["intercept"]),
        Readout.restore(state["readout"]),
        registry,
        state["summary"],
        state["trials"],
        state["calibrated"],
    )


def _response(predictor: Predictor, X: Matrix) -> Floats:
    """What probe rows check: latent values, which have the same size in any units."""
    forecast = predictor.readout.forecast(predictor.blend.scores(X))
    return np.array([forecast.location, forecast.scale])
