"""The training loop of the torch models. The loss and its gradient come from the objective."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from weaklabel import Context, Floats, InputError, Matrix, Objective
from weaklabel_plugins.models.stopping import Stopper

#: The tensors to train, and a function from a batch of features to its scores.
type Network = tuple[list[torch.Tensor], Callable[[Matrix], torch.Tensor]]

#: Early stopping may go on for the longer of these.
_MAX_STEPS, _MAX_EPOCHS = 4000, 60
#: The checks without progress that end it, and the steps to take if no label can be held out.
_PATIENCE, _BLIND_STEPS = 8, 100
#: With fewer multiplications than this in a step, threads only wait for one another.
_THREADED_WORK = 50_000_000


def train(
    network: Callable[[torch.device], Network],
    predict: Callable[[list[Floats], Matrix], Floats],
    params: Mapping[str, Any],
    X: Matrix,
    objective: Objective,
    context: Context,
    rng: np.random.Generator,
) -> list[Floats]:
    """Train a network, and return its weights. `predict` scores rows with any weights."""
    device = _device(context.device)
    epochs, validation = params["epochs"] or context.memo.get("epochs"), context.validation
    if not (epochs or validation):
        X, objective, validation = _hold_out(X, objective, rng)
    per_epoch = max(math.ceil(objective.count / params["batch"]), 1)
    stopper = None
    if epochs:
        steps = max(round(epochs * per_epoch), 1)
    elif validation:
        steps = max(_MAX_STEPS, _MAX_EPOCHS * per_epoch)
        stopper = Stopper(validation[1], 0.1, 3e-4)
    else:
        steps = _BLIND_STEPS
    passes = (objective.batches(params["batch"], rng) for _ in itertools.count())
    batches = itertools.islice(itertools.chain.from_iterable(passes), steps)
    to_mean = per_epoch / max(objective.weight, 1e-9)
    with _torch_settings():
        tensors, forward = network(device)
        work = params["batch"] * context.steps * sum(tensor.numel() for tensor in tensors)
        torch.set_num_threads(context.threads if work > _THREADED_WORK else 1)
        adam = _Adam(tensors, params["rate"], params["decay"], params["average"])
        every, best = int(np.clip(per_epoch, 10, 200)), None
        for rows, part in batches:
            scores = forward(X[rows])
            gradient = part.evaluate(scores.numpy(force=True).astype(float)).gradient * to_mean
            upstream = torch.from_numpy(gradient.astype(np.float32)).to(device)
            # As a scalar, since a vector's backward pass first imports torch's symbolic shapes.
            adam.step(torch.autograd.grad(scores @ upstream, tensors))
            if stopper and validation and not adam.steps % every:
                if stopper.improves(predict(weights := adam.weights(), validation[0]), adam.steps):
                    best = adam.steps, weights
                if adam.steps - stopper.best >= max(_PATIENCE * every, 0.3 * adam.steps):
                    break
            if context.expired:
                break
    done, weights = best or (adam.steps, adam.weights())
    context.memo.setdefault("epochs", done / per_epoch)
    return weights


def _hold_out(
    X: Matrix, objective: Objective, rng: np.random.Generator
) -> tuple[Matrix, Objective, tuple[Matrix, Objective] | None]:
    """Keep a fifth of the rows to stop on, for a fit that was given none."""
    held, rest = np.split(rng.permutation(objective.size), [min(objective.size // 5, 5000)])
    validation, training = objective.take(held), objective.take(rest)
    if min(validation.count, training.count) < 5:
        return X, objective, None
    return X[rest], training, (X[held], validation)


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"--device cuda needs a CUDA device, and torch {torch.__version__} finds none. "
            "Use --device cpu, or install a build of torch for your GPU"
        )
    return torch.device(name)


@contextmanager
def _torch_settings() -> Iterator[None]:
    """Set torch up for training, and give the caller's own settings back afterwards."""
    before = torch.get_num_threads()
    try:
        with torch.enable_grad(), torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before)


class _Adam:
    """torch's fused AdamW, with a running mean of the weights.

    It calls the functional form, since the optimiser class imports the compiler, which takes longer
    than a small fit.
    """

    def __init__(self, tensors: list[torch.Tensor], rate: float, decay: float, average: bool):
        self.tensors, self.rate, self.decay, self.average = tensors, rate, decay, average
        self.moments = [[torch.zeros_like(tensor) for tensor in tensors] for _ in range(2)]
        self.counts = [torch.zeros((), device=tensor.device) for tensor in tensors]
        self.means = [tensor.detach().clone() for tensor in tensors] if average else tensors
        self.steps = 0

    def step(self, gradients: tuple[torch.Tensor, ...]) -> None:
        self.steps += 1
        with torch.no_grad():
            adamw(
                self.tensors,
                [gradient.contiguous() for gradient in gradients],
                self.moments[0],
                self.moments[1],
                [],
                self.counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.rate,
                weight_decay=self.decay,
                eps=1e-8,
                maximize=False,
            )
            if self.average:  # over about the last tenth of the steps
                for mean, tensor in zip(self.means, self.tensors, strict=True):
                    mean.lerp_(tensor, 10 / (self.steps + 9))

    def weights(self) -> list[Floats]:
        return [tensor.numpy(force=True).copy() for tensor in self.means]
