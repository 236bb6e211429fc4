"""How label types and rules put their own results into words and charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple


class Finding(NamedTuple):
    """One reason to trust the model (`good`) or to take `care`, or a neutral `note`."""

    tone: Literal["good", "care", "note"]
    text: str


class Measure(NamedTuple):
    """What one of a label type's scores means, and whether it is a share."""

    meaning: str
    share: bool = False


@dataclass(frozen=True)
class Description:
    """A label type's facts, as `inspect` and the report show them.

    Attributes
    ----------
    rows : headings, each with its value.
    counts : how many labels there are of each kind, by its noun in the singular.
    findings : what the facts mean for the fit.
    quantiles : each (level, value) of the target that the labels state.
    connected : for labels that compare rows, whether a chain of them links any two.
    exact : whether every label is an exact value.
    """

    rows: Sequence[tuple[str, Any]] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    quantiles: Sequence[tuple[float, float]] = ()
    connected: bool | None = None
    exact: bool = False


@dataclass(frozen=True)
class Sweep:
    """The curves by which a rule chose a parameter's value, for a table and a chart.

    Attributes
    ----------
    heading, title, caption : the section's heading, and the chart's own words.
    parameter, values, chosen : the parameter's name, its values on a log scale, and the choice.
    curves : one or two measures, by name, with a number for each value.
    """

    heading: str
    title: str
    caption: str
    parameter: str
    values: Sequence[float]
    chosen: float
    curves: Mapping[str, Sequence[float]]
