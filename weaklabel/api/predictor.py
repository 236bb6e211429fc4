"""The fitted model that users hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import optuna

from weaklabel.answers.arguments import level_name, read_coverage, read_levels, read_limits
from weaklabel.answers.decisions import chance_above, forecast_given
from weaklabel.answers.frames import unused, with_ids
from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats
from weaklabel.features.choosing import column_names
from weaklabel.fitted.file import read_model
from weaklabel.fitted.model import Fitted
from weaklabel.registry.manager import Registry
from weaklabel.tables import Table, as_table
lazy from weaklabel.answers.shapley import contributions
lazy from weaklabel.fitted.figures.coefficients import coefficient_table, linear_members
lazy from weaklabel.fitted.figures.evaluation import score_table
lazy from weaklabel.fitted.file import save
lazy from weaklabel.fitted.suggestion import suggest
lazy from weaklabel.report import Report


@dataclass(eq=False, repr=False)
class Predictor(Fitted):
    """Predicts a whole distribution for each row, in the target's units.

    Attributes
    ----------
    study : the Optuna study; None on a loaded model. `Fitted` has the others.
    """

    study: optuna.Study | None = None

    def __repr__(self) -> str:
        rmse = self.summary["estimated_rmse"]
        return f"<weaklabel.Predictor: {self.summary['model']}, estimated RMSE {rmse:.4g}>"

    def _repr_html_(self) -> str:
        return self.report().card()

    def predict(self, data: Any) -> Floats:
        """Each row's expected value: an array (rows,)."""
        return self.forecast(data).prediction()

    def predict_quantiles(self, data: Any, levels: Sequence[float]) -> Floats:
        """Quantiles of each row's value: an array (rows, levels)."""
        return self.forecast(data).quantiles(read_levels(levels))

    def predict_frame(
        self,
        data: Any,
        coverage: float = 0.9,
        *,
        levels: str | Sequence[float] | None = None,
        above: Any = None,
        keep: str | Sequence[str] | None = None,
        encoding: str | None = None,
        **labels: Any,
    ) -> pd.DataFrame:
        """The id (if any), `prediction`, `median`, and the `lower` and `upper` ends of a band.

        Parameters
        ----------
        levels : quantiles to add, as columns such as `q0.95`.
        above : a number, or a column of them. `p_above` is the chance of a value above it.
        keep : columns to copy, after the id.
        labels : label keywords, as for `autotune`. Each forecast is then conditional on them.

        Returns
        -------
        A row for each row. `attrs["notes"]` says what was unfamiliar or assumed.
        """
        coverage, wanted = read_coverage(coverage), read_levels(levels)
        table = self._read(data, encoding)
        forecast, notes = forecast_given(self, table, labels)
        columns = forecast.summary(coverage)
        columns |= dict(zip(map(level_name, wanted), forecast.quantiles(wanted).T, strict=True))
        if above is not None:
            columns["p_above"] = chance_above(forecast, read_limits(table, above))
        return with_ids(table, columns, column_names(table, keep), notes)

    def explain(self, data: Any, *, encoding: str | None = None) -> pd.DataFrame:
        """What each input column adds to each prediction: its Shapley value, in the target's units.

        The columns are the id (if any), `baseline`, the model's input columns, and `prediction`,
        which is their sum.
        """
        table = self._read(data, encoding)
        baseline, shares, prediction = contributions(self, table)
        own = {"baseline": np.full(len(table), baseline), "prediction": prediction}
        named = (unused(name, own, "input") for name in self.features.inputs)
        columns = {"baseline": own["baseline"], **dict(zip(named, shares.T, strict=True)), **own}
        return with_ids(table, columns, notes=table.notes)

    def evaluate(self, data: Any, *, encoding: str | None = None, **labels: Any) -> dict[str, Any]:
        """Score the model on new labels, weak or exact, given with the keywords of `autotune`."""
        return score_table(self, as_table(data, encoding=encoding), labels)[0]

    def suggest(self, n: int = 100) -> pd.DataFrame:
        """The `n` comparisons most worth asking for next: `left`, `right` and a blank `result`."""
        return suggest(self, n)

    def report(self, path: str | PathLike[str] | None = None) -> Report:
        """What was learnt and how far to trust it. Given a `path`, the page is saved there too."""
        report = Report(self)
        if path is not None:
            report.save(path)
        return report

    @property
    def leaderboard(self) -> pd.DataFrame:
        """The trials, best first, with each one's held-out loss and its weight in the model."""
        return pd.DataFrame(self.trials)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each training row's value given its features and its own labels, with a 90% band."""
        if self.training is None:
            raise InputError("a loaded model holds no training rows. See estimates.csv in its run")
        training, rows = self.training, self.training.given
        ranks = {name: values[rows] for name, values in training.joint.ranks.items()}
        table = training.table if training.origin is None else training.table.take(rows)
        return with_ids(table, training.posterior.take(rows).summary() | ranks)

    @property
    def judges(self) -> pd.DataFrame | None:
        """Each `judge`, with a `count` of judgements and a `reliability`; None without judges."""
        if self.training is None:
            raise InputError("a loaded model holds no judgements. See judges.csv in its run")
        return self.training.tables.get("judges")

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """Coefficients and standard errors, or None unless the model is linear.

        In a blend of linear fits, they are those of the fit with the most weight.
        """
        linear = linear_members(self)
        whole = len(linear) == len(self.blend.members)
        return coefficient_table(self, linear[0]) if whole else None

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file. An existing file is replaced only once the new one is whole."""
        save(self, Path(path))

    def _read(self, data: Any, encoding: str | None) -> Table:
        table = as_table(data, encoding=encoding)
        if self.id and table.find(self.id):
            table.identify(self.id, unique=False)
        return table


def load(path: str | PathLike[str], plugins: Iterable[Any] = ()) -> Predictor:
    """Open a model file, or the model in a run folder.

    Parameters
    ----------
    plugins : plugins that the model needs and that are not installed.

    Raises
    ------
    InputError
        If the file is damaged, is from a newer release, or needs a missing plugin.
    """
    return Predictor(**vars(read_model(Path(path), Registry(plugins))))
