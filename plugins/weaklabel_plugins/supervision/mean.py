"""The target's known mean, which pins an open top bracket as quantiles pin the middle."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from weaklabel import (
    Curve,
    Description,
    Extent,
    Floats,
    Forecast,
    InputError,
    Link,
    Scale,
    Supervision,
    Table,
)
from weaklabel_plugins.supervision.intervals.steps import read_number

_ROWS = 20_000


class Mean(Supervision):
    """Stretches the transform above the labels until the rows' values have this mean."""

    def __init__(self, table: Table, mean: Any) -> None:
        self.mean = read_number(mean, "--mean")

    def term(self, link: Link) -> None:
        return None

    def extent(self) -> Extent:
        return Extent(mean=self.mean)

    def describe(self) -> dict[str, Any]:
        return {"mean": self.mean}

    @classmethod
    def present(cls, facts: Mapping[str, Any]) -> Description:
        return Description([("Mean", facts["mean"])], {"known mean": 1})

    @staticmethod
    def example(y: Floats, rng: np.random.Generator) -> dict[str, Any]:
        edges = np.r_[-np.inf, np.quantile(y, [0.2, 0.4, 0.6, 0.8]), np.inf]
        box = np.searchsorted(edges, y)
        return {"lower": edges[box - 1], "upper": edges[box], "mean": y.mean()}

    def calibrate(self, forecast: Forecast, scale: Scale) -> Curve | None:
        edge, step = scale.reach[1], len(forecast) // _ROWS + 1
        if not np.isfinite(edge):
            raise InputError(
                "a mean alone gives no scale. Add intervals, exact values or quantiles"
            )
        rows = np.argsort(forecast.location)[step // 2 :: step]
        own, weights = forecast.take(rows), None if scale.weights is None else scale.weights[rows]
        transform = forecast.link.transform
        latent = np.union1d(Curve.like(transform).latent, transform.forward(np.array([edge])))
        values = transform.inverse(latent)

        def stretched(factor: float) -> Curve:
            return Curve.through(latent, values + (factor - 1) * np.maximum(values - edge, 0))

        def mean(factor: float) -> float:
            link = replace(own.link, transform=stretched(factor))
            return float(np.average(replace(own, link=link).mean(), weights=weights))

        # The mean is linear in the stretch, unless bounds hem the rows in.
        now = mean(1.0)
        if (gain := mean(2.0) - now) < 1e-3 * np.ptp(scale.values):
            return None
        if (factor := 1 + (self.mean - now) / gain) <= 0:
            raise InputError(
                f"--mean {self.mean:g} is too low for the other labels, which put the mean above "
                f"{now - gain:.6g}. Check that it is the mean of these rows, in the same unit"
            )
        return stretched(factor)
