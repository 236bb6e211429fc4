from functools import cached_property

import lightgbm
import numpy as np
from scipy import sparse

import weaklabel as wl


class LightGBM(wl.Model):
    """Boosted trees on the objective's gradient and curvature, stopped on held-out labels."""

    defaults = {
        "eta": 0.08,
        "num_leaves": 12,
        "min_data": 10,
        "lambda": 5.0,
        "colsample_bynode": 0.7,
    }
    space = {
        "eta": wl.Range(0.02, 0.2, log=True),
        "num_leaves": wl.Range(3, 64, log=True),
        "min_data": wl.Range(3, 50, log=True),
        "lambda": wl.Range(0.1, 100.0, log=True),
        "colsample_bynode": wl.Range(0.2, 1.0),
    }

    def fit(self, X, objective, context):
        def derivatives(scores, _):
            at = objective.evaluate(scores)
            return at.gradient, at.step_curvature()

        settings = {**self.params, "objective": "none", "max_delta_step": 3, "verbosity": -1}
        settings |= {"seed": context.seed, "num_threads": context.threads, "force_col_wise": True}
        settings["feature_pre_filter"] = False  # which refuses a table too small to split
        booster = lightgbm.Booster(settings, lightgbm.Dataset(readable(X), params=settings))
        held, losses = 0.0, []
        for done in range(context.memo.get("rounds", 2000 if context.validation else 200)):
            stuck = booster.update(fobj=derivatives)
            if context.validation and not stuck:
                features, labels = context.validation
                held += booster.predict(readable(features), done, 1, num_threads=context.threads)
                losses.append(labels.evaluate(held).loss)
            if stuck or context.expired or (losses and done > np.argmin(losses) + 40):
                break
        # The first fold tells the trial's other fits how many rounds to run.
        rounds = context.memo.setdefault("rounds", int(np.argmin(losses) if losses else done) + 1)
        self.trees = booster.model_to_string(rounds).encode()

    @cached_property
    def _booster(self):  # attributes that start with _ are not saved
        return lightgbm.Booster(model_str=self.trees.decode())

    def predict(self, X):
        return self._booster.predict(readable(X), num_threads=1)


def readable(X):
    return sparse.csr_matrix(X) if sparse.issparse(X) else X
