"""`suggest`: the comparisons whose answers should cut the squared error most."""

import numbers
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats, Ints
from weaklabel.fitted.beliefs import Beliefs
from weaklabel.fitted.model import Fitted

_CANDIDATES = 150_000
_MOST = 1_000_000
#: Gains are worked out afresh once the best unused one has fallen to this share of the first.
_STALE = 0.8


def suggest(run: Fitted | str | PathLike[str], n: int = 100) -> pd.DataFrame:
    """The comparisons most worth asking for next, best first.

    None has been asked before, unless the judges err and the earlier pairs have repeats.

    Parameters
    ----------
    run : a run folder, or a model that was fitted in this process.
    n : how many. There are fewer if no more pairs are left.

    Returns
    -------
    The columns `left`, `right` and a blank `result`. Rows are named by id, or else by position.
    Fill in `result` with left, right or tie, and pass it after the earlier pairs.
    """
    if not isinstance(n, numbers.Integral) or not 1 <= n <= _MOST:
        raise InputError(f"n must be a whole number from 1 to {_MOST:,}; got {n!r}")
    if isinstance(run, str | PathLike):
        beliefs = Beliefs.read(Path(run))
    elif run.training is None:
        raise InputError('a loaded model holds no rows. Use its run folder: wl.suggest("RUN")')
    else:
        beliefs = Beliefs.of(run.training)
    random = np.random.default_rng(len(beliefs.asked))
    pairs = _choose(beliefs, _candidates(beliefs, max(_CANDIDATES, 5 * n), random), n)
    # Judges favour one side, so the side must say nothing.
    left, right = np.array(beliefs.ids)[random.permuted(pairs, axis=1)].T
    return pd.DataFrame({"left": left, "right": right, "result": ""})


def _candidates(beliefs: Beliefs, count: int, random: np.random.Generator) -> Ints:
    """(pairs, 2): every pair not yet asked or, among many rows, a sample of close ones."""
    size, asked = len(beliefs.mean), np.sort(beliefs.asked[: 0 if beliefs.repeats else None])
    count += len(asked)
    if size * (size - 1) <= 8 * count:
        pairs = np.column_stack(np.triu_indices(size, 1))
    else:
        # Ties are broken at random, or rows that nothing tells apart would meet in file order.
        order = np.lexsort((random.random(size), beliefs.mean))
        steps = 1 + random.choice(size // 4, count // size + 1, replace=False)
        pairs = np.concatenate([np.column_stack([order[:-k], order[k:]]) for k in steps])
        pairs.sort(axis=1)
    return pairs[~np.isin(pairs @ [size, 1], asked @ [size, 1])]


def _choose(beliefs: Beliefs, pairs: Ints, n: int) -> Ints:
    """Take pairs greedily. Each one is assumed to shrink its rows' variances as expected."""
    variance, fairness = beliefs.variance.copy(), _fairness(beliefs, pairs)
    gap = beliefs.mean[pairs] @ [1, -1]
    chosen: list[int] = []
    while len(chosen) < (n if beliefs.repeats else min(n, len(pairs))):
        own = variance[pairs]
        total = own.sum(axis=1) + beliefs.judge
        cuts = own**2 * (_information(gap / np.sqrt(total)) / total)[:, None]
        gain = fairness * (cuts * beliefs.cost[pairs]).sum(axis=1)
        if not beliefs.repeats:
            gain[chosen] = -1
        taken = _matching(pairs, gain)
        variance[pairs[taken]] -= cuts[taken]
        chosen += taken
    return pairs[chosen[:n]]


def _matching(pairs: Ints, gain: Floats) -> list[int]:
    """The best pairs that share no row."""
    best = np.flatnonzero(gain >= _STALE * gain.max())
    best = best[np.argsort(-gain[best], kind="stable")]
    busy: set[int] = set()
    taken = []
    for position, pair in zip(best.tolist(), pairs[best].tolist(), strict=True):
        if busy.isdisjoint(pair):
            busy.update(pair)
            taken.append(position)
    return taken


def _information(t: Floats) -> Floats:
    """φ(t)² / Φ(t)Φ(−t): the share of a difference's variance that learning its sign removes."""
    share: Floats = np.exp(-(t**2) - np.log(2 * np.pi) - log_ndtr(t) - log_ndtr(-t))
    return share


def _fairness(beliefs: Beliefs, pairs: Ints) -> Floats:
    """A factor below 1 for pairs that the features alone do not call close.

    Models are fitted to each pair given its features only. A pair that earlier answers show to be
    close, though the features differ, is a coin toss that would teach that they do not matter.
    """
    t = beliefs.prior[pairs] @ [1, -1] / np.sqrt(beliefs.noise[pairs].sum(axis=1) + beliefs.judge)
    factor: Floats = 1 / (1 + 4 * t**2)
    return factor
