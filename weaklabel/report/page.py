"""Gathers the report's figures, and renders them."""

from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from weaklabel.base import text as wording
from weaklabel.base.archive import replacing
from weaklabel.base.errors import InputError
from weaklabel.fitted.coefficients import coefficient_table, in_units, linear_members
from weaklabel.report import charts, checks, figures, verdict
from weaklabel.report.effects import Probe
lazy from weaklabel.api.predictor import Predictor

_MOST_TRIALS, _MOST_COEFFICIENTS = 10, 40


class Report:
    """A model's report. Get one from `Predictor.report`; a notebook shows the whole page.

    The tables behind the charts are attributes. They need the training rows, so they are empty
    for a model that was loaded from a file.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._training = predictor, predictor.training
        self._summary = predictor.summary
        facts = self._summary["labels"].values()
        self._quantiles = [pair for each in facts for pair in wording.known_quantiles(each)]

    def __repr__(self) -> str:
        return f"{verdict.learnt(self._summary)}\n{self._words()['quality']}"

    def _repr_html_(self) -> str:
        return _render("frame.html", page=self.html)

    @cached_property
    def calibration(self) -> dict[str, pd.DataFrame]:
        """`forecast` against `observed` shares on held-out labels.

        The key "values" is for labels that bound a row. Comparisons go by their label type's name.
        """
        if (training := self._training) is None:
            return {}
        found = {"values": checks.value_calibration(training)}
        found |= {
            name: checks.choice_calibration(training, name) for name in training.problem.labels
        }
        return {name: table for name, table in found.items() if table is not None}

    @cached_property
    def distribution(self) -> pd.DataFrame:
        """The `implied` share of rows at or below each `value`, and the labels' limits on it."""
        if self._training is None:
            return pd.DataFrame(columns=["value", "implied"])
        return checks.distribution(self._training, [value for _, value in self._quantiles])

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Each `feature`, with the mean `change` in a prediction when it is another row's."""
        return (
            self._probe.importance() if self._probe else pd.DataFrame(columns=["feature", "change"])
        )

    @cached_property
    def effects(self) -> dict[str, pd.DataFrame]:
        """For the features that matter most, the mean `prediction` at each `value`."""
        used = self.importance[self.importance["change"] > 0]
        return self._probe.effects(used["feature"].tolist()) if self._probe else {}

    @cached_property
    def html(self) -> str:
        """The whole page. It has no script, and loads nothing."""
        training, trials, spread = self._training, self._predictor.trials, self.distribution
        held, inflation = self._summary["heldout"], self._summary.get("inflation")
        baseline = checks.baseline_measures(training, inflation) if training and held else {}
        finished = [trial for trial in trials if trial["status"] == "finished"]
        return _render(
            "page.html",
            **self._words(),
            data=training and Path(training.table.name).name,
            findings=verdict.findings(self._summary, self.calibration),
            measures=verdict.measures(self._summary, baseline),
            trials=[t for at, t in enumerate(finished) if at < _MOST_TRIALS or t["weight"]],
            tried=len(trials),
            progress=figures.progress(trials),
            crossover=figures.crossover(self._summary),
            checks=[
                *(figures.calibration(name, table) for name, table in self.calibration.items()),
                *([figures.distribution(spread, self._quantiles)] if len(spread) else []),
            ],
            importance=figures.importance(self.importance),
            effects=figures.effects(self.effects),
            linear=self._linear(),
            columns=self._predictor.features.describe(),
        )

    def card(self) -> str:
        """A short summary, as a fragment of HTML."""
        return _render("card.html", **self._words())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page. An existing file is replaced only once the new one is whole."""
        if not (path := Path(path)).parent.is_dir() or path.is_dir():
            raise InputError(f"cannot write {path}: name a file in a folder that exists")
        with replacing(path) as draft:
            draft.write_text(self.html, "utf-8", "replace")

    @cached_property
    def _probe(self) -> Probe | None:
        if self._training is None or not self._predictor.features.inputs:
            return None
        return Probe(self._predictor, self._training)

    def _words(self) -> dict[str, Any]:
        summary, factors, own = self._summary, None, None
        if training := self._training:
            factors, own = checks.factors(training, self.distribution), checks.own_error(training)
        return {
            "summary": summary,
            "learnt": verdict.learnt(summary),
            "quality": verdict.quality(summary, factors),
            "tiles": verdict.tiles(summary, factors, own),
        }

    def _linear(self) -> dict[str, Any] | None:
        """The coefficients of the linear fit with the most weight; among many, the largest."""
        predictor = self._predictor
        if not (members := linear_members(predictor)):
            return None
        table = coefficient_table(predictor, members[0])
        sizes, width = np.full(len(table), np.inf), len(predictor.features.names)
        sizes[1 : 1 + width] = np.abs(
            table["coefficient"][1 : 1 + width] * predictor.features.spread
        )
        shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_COEFFICIENTS])
        return {
            "rows": list(table.iloc[shown].itertuples(name=None)),
            "count": len(table),
            "in_units": in_units(predictor),
            "power": getattr(members[0].link.transform, "power", None),
            "signed": getattr(members[0].link.transform, "signed", True),
            "alone": len(predictor.blend.members) == 1,
            "open": len(members) == len(predictor.blend.members),
            "errors": table["std_error"].notna().any(),
        }


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("weaklabel.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": wording.number,
        "percent": charts.percent,
        "label_facts": wording.label_facts,
    }
    environment.globals["frame"] = charts
    return environment


def _render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
