"""An LSTM over each row's window, trained by torch."""

import numpy as np
from scipy.special import expit
lazy import torch

from weaklabel import Floats, Matrix, Range, Shape, Start
from weaklabel_plugins.models.neural.torch_model import TorchModel, uniform
from weaklabel_plugins.models.smooth.kernels import dense
lazy from weaklabel_plugins.models.neural.torch_training import Network


class LSTM(TorchModel):
    """One layer of `width` units, oldest step first. The score is linear in its last output."""

    defaults = {**TorchModel.defaults, "width": 24}
    space = {**TorchModel.space, "width": Range(4, 64, log=True)}
    starts = (Start(3.5),)

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        return shape.steps > 1 and not shape.sparse

    def initial(self, X: Matrix, steps: int, rng: np.random.Generator) -> list[Floats]:
        width, gates = self.params["width"], 4 * self.params["width"]
        cell = (gates, X.shape[1] // steps), (gates, width), (gates,), (gates,)
        weights = uniform(rng, width, *cell, (width,), (1,))
        weights[2][width : 2 * width] += 1  # an open forget gate lets early steps reach the end
        return weights

    def network(self, device: torch.device) -> Network:

        channels = self.weights[0].shape[1]
        cell = torch.nn.LSTM(channels, self.params["width"], batch_first=True)
        first = map(torch.from_numpy, self.weights)
        cell.load_state_dict(dict(zip(cell.state_dict(), first, strict=False)))
        cell.to(device)
        head, bias = (torch.tensor(w, device=device, requires_grad=True) for w in self.weights[4:])

        def forward(X: Matrix) -> torch.Tensor:
            windows = torch.from_numpy(dense(X).reshape(X.shape[0], -1, channels)).to(device)
            return torch.addmv(bias, cell(windows)[1][0][0], head)

        return [*cell.parameters(), head, bias], forward

    def forward(self, X: Matrix) -> Floats:
        inward, recurrent, bias, recurrent_bias, head, level = self.weights
        channels = inward.shape[1]
        output = memory = np.zeros((X.shape[0], len(head)), np.float32)
        for start in range(0, X.shape[1], channels):
            gates = X[:, start : start + channels] @ inward.T + output @ recurrent.T
            admit, keep, news, emit = np.split(gates + (bias + recurrent_bias), 4, axis=1)
            memory = expit(keep) * memory + expit(admit) * np.tanh(news)
            output = expit(emit) * np.tanh(memory)
        return np.asarray(output @ head + level)
