"""The contract for base models."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.stateful import Stateful
from weaklabel.base.types import Floats, Ints, Matrix
from weaklabel.losses.objective import Objective
lazy from weaklabel.losses.newton import newton_fit


@dataclass(frozen=True)
class Range:
    """The numbers that a search may try. Two `int` ends give whole numbers."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if self.log and self.low <= 0:
            raise InputError(f"a log range must start above 0; got {self.low}")


#: For each searched parameter, a `Range` or a tuple of choices.
type Space = Mapping[str, Range | tuple[Any, ...]]


@dataclass(frozen=True)
class Start:
    """A setting worth trying before any search.

    Attributes
    ----------
    order : the starts of all models run in rising order.
    noise : a noise family to train with, unless the user fixed one.
    rows : the fewest and the most rows for which it is worth trying.
    """

    order: float = 5.0
    params: Mapping[str, Any] = field(default_factory=dict)
    noise: str | None = None
    rows: tuple[float, float] = (0, math.inf)


@dataclass(frozen=True)
class Shape:
    """The size and kind of the features.

    `full` counts the columns of a sparse matrix that are hardly ever 0, as a table's numbers are.
    """

    rows: int
    columns: int
    sparse: bool = False
    steps: int = 1
    full: int = 0

    @classmethod
    def of(cls, X: Matrix, steps: int = 1) -> Shape:
        rows, columns = X.shape
        if isinstance(X, np.ndarray):
            return cls(rows, columns, False, steps)
        sample = X[:: rows // 500 + 1]
        full = np.count_nonzero((sample != 0).sum(axis=0) > 0.95 * sample.shape[0])
        return cls(rows, columns, True, steps, int(full))


@dataclass
class Context:
    """What a fit may use besides its data.

    Attributes
    ----------
    seed : the source of all randomness.
    deadline : the `time.time()` by which to stop, keeping the best fit so far.
    validation : held-out features and their objective, for early stopping. Only a trial's first
        fold has them.
    memo : what the first fold passes on to the trial's other fits, such as a number of rounds.
    threads, device : where to compute. The device is "cpu" or "cuda".
    steps : each row of features is a flattened window of this many time steps, oldest first.
    sources : for each column of features, a code for the input column that it came from.
    """

    seed: int = 0
    deadline: float = math.inf
    validation: tuple[Matrix, Objective] | None = None
    memo: dict[str, Any] = field(default_factory=dict)
    threads: int = 1
    device: str = "cpu"
    steps: int = 1
    sources: Ints | None = None
    cache: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def expired(self) -> bool:
        """Whether the deadline has passed."""
        return time.time() > self.deadline

    def cached[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """Compute something once for all trials on this fold. `key` must determine it fully."""
        if key not in self.cache:
            self.cache[key] = make()
        value: T = self.cache[key]
        return value


class Model(Stateful, ABC):
    """Gives each row a score by minimising an objective. It knows nothing of label types.

    Attributes
    ----------
    defaults : every parameter, with its default. An instance finds its own in `params`.
    space : the ranges that a search may try.
    starts : settings to try first.
    max_rows : a search trains it on a sample of this many rows at most.
    pilot : above 0 for a quick, smooth model that may be used to choose the transform. The
        highest is preferred. It runs in the driver, so it must never crash or hang.
    learns_sigma : whether `fit` may set `sigma`, a noise scale that needs no held-out rows. `train`
        then makes do with a single fit.
    concurrent : whether several threads may call `predict` at once. Many rows are then shared
        among the cores.
    """

    defaults: ClassVar[Mapping[str, Any]] = {}
    space: ClassVar[Space] = {}
    starts: ClassVar[Sequence[Start]] = (Start(),)
    max_rows: ClassVar[int | None] = None
    pilot: ClassVar[int] = 0
    learns_sigma: ClassVar[bool] = False
    concurrent: ClassVar[bool] = False
    sigma: float | None = None

    def __init__(self, **params: Any) -> None:
        self.params = {**self.defaults, **params}

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        """Whether a default search should include this model for such features."""
        return True

    @abstractmethod
    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        """Fit to features (rows, columns): finite, of about unit scale, dense or sparse."""

    @abstractmethod
    def predict(self, X: Matrix) -> Floats:
        """A score for each row."""

    def coefficients(self) -> tuple[Floats, Floats | None] | None:
        """For a linear model: the intercept followed by the slopes, and their covariance."""
        return None


class Constant(Model):
    """The same score for every row: the model for a table with no features."""

    learns_sigma = True
    pilot = 1

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:

        if not (objective.scaled or objective.levelled):  # there is nothing to learn
            self.level, self.sigma = 0.0, objective.sigma
            return
        fit = newton_fit(np.ones((objective.size, 1)), objective, 1e-9, learn_sigma=True)
        self.level, self.sigma = float(fit.coef[0]), fit.sigma

    def predict(self, X: Matrix) -> Floats:
        return np.full(X.shape[0], self.level)
