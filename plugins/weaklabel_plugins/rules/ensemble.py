"""Blend trials, with weights fitted to their out-of-fold scores."""

from collections import Counter

import numpy as np

from weaklabel import Candidates, Rule, Selection, newton_fit

_FIRST, _BEST, _SHORTLIST = 4, 2, 24
#: A ridge penalty on the weights. Members are alike, so it pulls them towards a broad blend.
#: That errs less in the target's units than the blend that the labels like best.
_RIDGE = 30.0
#: A member's share of that blend falls by e for each `_GAP` of loss per label, down to a floor.
_GAP, _FLOOR = 0.02, 0.1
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
        losses = candidates.losses[active]
        merit = _FLOOR + np.exp((losses[0] - losses) / _GAP)
        while len(kept) > 1:
            penalty = np.append(1e-3, _RIDGE * merit[kept].sum() / merit[kept])
            columns = basis[:, np.append(0, kept + 1)]
            fit = newton_fit(
                columns, objective, penalty, start=start, learn_sigma=True, tolerance=0.02
            )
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
    """Each model's best trials and its first, best first.

    The best resemble one another, and were picked on these very labels. The first are the model's
    starting settings, which were chosen to differ.
    """
    order = np.argsort(candidates.losses, kind="stable")
    numbers = np.argsort([result.number for result in candidates.results])
    chosen = np.zeros(len(order), bool)
    for ranking, most in ((order, _BEST), (numbers, _FIRST)):
        seen: Counter[str] = Counter()
        for k in ranking:
            name = candidates.results[k].setup.model
            seen[name] += 1
            chosen[k] |= seen[name] <= most
    return order[chosen[order]][:_SHORTLIST]
