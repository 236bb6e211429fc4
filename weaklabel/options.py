"""The search options, checked once for Python and the command line alike."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from weaklabel.errors import InputError

DEFAULT_BUDGET = 60.0
NOISE_NAMES = ("normal", "logistic", "extreme")


@dataclass(frozen=True)
class SearchOptions:
    """How to search. `autotune` documents each field."""

    budget: float | str | None = None
    trials: int | None = None
    seed: int = 0
    models: str | Sequence[str] | None = None
    rule: str = "ensemble"
    params: Mapping[str, Any] = field(default_factory=dict)
    noise: str | None = None
    jobs: int | None = None
    device: str = "cpu"
    progress: bool = False
    sampler: Any = None
    pruner: Any = None
    storage: Any = None
    callbacks: Sequence[Any] = ()

    def __post_init__(self) -> None:
        for name, least in (("trials", 1), ("jobs", 1), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, numbers.Integral) or value < least):
                raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}")
        if self.noise not in (None, *NOISE_NAMES):
            raise InputError(f'unknown noise "{self.noise}". Use {", ".join(NOISE_NAMES)}')
        if self.device not in ("cpu", "cuda"):
            raise InputError(f'unknown device "{self.device}". Use cpu or cuda')
        _ = self.seconds

    @property
    def seconds(self) -> float:
        """The budget; infinite when only a number of trials is given."""
        if self.budget is None:
            return DEFAULT_BUDGET if self.trials is None else math.inf
        match = re.fullmatch(
            r"(\d*\.?\d+(?:e-?\d+)?) *(s|m|min|h|)", str(self.budget).strip().lower()
        )
        if not match or float(match[1]) <= 0:
            raise InputError(
                f'the budget must be a time such as 60, 90s or 5m; got "{self.budget}"'
            )
        return float(match[1]) * {"m": 60, "min": 60, "h": 3600}.get(match[2], 1)


def names(value: str | Sequence[str] | None) -> list[str]:
    """A list of names, from a list or from text with commas."""
    items = value.split(",") if isinstance(value, str) else value or ()
    return list(dict.fromkeys(filter(None, (str(item).strip() for item in items))))
