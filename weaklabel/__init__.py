"""Learn to predict a number when nobody recorded the number.

Names load when they are first used, so importing the package is instant.
"""

lazy from weaklabel.api.autotune import autotune
lazy from weaklabel.api.estimator import WeakRegressor
lazy from weaklabel.api.inspection import inspect
lazy from weaklabel.api.pair_labels import PairLabels
lazy from weaklabel.api.predictor import Predictor, load
lazy from weaklabel.api.train import train
lazy from weaklabel.base.errors import InputError, SearchError, WeakLabelError
lazy from weaklabel.base.types import Bools, Floats, Ints, Matrix, State
lazy from weaklabel.contracts.encoder import Encoder
lazy from weaklabel.contracts.model import Constant, Context, Model, Range, Shape, Start
lazy from weaklabel.contracts.problem import Problem
lazy from weaklabel.contracts.rule import Candidates, Proposal, Rule, Selection
lazy from weaklabel.contracts.scale import Scale
lazy from weaklabel.contracts.supervision import Supervision
lazy from weaklabel.contracts.trial import Result
lazy from weaklabel.distributions.forecast import Forecast
lazy from weaklabel.distributions.link import Link
lazy from weaklabel.distributions.noise import NOISES
lazy from weaklabel.distributions.transforms import Curve, Power
lazy from weaklabel.fitted.suggestion import suggest
lazy from weaklabel.losses.interval import interval_loss
lazy from weaklabel.losses.newton import Solution, fit_line, newton_fit
lazy from weaklabel.losses.objective import Objective
lazy from weaklabel.losses.terms import Evaluation, LabelTerm, Term
lazy from weaklabel.registry.hookspecs import hookimpl
lazy from weaklabel.registry.records import (
    API_VERSION,
    EncoderRecord,
    Keyword,
    ModelRecord,
    PluginError,
    RuleRecord,
    SupervisionRecord,
)
lazy from weaklabel.report import Report
lazy from weaklabel.search.driver import Search
lazy from weaklabel.tables import Column, Table, as_table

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
