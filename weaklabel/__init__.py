"""Learn to predict a number when nobody recorded the number.

Names load when they are first used, so importing the package is instant.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weaklabel.errors import InputError as InputError
    from weaklabel.errors import SearchError as SearchError
    from weaklabel.errors import WeakLabelError as WeakLabelError
    from weaklabel.features import Encoder as Encoder
    from weaklabel.forecast import Forecast as Forecast
    from weaklabel.hookspecs import hookimpl as hookimpl
    from weaklabel.likelihood import interval_loss as interval_loss
    from weaklabel.link import Link as Link
    from weaklabel.model import Context as Context
    from weaklabel.model import Model as Model
    from weaklabel.model import Range as Range
    from weaklabel.model import Start as Start
    from weaklabel.model_file import load as load
    from weaklabel.objective import Objective as Objective
    from weaklabel.predictor import Predictor as Predictor
    from weaklabel.records import EncoderRecord as EncoderRecord
    from weaklabel.records import Keyword as Keyword
    from weaklabel.records import ModelRecord as ModelRecord
    from weaklabel.records import RuleRecord as RuleRecord
    from weaklabel.records import SupervisionRecord as SupervisionRecord
    from weaklabel.rule import Candidates as Candidates
    from weaklabel.rule import Rule as Rule
    from weaklabel.rule import Selection as Selection
    from weaklabel.single_fit import train as train
    from weaklabel.supervision import Supervision as Supervision
    from weaklabel.terms import LabelTerm as LabelTerm
    from weaklabel.tuning import autotune as autotune

_MODULES = {
    "errors": "InputError SearchError WeakLabelError",
    "features": "Encoder",
    "forecast": "Forecast",
    "hookspecs": "hookimpl",
    "likelihood": "interval_loss",
    "link": "Link",
    "model": "Context Model Range Start",
    "model_file": "load",
    "objective": "Objective",
    "predictor": "Predictor",
    "records": "EncoderRecord Keyword ModelRecord RuleRecord SupervisionRecord",
    "rule": "Candidates Rule Selection",
    "single_fit": "train",
    "supervision": "Supervision",
    "terms": "LabelTerm",
    "tuning": "autotune",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'weaklabel' has no attribute '{name}'")
        return getattr(importlib.import_module(f"weaklabel.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
