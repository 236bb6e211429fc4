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

from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats
from weaklabel.fitted.file import read_model
from weaklabel.fitted.model import Fitted
from weaklabel.registry.manager import Registry
from weaklabel.tables import Table, as_table
lazy from weaklabel.fitted.coefficients import coefficient_table, linear_members
lazy from weaklabel.fitted.evaluation import score_table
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
        levels_ = np.atleast_1d(np.asarray(levels, float))
        if not ((levels_ > 0) & (levels_ < 1)).all():
            raise InputError(f"quantile levels must lie between 0 and 1; got {levels}")
        return self.forecast(data).quantiles(levels_)

    def predict_frame(self, data: Any, coverage: float = 0.9) -> pd.DataFrame:
        """The id (if any), `prediction`, `median`, and the `lower` and `upper` ends of a band."""
        if not 0 < coverage < 1:
            raise InputError(f"the coverage must lie between 0 and 1, such as 0.9; got {coverage}")
        table = as_table(data)
        if self.id and table.find(self.id):
            table.identify(self.id, unique=False)
        return with_ids(table, self.forecast(table).summary(coverage))

    def evaluate(self, data: Any, **labels: Any) -> dict[str, Any]:
        """Score the model on new labels, weak or exact, given with the keywords of `autotune`."""

        return score_table(self, data, labels)[0]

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
        rows = self.training.given
        return with_ids(
            self.training.table.take(rows), self.training.posterior.take(rows).summary()
        )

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


def with_ids(table: Table, columns: dict[str, Floats]) -> pd.DataFrame:
    """These columns, after the table's ids if it has any."""
    frame = pd.DataFrame(columns)
    if table.ids is not None:
        name = table.id_name or "id"
        frame.insert(0, f"{name}_id" if name in columns else name, table.ids)
    return frame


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
