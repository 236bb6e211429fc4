"""The checks of a feature encoder."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from weaklabel.api.train import train
from weaklabel.contracts.encoder import Encoder
from weaklabel.testing.suite import Suite, dense, reloaded, require, require_close, require_rowwise


def check_encoder(
    name: str,
    values: Sequence[str],
    *,
    plugins: Iterable[Any] = (),
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> None:
    """Check a feature encoder against its contract.

    Parameters
    ----------
    name : its registered name.
    values : several different valid cells. The last is kept from `fit`, as an unseen one.
    plugins : as for `autotune`, if it is not installed.
    only, skip : names of checks to run alone, or to leave out.
    """
    EncoderSuite(name, plugins, values).run(only, skip)


class EncoderSuite(Suite):
    kind = "encoder"

    def __init__(self, name: str, plugins: Iterable[Any], values: Sequence[str]) -> None:
        super().__init__(name, plugins)
        self.values: list[str | None] = list(values)

    def fit(self) -> Encoder:
        encoder: Encoder = self.target()
        encoder.fit(self.values[:-1] * 10)  # often enough to pass any threshold for rare values
        return encoder

    @cached_property
    def fitted(self) -> Encoder:
        return self.fit()

    def check_blanks(self) -> None:
        features = np.asarray(dense(self.fitted.transform([None, *self.values])), float)
        require(features.ndim == 2 and len(features) == len(self.values) + 1, "it drops rows")
        require(np.isfinite(features).all(), "a blank or unseen value gives NaN or infinity")

    def check_seeding(self) -> None:
        found, expected = self.fit().transform(self.values), self.fitted.transform(self.values)
        require_close(found, expected, "two fits to the same values differ")

    def check_saving(self) -> None:
        found = reloaded(self.fitted).transform(self.values)
        require_close(found, self.fitted.transform(self.values), "it differs once saved and loaded")

    def check_one_row(self) -> None:
        require_rowwise(self.fitted.transform, self.values)

    def check_training(self) -> None:
        data, y = {"cells": self.values * 10}, np.tile(np.arange(len(self.values)), 10)
        keywords: dict[str, Any] = {self.record.keywords[0].name: "cells"}
        predicted = train(data, target=y, plugins=self.plugins, **keywords).predict(data)
        require(np.ptp(predicted) > 0.01, "a model cannot tell the values apart by its features")
