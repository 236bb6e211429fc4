"""The peers that cannot share weaklabel's environment. `Bench.outside` runs this as a script.

It imports nothing of weaklabel, and times the peer alone: from arrays to a fitted model.
"""

import sys
import time
from functools import partial

import numpy as np


def timed(work, repeats=1):
    """The least wall time of some runs, and the last one's value."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        value = work()
        times.append(time.perf_counter() - began)
    return min(times), value


def lifelines(X, lower, upper, repeats):
    """The seconds, and the log-likelihood."""
    import pandas as pd
    from lifelines import LogNormalAFTFitter

    frame = pd.DataFrame(X).add_prefix("x").astype(float).assign(lo=lower, hi=upper)
    fit = partial(LogNormalAFTFitter().fit_interval_censoring, frame, "lo", "hi")
    seconds, peer = timed(fit, repeats)
    return seconds, peer.log_likelihood_


def catboost(X, pairs, rounds, new):
    """The seconds, and the scores of the new rows."""
    from catboost import CatBoost, Pool

    def fit():
        settings = {"loss_function": "PairLogit", "iterations": int(rounds), "learning_rate": 0.2}
        peer = CatBoost(settings | {"verbose": False, "allow_writing_files": False})
        return peer.fit(Pool(X, pairs=pairs, group_id=np.zeros(len(X), int)))

    seconds, peer = timed(fit)
    return seconds, peer.predict(new)


if __name__ == "__main__":
    name, given, found = sys.argv[1:]
    with np.load(given) as arguments:
        results = {"lifelines": lifelines, "catboost": catboost}[name](**arguments)
    np.savez(found, *results)
