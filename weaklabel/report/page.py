"""Gathers the report's figures, and renders them."""

from contextlib import suppress
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from weaklabel.base.archive import replacing
from weaklabel.base.errors import InputError
from weaklabel.base.text import number
from weaklabel.contracts.description import Finding
from weaklabel.contracts.rule import Rule
from weaklabel.contracts.supervision import Supervision
from weaklabel.fitted.figures.coefficients import coefficient_table, in_units, linear_members
from weaklabel.fitted.model import Fitted
from weaklabel.report import charts, checks, figures, headline, ranking, verdict
from weaklabel.report.effects import Probe
from weaklabel.report.overview import Overview

_MOST_TRIALS, _MOST_COEFFICIENTS = 10, 40


class Report:
    """A model's report. Get one from `Predictor.report`; a notebook shows the whole page.

    The tables behind the charts are attributes. They need the training rows, so they are empty
    for a model that was loaded from a file.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._training = fitted, fitted.training
        self._summary = fitted.summary
        facts, find = self._summary["labels"], fitted.registry.implementation
        kinds = {name: find("supervision", name, Supervision) for name in facts}
        self._labels = {name: kind.present(facts[name]) for name, kind in kinds.items()}
        self._measures = {k: v for kind in kinds.values() for k, v in kind.measures.items()}
        self._quantiles = [pair for each in self._labels.values() for pair in each.quantiles]
        self._sweep = None
        with suppress(Exception):  # a plugin's fault must not cost the user a finished run
            self._sweep = find("rule", self._summary["rule"], Rule).sweep(self._summary)

    def __repr__(self) -> str:
        return f"{verdict.learnt(self._summary, self._labels)}\n{self._words()['quality']}"

    def _repr_html_(self) -> str:
        return _render("frame.html", page=self.html)

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """The target's figures, in the columns that `stats` gives."""
        return self._overview.figures if self._overview else pd.DataFrame()

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        """For the categories that matter most, each `value`'s `share` of the rows and figures."""
        return self._overview.groups if self._overview else {}

    @cached_property
    def findings(self) -> list[Finding]:
        """How far to trust the model: each reason's `tone` (good, care or note) and `text`."""
        return verdict.findings(self._summary, self._labels, self.calibration)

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
        training, trials, spread = self._training, self._fitted.trials, self.distribution
        held = self._summary["heldout"]
        baseline = checks.baseline_measures(training) if training and held else {}
        finished = [trial for trial in trials if trial["status"] == "finished"]
        return _render(
            "page.html",
            **self._words(),
            **self._headline(),
            data=training and Path(training.table.name).name,
            findings=self.findings,
            measures=verdict.measures(self._summary, baseline, self._measures),
            trials=[t for at, t in enumerate(finished) if at < _MOST_TRIALS or t["weight"]],
            tried=len(trials),
            progress=figures.progress(trials),
            labels=self._labels,
            sweep=self._sweep,
            sweep_chart=self._sweep and figures.sweep(self._sweep),
            checks=[
                *(figures.calibration(name, table) for name, table in self.calibration.items()),
                *([figures.distribution(spread, self._quantiles)] if len(spread) else []),
            ],
            importance=figures.importance(self.importance),
            effects=figures.effects(self.effects),
            linear=self._linear(),
            columns=self._fitted.features.describe(),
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
        if self._training is None or not self._fitted.features.inputs:
            return None
        return Probe(self._fitted, self._training)

    @cached_property
    def _overview(self) -> Overview | None:
        ranked = self.importance["feature"].tolist()
        return None if self._training is None else Overview(self._fitted, self._training, ranked)

    def _headline(self) -> dict[str, Any]:
        own, target = self._overview, headline.Target.of(self._summary)
        return {
            "target": target,
            "basis": own and headline.basis(own),
            "ranking": ranking.section(self._fitted),
            "spread": own and target.scaled and headline.spread(own, self.distribution, target),
            "groups": own and headline.groups(own, target),
            "drivers": headline.drivers(self.importance),
        }

    def _words(self) -> dict[str, Any]:
        summary, factors, own = self._summary, None, None
        if training := self._training:
            factors, own = checks.factors(training, self.distribution), checks.own_error(training)
        return {
            "summary": summary,
            "learnt": verdict.learnt(summary, self._labels),
            "quality": verdict.quality(summary, factors),
            "tiles": verdict.tiles(summary, factors, own),
        }

    def _linear(self) -> dict[str, Any] | None:
        """The coefficients of the linear fit with the most weight; among many, the largest."""
        fitted = self._fitted
        if not (members := linear_members(fitted)):
            return None
        table = coefficient_table(fitted, members[0])
        sizes, width = np.full(len(table), np.inf), len(fitted.features.names)
        sizes[1 : 1 + width] = np.abs(table["coefficient"][1 : 1 + width] * fitted.features.spread)
        shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_COEFFICIENTS])
        return {
            "rows": list(table.iloc[shown].itertuples(name=None)),
            "count": len(table),
            "in_units": in_units(fitted),
            "power": getattr(members[0].link.transform, "power", None),
            "signed": getattr(members[0].link.transform, "signed", True),
            "alone": len(fitted.blend.members) == 1,
            "open": len(members) == len(fitted.blend.members),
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
        "number": number,
        "percent": charts.percent,
    }
    environment.globals["frame"] = charts
    return environment


def _render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
