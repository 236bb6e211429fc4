"""An ensemble of small networks in NumPy: no torch to import, and little overhead a step."""

from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from weaklabel import Context, Floats, Matrix, Model, Objective, Range, Shape, Start
from weaklabel_plugins.models.adam import Adam
from weaklabel_plugins.models.columns import choose_columns, chosen, suits_dense_models
from weaklabel_plugins.models.smooth.splines import AdditiveBasis
from weaklabel_plugins.models.smooth.tables import MANY_ROWS, Places, Table, in_runs
from weaklabel_plugins.models.smooth.warping import find_bends, soften, straighten


class _Layers(NamedTuple):
    """Every member's parameters, as views of one vector. The first axis is the member."""

    first: Floats
    gates: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    last_bias: Floats

    @classmethod
    def of(cls, flat: Floats, shapes: list[tuple[int, int, int]]) -> _Layers:
        parts = np.split(flat, np.cumsum(np.prod(shapes, axis=1))[:-1])
        return cls(*(part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)))


class Networks(Model):
    """Two-layer ReLU networks on the features and their spline waves, averaged.

    Each minimises the objective plus ½·prior·‖weights‖². A learnt gate multiplies each input's
    weights, which turns that penalty into one that switches useless inputs off.
    """

    defaults = {"members": 3, "width": 48, "prior": 10.0, "rate": 0.01, "steps": None}
    space = {"prior": Range(2.0, 40.0, log=True), "rate": Range(0.003, 0.03, log=True)}
    starts = (Start(5.0),)
    concurrent = True

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        return suits_dense_models(shape)

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        self.columns, rng = choose_columns(X), np.random.default_rng(context.seed)
        X = chosen(X, self.columns)
        self.bends = find_bends(X)
        X = straighten(X, self.bends)
        self.waves = [(j, k, 0.7 * h[:, :8]) for j, k, h in AdditiveBasis.over(X, 1.5).curves]
        basis = AdditiveBasis(X.shape[1], self.waves)
        inputs = basis.expand(X) if len(X) <= 200_000 else None
        sizes = [1] * (X.shape[1] + 1) + [heights.shape[1] for _, _, heights in self.waves]
        owner = np.repeat(np.eye(len(sizes), dtype=np.float32), sizes, axis=0)
        members, width = self.params["members"], self.params["width"]
        shapes = [
            (len(owner), width),
            (len(sizes), 1),
            (width, width),
            (1, width),
            (width, 1),
            (1, 1),
        ]
        stacked = [(members, *shape) for shape in shapes]
        flat, slope, prior = np.zeros((3, np.prod(stacked, axis=1).sum()), np.float32)
        net, slopes = _Layers.of(flat, stacked), _Layers.of(slope, stacked)
        prior[:-members] = self.params["prior"]
        size = np.sqrt(np.mean(np.sum(basis.expand(X[:2000]) ** 2, axis=1)))
        for layer, sd in (
            (net.first, 0.7 / size),
            (net.second, 0.7 / width**0.5),
            (net.last, 0.3 / width**0.5),
        ):
            layer[:] = rng.normal(0, sd, layer.shape)
        net.gates[:], adam = 1, Adam(flat, 0.1, 0.02)

        steps = self.params["steps"] or int(np.clip(objective.count / 40, 600, 6000))
        steps = context.memo.get("steps", steps)
        batch = 256 if objective.count < 50_000 else 1024
        passes = chain.from_iterable(objective.batches(batch, rng) for _ in count())
        for step, (rows, part) in enumerate(islice(passes, steps), 1):
            x = basis.expand(X[rows]) if inputs is None else inputs[rows]
            _backpropagate(net, slopes, owner, x, part, objective.count / max(part.count, 1))
            slope += prior * flat
            rate = self.params["rate"] * min(step / 30, 1) * (1 - step / (steps + 1))
            flat -= rate * adam.step(slope, 1e-3)
            if context.expired:
                context.memo.setdefault("steps", step)
                break
        self.layers = list(net._replace(gates=owner @ net.gates))

    def predict(self, X: Matrix) -> Floats:
        X, net = straighten(chosen(X, self.columns), self.bends), _Layers(*self.layers)
        if len(X) < MANY_ROWS:
            x = AdditiveBasis(X.shape[1], self.waves).expand(X)
            return np.asarray(_forward(net, net.gates, x)[2].mean(axis=0, dtype=float))
        table = Table(np.hstack(list(net.first * net.gates)), self.waves)

        def score(X: Floats) -> Floats:
            plain = np.column_stack([np.ones(len(X)), soften(X)])
            sums = table.times(plain, Places(X, self.waves)).reshape(len(X), len(net.first), -1)
            return np.asarray(_onward(net, sums.swapaxes(0, 1))[2].mean(axis=0, dtype=float))

        return in_runs(score, X)


def _forward(net: _Layers, gates: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
    """Both hidden layers, and the scores (members, rows)."""
    return _onward(net, x @ (net.first * gates))


def _onward(net: _Layers, sums: Floats) -> tuple[Floats, Floats, Floats]:
    hidden = np.maximum(sums, 0)
    upper = np.maximum(hidden @ net.second + net.second_bias, 0)
    return hidden, upper, (upper @ net.last + net.last_bias)[..., 0]


def _backpropagate(
    net: _Layers, slopes: _Layers, owner: Floats, x: Floats, part: Objective, factor: float
) -> None:
    """Write the gradient of `factor` times a batch's loss into `slopes`."""
    gates = owner @ net.gates
    hidden, upper, scores = _forward(net, gates, x)
    back: Floats = np.array([factor * part.evaluate(own).gradient for own in scores], np.float32)[
        ..., None
    ]
    slopes.last[:], slopes.last_bias[:] = upper.swapaxes(1, 2) @ back, back.sum(1, keepdims=True)
    back = back * net.last.swapaxes(1, 2) * (upper > 0)
    slopes.second[:] = hidden.swapaxes(1, 2) @ back
    slopes.second_bias[:] = back.sum(1, keepdims=True)
    ungated = x.T @ ((back @ net.second.swapaxes(1, 2)) * (hidden > 0))
    slopes.first[:] = ungated * gates
    slopes.gates[:] = owner.T @ (ungated * net.first).sum(2, keepdims=True)
