"""Saves and loads `model.wlm`. Plugins are found by registered name, never by import path."""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from weaklabel.base.archive import read_archive, write_archive
from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Matrix, State
from weaklabel.calibration.mapping import Calibration
from weaklabel.distributions.link import Link
from weaklabel.features.feature_map import FeatureMap
from weaklabel.fitted.familiar import Familiar
from weaklabel.fitted.model import Blend, Fitted, Member
from weaklabel.registry.manager import Registry

FORMAT = 2
MODEL_FILE = "model.wlm"
_PROBE_ROWS = 6
_PLAIN = ("id", "scaled", "learnt", "calibrated", "summary", "trials", "background")


def save(fitted: Fitted, path: Path) -> None:
    probe = fitted.features.probe(_PROBE_ROWS)
    members = [
        {**vars(member), "model": member.model.state(), "link": member.link.state()}
        for member in fitted.blend.members
    ]
    state = {
        "format": FORMAT,
        "weaklabel": version("weaklabel"),
        "features": fitted.features.state(),
        "members": members,
        "intercept": fitted.blend.intercept,
        "calibration": fitted.calibration.state(),
        "familiar": fitted.familiar and vars(fitted.familiar),
        **{name: getattr(fitted, name) for name in _PLAIN},
        "probe": {"rows": probe, "expected": _response(fitted, probe)},
    }
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    write_archive(path, state)


def read_model(path: Path, registry: Registry) -> Fitted:
    path = path / MODEL_FILE if path.is_dir() else path
    state = read_archive(path)
    try:
        if state["format"] > FORMAT:
            raise InputError(
                f"it has format {state['format']}, from weaklabel {state.get('weaklabel')}, and "
                f"this release reads up to {FORMAT}. Upgrade weaklabel"
            )
        fitted = _restore(_from_format_1(state) if state["format"] == 1 else state, registry)
        found = _response(fitted, state["probe"]["rows"])
        if not np.allclose(found, state["probe"]["expected"], rtol=1e-3, atol=1e-3):
            raise InputError(
                "its test rows no longer give the predictions saved with them. A model library "
                "here may be older than the one that wrote it: upgrade it, or fit again"
            )
    except InputError as error:
        raise InputError(f"cannot use {path}: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a weaklabel model: {error!r}") from error
    return fitted


def _from_format_1(state: State) -> State:
    summary = state["summary"]
    for member in state["members"]:
        member["conversion"] = member.pop("bridge")
    return state | {
        "calibration": state["readout"],
        "background": None,
        "familiar": None,
        "id": summary.get("id"),
        "scaled": summary["scaled"],
        "learnt": {
            name: {"inflation": value} for name, value in summary.get("inflation", {}).items()
        },
    }


def _restore(state: State, registry: Registry) -> Fitted:
    members = []
    for saved in state["members"]:
        model = registry.find("model", saved["name"]).load().restore(saved["model"])
        members.append(Member(**{**saved, "model": model, "link": Link.restore(saved["link"])}))
    return Fitted(
        FeatureMap.restore(state["features"], lambda name: registry.find("encoder", name).load()),
        Blend(members, state["intercept"]),
        Calibration.restore(state["calibration"]),
        registry,
        familiar=state["familiar"] and Familiar(**state["familiar"]),
        **{name: state[name] for name in _PLAIN},
    )


def _response(fitted: Fitted, X: Matrix) -> Floats:
    """What probe rows check: latent values, which have the same size in any units."""
    forecast = fitted.calibration.forecast(fitted.blend.scores(X))
    return np.array([forecast.location, forecast.scale])
