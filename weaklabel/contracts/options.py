"""The search options, checked once for Python and the command line alike."""

import math
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from weaklabel.base.errors import InputError
from weaklabel.base.text import names
from weaklabel.distributions.noise import NOISES

DEFAULT_BUDGET = 60.0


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
    storage: Any = field(default=None, repr=False)  # its URL may hold a password
    callbacks: Sequence[Any] = ()
    scheduler: Any = None
    in_flight: int | None = None
    out: str | os.PathLike[str] | None = None
    resume: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        self._check_values()
        self._check_places()

    def _check_values(self) -> None:
        for name, least in (("trials", 1), ("jobs", 1), ("in_flight", 1), ("seed", 0)):
            value = getattr(self, name)
            if value is None:
                continue
            if not isinstance(value, numbers.Integral) or not least <= int(value) < 2**31:
                raise InputError(
                    f"{name} must be a whole number, {least} or more and below 2**31; got {value!r}"
                )
            object.__setattr__(self, name, int(value))
        if self.noise not in (None, *NOISES):
            raise InputError(f'unknown noise "{self.noise}". Use {", ".join(NOISES)}')
        if not isinstance(self.params, Mapping):
            raise InputError(f"params must map names to values; got {self.params!r}")
        if not isinstance(self.callbacks, Sequence) or not all(map(callable, self.callbacks)):
            raise InputError(f"callbacks must be a list of functions; got {self.callbacks!r}")
        _ = self.seconds, names(self.models)

    def _check_places(self) -> None:
        if self.device not in ("cpu", "cuda"):
            raise InputError(f'unknown device "{self.device}". Use cpu or cuda')
        if not isinstance(self.out, str | os.PathLike | None) or self.out == "":
            raise InputError(f"out must be the path of a folder; got {self.out!r}")
        if self.resume and self.overwrite:
            raise InputError("give --resume or --overwrite, not both")
        if self.resume and self.out is None:
            raise InputError("resume needs out, the run folder that holds the earlier trials")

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
