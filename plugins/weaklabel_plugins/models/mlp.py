"""A multilayer perceptron, trained by torch."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit
lazy import torch
lazy from torch.nn import functional

from weaklabel import Floats, Matrix, Range, Shape, Start
from weaklabel_plugins.models.columns import is_small_and_dense
from weaklabel_plugins.models.neural.torch_model import TorchModel, uniform
lazy from weaklabel_plugins.models.neural.torch_training import Network

#: By their names in `torch.nn.functional`.
_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "silu": lambda x: x * expit(x),
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": expit,
}


class MLP(TorchModel):
    """`depth` hidden layers of `width` units. Sparse features stay sparse."""

    defaults = {**TorchModel.defaults, "width": 64, "depth": 2, "activation": "silu"}
    space = {
        **TorchModel.space,
        "width": Range(16, 128, log=True),
        "depth": Range(1, 3),
        "activation": tuple(_ACTIVATIONS),
    }
    starts = (Start(20.0),)

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        # Every step updates a weight for each column and unit.
        return shape.columns <= 5000 and not is_small_and_dense(shape)

    def initial(self, X: Matrix, steps: int, rng: np.random.Generator) -> list[Floats]:
        width, columns = self.params["width"], X.shape[1]
        active = X.nnz / X.shape[0] if sparse.issparse(X) else columns
        weights = uniform(rng, active, (columns, width), (width,))
        for units in [width] * (self.params["depth"] - 1) + [1]:
            weights += uniform(rng, width, (width, units), (units,))
        return weights

    def network(self, device: torch.device) -> Network:

        tensors = [torch.tensor(w, device=device, requires_grad=True) for w in self.weights]
        activation = getattr(functional, self.params["activation"])

        def first_layer(X: Matrix) -> torch.Tensor:
            if not sparse.issparse(X):
                return torch.addmm(tensors[1], torch.from_numpy(X).to(device), tensors[0])
            columns, starts, values = (
                torch.from_numpy(part).to(device) for part in (X.indices, X.indptr[:-1], X.data)
            )
            return tensors[1] + functional.embedding_bag(
                columns, tensors[0], starts, mode="sum", per_sample_weights=values
            )

        def forward(X: Matrix) -> torch.Tensor:
            hidden = first_layer(X)
            for matrix, bias in zip(tensors[2::2], tensors[3::2], strict=True):
                hidden = torch.addmm(bias, activation(hidden), matrix)
            return hidden.view(-1)

        return tensors, forward

    def forward(self, X: Matrix) -> Floats:
        activation = _ACTIVATIONS[self.params["activation"]]
        hidden: Floats = X @ self.weights[0] + self.weights[1]
        for matrix, bias in zip(self.weights[2::2], self.weights[3::2], strict=True):
            hidden = activation(hidden) @ matrix + bias
        return hidden[:, 0]
