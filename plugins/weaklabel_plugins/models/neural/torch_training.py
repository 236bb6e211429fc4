"""The training loop of the torch models. The loss and its gradient come from the objective."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch.optim.adamw import adamw

from weaklabel import Context, Floats, InputError, Matrix, Objective
from weaklabel_plugins.models.neural.torch_model import TorchModel

#: Early stopping may go on for the longer of these.
_MAX_STEPS, _MAX_EPOCHS = 4000, 60
#: The checks without progress that end it, and the steps to take if no label can be held out.
_PATIENCE, _BLIND_STEPS = 8, 100
#: With fewer multiplications than this in a step, threads only wait for one another.
_THREADED_WORK = 50_000_000


def train(
    model: TorchModel, X: Matrix, objective: Objective, context: Context, rng: np.random.Generator
) -> None:
    """Train from `model.weights`, and leave the result there."""
    params, device = model.params, _device(context.device)
    epochs, validation = params["epochs"] or context.memo.get("epochs"), context.validation
    if not (epochs or validation):
        X, objective, validation = _hold_out(X, objective, rng)
    per_epoch = max(math.ceil(objective.count / params["batch"]), 1)
    stopper = None
    if epochs:
        steps = max(round(epochs * per_epoch), 1)
    elif validation:
        steps = max(_MAX_STEPS, _MAX_EPOCHS * per_epoch)
        stopper = _Stopper(model, *validation, every=int(np.clip(per_epoch, 10, 200)))
    else:
        steps = _BLIND_STEPS
    passes = (objective.batches(params["batch"], rng) for _ in itertools.count())
    batches = itertools.islice(itertools.chain.from_iterable(passes), steps)
    to_mean = per_epoch / max(objective.weight, 1e-9)
    work = params["batch"] * context.steps * sum(weights.size for weights in model.weights)
    with _torch_settings(context.threads if work > _THREADED_WORK else 1):
        tensors, forward = model.network(device)
        adam = _Adam(tensors, params["rate"], params["decay"], params["average"])
        for rows, part in batches:
            scores = forward(X[rows])
            gradient = part.evaluate(scores.numpy(force=True).astype(float)).gradient * to_mean
            upstream = torch.from_numpy(gradient.astype(np.float32)).to(device)
            # As a scalar, since a vector's backward pass first imports torch's symbolic shapes.
            adam.step(torch.autograd.grad(scores @ upstream, tensors))
            if (stopper and stopper.should_stop(adam)) or context.expired:
                break
    best = stopper.best if stopper else None
    done, model.weights = best or (adam.steps, adam.weights())
    context.memo.setdefault("epochs", done / per_epoch)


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
def _torch_settings(threads: int) -> Iterator[None]:
    """Set torch up for training, and give the caller's own settings back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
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


class _Stopper:
    """Keeps the weights with the least held-out loss, at whichever noise scale suits them."""

    def __init__(self, model: TorchModel, X: Matrix, objective: Objective, every: int) -> None:
        self.model, self.X, self.objective, self.every = model, X, objective, every
        self.sigma, self.least = objective.sigma, np.inf
        self.best: tuple[int, list[Floats]] | None = None

    def should_stop(self, adam: _Adam) -> bool:
        if adam.steps % self.every:
            return False
        self.model.weights = adam.weights()
        scores = self.model.predict(self.X)
        loss, self.sigma = min(
            (self.objective.evaluate(scores, sigma).loss, sigma)
            for sigma in self.sigma * np.array([0.9, 1.0, 1.1])
        )
        if self.best is None or loss < self.least - 3e-4 * self.objective.weight:
            self.least, self.best = loss, (adam.steps, self.model.weights)
        return adam.steps - self.best[0] >= max(_PATIENCE * self.every, 0.3 * adam.steps)
