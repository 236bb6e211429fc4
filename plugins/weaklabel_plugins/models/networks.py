"""An ensemble of small networks in NumPy: no torch, and little overhead on small tables."""

from __future__ import annotations

import numpy as np

from weaklabel import Context, Model, Objective, Range, Start
from weaklabel.arrays import Floats, Matrix
from weaklabel.model import Shape
from weaklabel_plugins.models.kernels import dense
from weaklabel_plugins.models.splines import AdditiveBasis, Splines

_F = np.float32


class Networks(Model):
    defaults = {
        "members": 2,
        "width": 64,
        "rate": 0.01,
        "decay": 0.1,
        "batch": 256,
        "waves": 1.0,
        "steps": 800,
        "dropout": 0.0,
    }
    space = {"rate": Range(0.002, 0.03, log=True), "decay": Range(0.01, 3.0, log=True)}
    starts = (Start(5.0),)

    @classmethod
    def applies(cls, shape: Shape) -> bool:
        return Splines.applies(shape)

    def fit(self, X: Matrix, objective: Objective, context: Context) -> None:
        p, rng, X = self.params, np.random.default_rng(context.seed), dense(X)
        additive = AdditiveBasis.over(X, p["waves"])
        self.curves = [(j, k, h[:, :6] * 0.7) for j, k, h in additive.curves] if p["waves"] else []
        inputs = AdditiveBasis(X.shape[1], self.curves).expand(X)
        E, W, D = p["members"], p["width"], inputs.shape[1]
        shapes = [(E, D, W), (E, W, W), (E, W, 1), (E, 1, W), (E, 1, 1), (E, D, 1)]
        ends = np.cumsum([np.prod(s) for s in shapes])
        flat, grad = np.zeros((2, ends[-1]), _F)
        split = lambda v: [x.reshape(s) for x, s in zip(np.split(v, ends[:-1]), shapes)]
        w1, w2, w3, b2, b3, gate = split(flat)
        g1, g2, g3, gb2, gb3, ggate = split(grad)
        w1[:] = rng.normal(size=w1.shape) / np.sqrt((inputs**2).sum(axis=1).mean())
        w2[:] = rng.normal(size=w2.shape) / np.sqrt(W)
        w3[:] = rng.normal(size=w3.shape) * 0.3 / np.sqrt(W)
        gate[:] = 1
        m, v = np.zeros_like(flat), np.zeros_like(flat)
        step, steps = 0, p["steps"]
        up = np.empty((E, 1), _F)
        while step < steps:
            for rows, part in objective.batches(p["batch"], rng):
                x = inputs[rows]
                a1 = x @ (w1 * gate)
                s1 = 1 / (1 + np.exp(-a1))
                h1 = a1 * s1
                a2 = h1 @ w2 + b2
                s2 = 1 / (1 + np.exp(-a2))
                h2 = a2 * s2
                out = (h2 @ w3 + b3)[..., 0]
                up = np.array([part.evaluate(o).gradient for o in out], _F)[..., None]
                g3[:] = h2.transpose(0, 2, 1) @ up
                gb3[:] = up.sum(axis=1, keepdims=True)
                d2 = up * w3.transpose(0, 2, 1) * (s2 + h2 * (1 - s2))
                g2[:] = h1.transpose(0, 2, 1) @ d2
                gb2[:] = d2.sum(axis=1, keepdims=True)
                d1 = (d2 @ w2.transpose(0, 2, 1)) * (s1 + h1 * (1 - s1))
                raw = x.T @ d1
                g1[:] = raw * gate
                ggate[:] = (raw * w1).sum(axis=2, keepdims=True)
                step += 1
                rate = p["rate"] * min(step / 30, 1) * (1 - step / (steps + 1))
                m += _F(0.1) * (grad - m)
                v += _F(0.02) * (grad * grad - v)
                flat *= _F(1 - rate * p["decay"])
                flat -= (
                    _F(rate * np.sqrt(1 - 0.98**step) / (1 - 0.9**step))
                    * m
                    / (np.sqrt(v) + _F(1e-8))
                )
                if step >= steps:
                    break
        self.weights = [w1 * gate, w2.copy(), w3.copy(), b2.copy(), b3.copy()]

    def predict(self, X: Matrix) -> Floats:
        w1, w2, w3, b2, b3 = self.weights
        a = AdditiveBasis(X.shape[1], self.curves).expand(dense(X)) @ w1
        a = (a / (1 + np.exp(-a))) @ w2 + b2
        return ((a / (1 + np.exp(-a))) @ w3 + b3)[..., 0].mean(axis=0).astype(float)
