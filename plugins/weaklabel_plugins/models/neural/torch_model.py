"""What the torch models share. Only training imports torch: predictions are made in NumPy."""

import numbers
from abc import abstractmethod
from typing import ClassVar

import numpy as np
from scipy import sparse
lazy import torch

from weaklabel import Context, Floats, InputError, Matrix, Model, Objective, Range, Space
lazy from weaklabel_plugins.models.neural.torch_training import Network, train

_LARGEST_INPUT = 10.0  # in s.d.s, so that one wild value cannot swamp a batch
_BLOCK = 4096


class TorchModel(Model):
    """A network trained by Adam on mini-batches of labels.

    `rate` is the learning rate, `decay` the decoupled weight decay, and `batch` the labels (rows or
    pairs) in a step. Left unset, `epochs` is found by early stopping. With `average`, the model is
    a running mean of the weights and not the last step's.
    """

    defaults = {"rate": 0.01, "decay": 0.1, "batch": 256, "epochs": None, "average": True}
    space: ClassVar[Space] = {
        "rate": Range(1e-3, 0.03, log=True),
        "decay": Range(0.01, 3.0, log=True),
        "batch": Range(64, 1024, log=True),
    }
    concurrent = True
    weights: list[Floats]

    @abstractmethod
    def initial(self, X: Matrix, steps: int, rng: np.random.Generator) -> list[Floats]:
        """Weights to start from."""

    @abstractmethod
    def network(self, device: torch.device) -> Network:
        """The network in torch, with a tensor for each of `weights`."""

    @abstractmethod
    def forward(self, X: Matrix) -> Floats:
        """The same network in NumPy."""

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:

        for name in ("width", "depth", "batch", "epochs"):
            value = self.params.get(name)
            if value is not None and (value < 1 or not isinstance(value, numbers.Integral)):
                raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}")
        rng = np.random.default_rng(context.seed)
        self.weights = self.initial(X, context.steps, rng)
        self.weights = train(
            self.network, self._trying, self.params, _tamed(X), objective, context, rng
        )

    def _trying(self, weights: list[Floats], X: Matrix) -> Floats:
        self.weights = weights
        return self.predict(X)

    def predict(self, X: Matrix) -> Floats:
        blocks = [self.forward(_tamed(X[i : i + _BLOCK])) for i in range(0, X.shape[0], _BLOCK)]
        return np.concatenate([np.empty(0), *blocks])


def uniform(rng: np.random.Generator, inputs: float, *shapes: tuple[int, ...]) -> list[Floats]:
    """Arrays drawn as torch draws a layer with this many inputs, but from our own generator."""
    limit = 1 / np.sqrt(max(inputs, 1))
    return [rng.uniform(-limit, limit, shape).astype(np.float32) for shape in shapes]


def _tamed(X: Matrix) -> Matrix:
    if sparse.issparse(X):
        return X.astype(np.float32)
    return X.clip(-_LARGEST_INPUT, _LARGEST_INPUT).astype(np.float32, copy=False)
