"""Blend trials, with weights fitted to their out-of-fold scores."""

from __future__ import annotations

from collections import Counter

import numpy as np

from weaklabel import Candidates, Rule, Selection
from weaklabel.newton import newton

_PER_MODEL, _SHORTLIST = 4, 16
#: A ridge penalty on the weights. Members are alike, so it pulls them towards an even blend.
_RIDGE = 100.0
_SMALLEST_SHARE = 0.02


class Ensemble(Rule):
    """Maximises the held-out likelihood over weights that are never negative."""

    def select(self, candidates: Candidates) -> Selection:
        active = _shortlist(candidates)
        best, objective = active[0], candidates.objective
        centred = candidates.scores[:, active] - candidates.scores[:, active].mean(axis=0)
        # Members start on a par even if their scores differ in spread.
        spread = centred.std(axis=0) + 1e-12
        basis = np.column_stack([np.ones(len(centred)), centred * (spread[0] / spread)])
        kept = np.arange(len(active))
        start = np.append(candidates.scores[:, best].mean(), np.full(len(kept), 1 / len(kept)))
        while len(kept) > 1:
            penalty = np.append(1e-3, np.full(len(kept), _RIDGE))
            columns = basis[:, np.append(0, kept + 1)]
            fit = newton(columns, objective, penalty, start=start, learn_sigma=True, tolerance=0.02)
            weights = fit.coef[1:]
            small = weights < _SMALLEST_SHARE * weights.clip(0).sum()
            if weights.max() <= 0:
                break
            if not small.any():
                scaled = weights * spread[0] / spread[kept]
                return Selection(dict(zip(active[kept].tolist(), scaled.tolist(), strict=True)))
            # Dropping the worse half of them lets the others recover.
            keep = weights > np.median(weights[small])
            kept, start = kept[keep], fit.coef[np.append(True, keep)]
        return Selection({int(active[kept[0]] if len(kept) == 1 else best): 1.0})


def _shortlist(candidates: Candidates) -> np.ndarray:
    """The best few trials of each model, best first."""
    seen: Counter[str] = Counter()
    ranked = []
    for position, k in enumerate(np.argsort(candidates.losses, kind="stable")):
        name = candidates.results[k].setup.model
        seen[name] += 1
        if seen[name] <= _PER_MODEL:
            ranked.append((seen[name], position, k))
    return np.array([k for _, _, k in sorted(sorted(ranked)[:_SHORTLIST], key=lambda r: r[1])])
