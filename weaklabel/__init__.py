"""Learn to predict a number when nobody recorded the number.

Names load when they are first used, so importing the package is instant.
"""

lazy from weaklabel.arrays import Bools, Floats, Ints, Matrix, State
lazy from weaklabel.errors import InputError, SearchError, WeakLabelError
lazy from weaklabel.estimator import WeakRegressor
lazy from weaklabel.features import Encoder
lazy from weaklabel.forecast import Forecast
lazy from weaklabel.hookspecs import hookimpl
lazy from weaklabel.inspection import inspect
lazy from weaklabel.likelihood import interval_loss
lazy from weaklabel.link import Link
lazy from weaklabel.model import Constant, Context, Model, Range, Shape, Start
lazy from weaklabel.model_file import load
lazy from weaklabel.newton import Solution, fit_line, newton_fit
lazy from weaklabel.noise import NOISES
lazy from weaklabel.objective import Objective
lazy from weaklabel.pair_labels import PairLabels
lazy from weaklabel.predictor import Predictor
lazy from weaklabel.problem import Problem
lazy from weaklabel.records import (
    API_VERSION,
    EncoderRecord,
    Keyword,
    ModelRecord,
    PluginError,
    RuleRecord,
    SupervisionRecord,
)
lazy from weaklabel.report import Report
lazy from weaklabel.rule import Candidates, Proposal, Rule, Selection
lazy from weaklabel.scale import Scale
lazy from weaklabel.search import Search
lazy from weaklabel.single_fit import train
lazy from weaklabel.suggestion import suggest
lazy from weaklabel.supervision import Supervision
lazy from weaklabel.tables import Column, Table, as_table
lazy from weaklabel.terms import Evaluation, LabelTerm, Term
lazy from weaklabel.trainer import Result
lazy from weaklabel.transforms import Curve, Power
lazy from weaklabel.tuning import autotune

__all__ = [
    "API_VERSION",
    "NOISES",
    "Bools",
    "Candidates",
    "Column",
    "Constant",
    "Context",
    "Curve",
    "Encoder",
    "EncoderRecord",
    "Evaluation",
    "Floats",
    "Forecast",
    "InputError",
    "Ints",
    "Keyword",
    "LabelTerm",
    "Link",
    "Matrix",
    "Model",
    "ModelRecord",
    "Objective",
    "PairLabels",
    "PluginError",
    "Power",
    "Predictor",
    "Problem",
    "Proposal",
    "Range",
    "Report",
    "Result",
    "Rule",
    "RuleRecord",
    "Scale",
    "Search",
    "SearchError",
    "Selection",
    "Shape",
    "Solution",
    "Start",
    "State",
    "Supervision",
    "SupervisionRecord",
    "Table",
    "Term",
    "WeakLabelError",
    "WeakRegressor",
    "as_table",
    "autotune",
    "fit_line",
    "hookimpl",
    "inspect",
    "interval_loss",
    "load",
    "newton_fit",
    "suggest",
    "train",
]  # fmt: skip
