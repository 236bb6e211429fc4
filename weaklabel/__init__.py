"""Learn to predict a number when nobody recorded the number.

Names load when they are first used, so importing the package is instant.
"""

lazy from weaklabel.api.answers import impute, stats
lazy from weaklabel.api.autotune import autotune
lazy from weaklabel.api.estimator import WeakRegressor
lazy from weaklabel.api.inspection import inspect
lazy from weaklabel.api.pair_labels import PairLabels
lazy from weaklabel.api.predictor import Predictor, load
lazy from weaklabel.api.train import train
lazy from weaklabel.base.compiling import compiled
lazy from weaklabel.base.errors import InputError, SearchError, WeakLabelError
lazy from weaklabel.base.types import Bools, Floats, Ints, Matrix, State
lazy from weaklabel.contracts.description import Description, Finding, Measure, Sweep
lazy from weaklabel.contracts.encoder import Encoder
lazy from weaklabel.contracts.events import Search
lazy from weaklabel.contracts.model import Constant, Context, Model, Range, Shape, Space, Start
lazy from weaklabel.contracts.problem import Problem
lazy from weaklabel.contracts.rule import Candidates, Proposal, Rule, Selection
lazy from weaklabel.contracts.scale import Extent, Scale
lazy from weaklabel.contracts.supervision import Supervision
lazy from weaklabel.contracts.trial import Result
lazy from weaklabel.distributions.forecast import Forecast
lazy from weaklabel.distributions.link import Link
lazy from weaklabel.distributions.noise import NOISES
lazy from weaklabel.distributions.transforms import Curve, Power, Transform, polyline
lazy from weaklabel.fitted.suggestion import suggest
lazy from weaklabel.losses.ep import Messages, ep_site
lazy from weaklabel.losses.interval import interval_loss
lazy from weaklabel.losses.label_term import LabelTerm
lazy from weaklabel.losses.linalg import cholesky
lazy from weaklabel.losses.newton import DENSE_LIMIT, Solution, fit_line, newton_fit
lazy from weaklabel.losses.objective import Objective
lazy from weaklabel.losses.terms import Evaluation, Term
lazy from weaklabel.registry.hookspecs import hookimpl
lazy from weaklabel.registry.keywords import Keyword
lazy from weaklabel.registry.records import (
    API_VERSION,
    EncoderRecord,
    ModelRecord,
    PluginError,
    RuleRecord,
    SupervisionRecord,
)
lazy from weaklabel.report import Report
lazy from weaklabel.tables import Column, Table, as_table

__all__ = [
    "API_VERSION",
    "DENSE_LIMIT",
    "NOISES",
    "Bools",
    "Candidates",
    "Column",
    "Constant",
    "Context",
    "Curve",
    "Description",
    "Encoder",
    "EncoderRecord",
    "Evaluation",
    "Extent",
    "Finding",
    "Floats",
    "Forecast",
    "InputError",
    "Ints",
    "Keyword",
    "LabelTerm",
    "Link",
    "Matrix",
    "Measure",
    "Messages",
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
    "Space",
    "Start",
    "State",
    "Supervision",
    "SupervisionRecord",
    "Sweep",
    "Table",
    "Term",
    "Transform",
    "WeakLabelError",
    "WeakRegressor",
    "as_table",
    "autotune",
    "cholesky",
    "compiled",
    "ep_site",
    "fit_line",
    "hookimpl",
    "impute",
    "inspect",
    "interval_loss",
    "load",
    "newton_fit",
    "polyline",
    "stats",
    "suggest",
    "train",
]  # fmt: skip
