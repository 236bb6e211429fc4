"""A plugin whose models go wrong on purpose."""

import os
import signal
import time
from pathlib import Path

import numpy as np

import weaklabel as wl


class Steps(wl.Model):
    """Gradient descent on a linear model. With a `marker` path, `trouble` strikes only once."""

    defaults = {"rate": 0.5, "trouble": "none", "marker": "", "ballast": 0}
    space = {"rate": wl.Range(0.05, 1.0)}

    def fit(self, X, objective, context):
        if self._is_due():
            self._go_wrong(context)
        basis = np.column_stack([np.ones(len(X)), X])
        self.coef, self.pid = np.zeros(basis.shape[1]), os.getpid()
        self.ballast = np.ones(self.params["ballast"])
        for _ in range(5):
            at = objective.evaluate(basis @ self.coef)
            self.coef -= self.params["rate"] * (basis.T @ at.gradient) / at.curvature.sum()

    def _is_due(self):
        try:
            if self.params["marker"]:
                Path(self.params["marker"]).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def _go_wrong(self, context):
        match self.params["trouble"]:
            case "die":
                os.kill(os.getpid(), signal.SIGKILL)
            case "memory":
                np.empty(2**58, np.uint8)
            case "hang":
                time.sleep(600)
            case "slow":
                while not context.expired:
                    time.sleep(0.01)
            case "print":
                print("a model that talks")

    def predict(self, X):
        return X @ self.coef[1:] + self.coef[0]


@wl.hookimpl
def weaklabel_models():
    yield wl.ModelRecord("steps", Steps, default=False)
    yield wl.ModelRecord("torchy", Steps, default=False, requires=("torch",))


@wl.hookimpl
def weaklabel_trial_end(search, result):
    """With SIGNAL_AFTER="SIGKILL 3", the driver gets that signal after its third trial."""
    name, _, count = os.environ.get("SIGNAL_AFTER", "").partition(" ")
    if name and len(search.results) - search.resumed == int(count):
        os.kill(os.getpid(), getattr(signal, name))
