"""The boosting loop that both kinds of tree share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from weaklabel import NOISES, Constant, Context, Floats, LabelTerm, Matrix, Model, Objective, Shape
from weaklabel_plugins.models.smooth.linear import Linear
from weaklabel_plugins.models.smooth.splines import Splines
from weaklabel_plugins.models.stopping import Stopper

BASES: dict[str, type[Model]] = {"constant": Constant, "linear": Linear, "splines": Splines}
#: The largest step, in s.d.s of the target, for tails where the curvature vanishes.
MAX_STEP = 3.0
#: Ranges of rows, for starting settings.
SMALL, LARGE = (0, 20_000), (20_001, np.inf)
_MAX_ROUNDS, _CHECK_EVERY = 3000, 5
_PIECE_ROWS = 30_000


class Grower(Protocol):
    """Trees as they are added."""

    def grow(self, gradient: Floats, curvature: Floats) -> None:
        """Add a tree."""

    def scores(self) -> Floats:
        """The trees' sum on the training rows."""

    def held_scores(self) -> Floats:
        """The trees' sum on the held-out rows."""

    def trees(self, count: int) -> Any:
        """The first trees, for `Boosted.keep`."""


def _deriver(
    objective: Objective, start: Floats, out: Floats, threads: int
) -> Callable[[Floats], None]:
    """A function of the trees' sum, which writes the gradient and the curvature into `out`.

    Where each label is about one row, threads share the rows, as they share the growing of a tree.
    """
    unit = (objective.sigma * NOISES[objective.link.noise].sd) ** 2
    count = min(objective.size // _PIECE_ROWS, 8 * threads)
    apart = all(isinstance(t, LabelTerm) and t.design is None for t in objective.terms)
    pieces = [(slice(None), objective)]
    if apart and threads > 1 and count > 1:
        runs = np.array_split(np.arange(objective.size), count)
        pieces = [(slice(run[0], run[-1] + 1), objective.take(run)) for run in runs]

    def fill(scores: Floats, piece: tuple[slice, Objective]) -> None:
        rows, own = piece
        at = own.evaluate(start[rows] + scores[rows])
        np.multiply(at.gradient, unit, out=out[0, rows])
        np.multiply(at.step_curvature(), unit, out=out[1, rows])

    def derive(scores: Floats) -> None:
        if len(pieces) == 1:
            fill(scores, pieces[0])
            return
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(partial(fill, scores), pieces))

    return derive


class Boosted(Model):
    """Trees that start from a `base` model's scores, which they may also split on.

    Penalties count rows with an exact label, whatever the labels and their noise. Left unset,
    `rounds` is found by early stopping.
    """

    @abstractmethod
    def grower(self, features: Matrix, held: Matrix | None, context: Context) -> Grower:
        """Prepare to grow trees on these features."""

    @abstractmethod
    def tree_scores(self, features: Matrix) -> Floats:
        """The fitted trees' sum."""

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        self._fit_base(X, objective, context)
        start, features = self._inputs(X)
        rounds = self.params["rounds"] or context.memo.get("rounds")
        stopper, held = None, None
        if rounds is None and context.validation:
            held_start, held = self._inputs(context.validation[0])
            stopper = Stopper(context.validation[1], 0.04, 1e-4)
        grower = self.grower(features, held, context)
        gradient, curvature = derivatives = np.empty((2, len(start)), np.float32)
        derive = _deriver(objective, start, derivatives, context.threads)
        for done in range(1, (rounds or (_MAX_ROUNDS if stopper else 200)) + 1):
            derive(grower.scores())
            grower.grow(gradient, curvature)
            if stopper and not done % _CHECK_EVERY:
                stopper.improves(held_start + grower.held_scores(), done)
                if done - stopper.best > max(20, 3 / self.params["eta"], 0.1 * done):
                    break
            if context.expired:
                break
        done = (stopper and stopper.best) or done
        context.memo.setdefault("rounds", done)
        self.keep(grower.trees(done))

    def keep(self, trees: Any) -> None:
        """Hold the fitted trees in a form that can be saved."""
        self.trees = trees

    def predict(self, X: Matrix) -> Floats:
        start, features = self._inputs(X)
        return start + self.tree_scores(features)

    def _fit_base(self, X: Matrix, objective: Objective, context: Context) -> None:
        name = self.params["base"]
        if not BASES[name].applies(Shape.of(X)):
            name = "linear"
        rows, thinned = objective.thin(50_000, np.random.default_rng(0))
        model = BASES[name]()
        model.fit(X if len(rows) == X.shape[0] else X[rows], thinned, context)
        self.base = name, model.state()

    def _inputs(self, X: Matrix) -> tuple[Floats, Matrix]:
        """The base model's scores, and the trees' features."""
        name, state = self.base
        start = BASES[name].restore(state).predict(X)
        if name == "constant":
            return start, X
        column = start[:, None].astype(X.dtype)
        stacked = (
            sparse.hstack([X, column], "csr") if sparse.issparse(X) else np.hstack([X, column])
        )
        return start, stacked
