"""Learn to predict a number when nobody recorded the number.

Names load when they are first used, so importing the package is instant.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weaklabel.arrays import Bools as Bools
    from weaklabel.arrays import Floats as Floats
    from weaklabel.arrays import Ints as Ints
    from weaklabel.arrays import Matrix as Matrix
    from weaklabel.arrays import State as State
    from weaklabel.errors import InputError as InputError
    from weaklabel.errors import SearchError as SearchError
    from weaklabel.errors import WeakLabelError as WeakLabelError
    from weaklabel.estimator import WeakRegressor as WeakRegressor
    from weaklabel.features import Encoder as Encoder
    from weaklabel.forecast import Forecast as Forecast
    from weaklabel.hookspecs import hookimpl as hookimpl
    from weaklabel.inspection import inspect as inspect
    from weaklabel.likelihood import interval_loss as interval_loss
    from weaklabel.link import Link as Link
    from weaklabel.model import Constant as Constant
    from weaklabel.model import Context as Context
    from weaklabel.model import Model as Model
    from weaklabel.model import Range as Range
    from weaklabel.model import Shape as Shape
    from weaklabel.model import Start as Start
    from weaklabel.model_file import load as load
    from weaklabel.newton import Solution as Solution
    from weaklabel.newton import fit_line as fit_line
    from weaklabel.newton import newton as _newton
    from weaklabel.noise import NOISES as NOISES
    from weaklabel.objective import Objective as Objective
    from weaklabel.pair_labels import PairLabels as PairLabels
    from weaklabel.predictor import Predictor as Predictor
    from weaklabel.problem import Problem as Problem
    from weaklabel.records import API_VERSION as API_VERSION
    from weaklabel.records import EncoderRecord as EncoderRecord
    from weaklabel.records import Keyword as Keyword
    from weaklabel.records import ModelRecord as ModelRecord
    from weaklabel.records import PluginError as PluginError
    from weaklabel.records import RuleRecord as RuleRecord
    from weaklabel.records import SupervisionRecord as SupervisionRecord
    from weaklabel.report import Report as Report
    from weaklabel.rule import Candidates as Candidates
    from weaklabel.rule import Proposal as Proposal
    from weaklabel.rule import Rule as Rule
    from weaklabel.rule import Selection as Selection
    from weaklabel.scale import Scale as Scale
    from weaklabel.search import Search as Search
    from weaklabel.single_fit import train as train
    from weaklabel.suggestion import suggest as suggest
    from weaklabel.supervision import Supervision as Supervision
    from weaklabel.tables import Column as Column
    from weaklabel.tables import Table as Table
    from weaklabel.tables import as_table as as_table
    from weaklabel.terms import Evaluation as Evaluation
    from weaklabel.terms import LabelTerm as LabelTerm
    from weaklabel.terms import Term as Term
    from weaklabel.trainer import Result as Result
    from weaklabel.transforms import Curve as Curve
    from weaklabel.transforms import Power as Power
    from weaklabel.tuning import autotune as autotune

    newton_fit = _newton

_MODULES = {
    "arrays": "Bools Floats Ints Matrix State",
    "errors": "InputError SearchError WeakLabelError",
    "estimator": "WeakRegressor",
    "features": "Encoder",
    "forecast": "Forecast",
    "hookspecs": "hookimpl",
    "inspection": "inspect",
    "likelihood": "interval_loss",
    "link": "Link",
    "model": "Constant Context Model Range Shape Start",
    "model_file": "load",
    "newton": "Solution fit_line newton_fit",
    "noise": "NOISES",
    "objective": "Objective",
    "pair_labels": "PairLabels",
    "predictor": "Predictor",
    "problem": "Problem",
    "records": "API_VERSION EncoderRecord Keyword ModelRecord PluginError RuleRecord "
    "SupervisionRecord",
    "report": "Report",
    "rule": "Candidates Proposal Rule Selection",
    "scale": "Scale",
    "search": "Search",
    "single_fit": "train",
    "suggestion": "suggest",
    "supervision": "Supervision",
    "tables": "Column Table as_table",
    "terms": "Evaluation LabelTerm Term",
    "trainer": "Result",
    "transforms": "Curve Power",
    "tuning": "autotune",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
#: `weaklabel.newton` is taken by the module, so its function is public under another name.
_RENAMED = {"newton_fit": "newton"}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'weaklabel' has no attribute '{name}'")
        module = importlib.import_module(f"weaklabel.{_HOMES[name]}")
        return getattr(module, _RENAMED.get(name, name))

    def __dir__() -> list[str]:
        return __all__
