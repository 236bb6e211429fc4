"""Adam's moment estimates, for the optimisers that are written in NumPy."""

import numpy as np

from weaklabel import Floats


class Adam:
    """Turns gradients into steps of about unit size.

    `first` and `second` are the weights of a new gradient in the running mean and mean square.
    """

    def __init__(self, like: Floats, first: float, second: float) -> None:
        self.mean, self.square = np.zeros_like(like), np.zeros_like(like)
        self.first, self.second, self.steps = first, second, 0

    def step(self, gradient: Floats, floor: float) -> Floats:
        """The next step along the gradient. Gradients far below `floor` give short ones."""
        self.steps += 1
        self.mean += self.first * (gradient - self.mean)
        self.square += self.second * (gradient * gradient - self.square)
        seen, root = (
            1 - (1 - self.first) ** self.steps,
            (1 - (1 - self.second) ** self.steps) ** 0.5,
        )
        return np.asarray(self.mean * (root / seen) / (np.sqrt(self.square) + floor * root))
