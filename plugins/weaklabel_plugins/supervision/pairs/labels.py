"""Judgements of which of two rows has the larger target."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from weaklabel import Bools, Description, Floats, Ints, LabelTerm, Link, Measure, State, Table
from weaklabel_plugins.supervision.pairs.forms import read_pairs, relative
from weaklabel_plugins.supervision.pairs.judgements import Judgements, difference_loss, pair_loss

#: In a longer log, repeats of a judgement become one with a weight.
_MERGED = 5000


def _outcome_loss(
    difference: Floats,
    sigma: float | Floats,
    tie: Bools,
    side: Ints,
    noise: str,
    margin: Floats | None = None,
    advantage: Floats | None = None,
) -> tuple[Floats, Floats, Floats]:
    """A win takes a lead of more than `margin`, with the left side given a start of `advantage`."""
    if advantage is not None:
        difference = difference + side * advantage
    if margin is not None:
        lower, upper = np.where(tie, -margin, margin), np.where(tie, margin, np.inf)
        return difference_loss(difference, sigma, lower, upper, noise)
    found = pair_loss(difference, sigma, noise)
    if tie.any():  # until the margin is learnt, a tie is half a win each way
        lost = pair_loss(-difference[tie], np.broadcast_to(sigma, len(tie))[tie], noise)
        for whole, part, sign in zip(found, lost, (1, -1, 1), strict=True):
            whole[tie] = (whole[tie] + sign * part) / 2
    return found


class Pairs(Judgements):
    """Each pair observes whether a difference lies above a margin, below it, or inside.

    Attributes
    ----------
    side : 1 where `winner` stood on the left, -1 on the right, and 0 if that is unknown.
    """

    flag, advice = "--pairs", "The winner must have the larger target: swap the sides."
    measures = {
        "pair_accuracy": Measure("Comparisons called correctly", True),
        "known_pair_accuracy": Measure("Comparisons of known items called correctly", True),
    }

    def __init__(self, table: Table, pairs: Any) -> None:
        read = read_pairs(table, pairs)
        self.notes, weights = read.notes, relative(read.weight) * read.times
        self.total, self.ties = round(read.times.sum()), round(read.times[read.tie].sum())
        judges = np.zeros(len(weights), int) if read.judge is None else read.judge
        blank = np.where(judges < 0, len(read.names), judges)
        self.counts = np.bincount(blank, read.times, len(read.names) + 1)
        kept = np.arange(len(weights))
        if len(weights) > _MERGED and len(table) ** 2 * len(self.counts) < 2**60:
            keys = (read.winner * len(table) + read.loser) * len(self.counts) + blank
            keys = keys * 6 + 3 * read.tie + read.side + 1
            _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
            if 2 * len(first) < len(weights):
                kept, weights = first, np.bincount(merged, weights)
        super().__init__(table, read.winner[kept], read.loser[kept], judges[kept], read.names)
        self.tie, self.side = read.tie[kept], read.side[kept].astype(np.int8)
        self.weights = None if (weights == 1).all() else weights

    def term(self, link: Link) -> LabelTerm:
        habits = {"margin": 0.3} if self.tie.any() else {}
        return LabelTerm(
            self.design,
            partial(_outcome_loss, noise=link.noise),
            weights=self.weights,
            judges=self.judges,
            habits=habits | ({"advantage": 0.0} if self.side.any() else {}),
            tie=self.tie,
            side=self.side,
        )

    def remarks(self, learnt: State) -> Sequence[str]:
        advantage, margin = learnt.get("advantage", 0.0), learnt.get("margin", 0.0)
        left, right = ndtr(advantage - margin), ndtr(-advantage - margin)
        weights = np.abs(self.side) * (1.0 if self.weights is None else self.weights)
        error = 0.5 / np.sqrt(max(weights.sum() * (1 - learnt.get("accuracy", 0.5)) * 2, 1))
        if abs((share := left / max(left + right, 1e-300)) - 0.5) < 3 * error or not advantage:
            return super().remarks(learnt)
        return [
            *super().remarks(learnt),
            f"The {'left (first)' if share > 0.5 else 'right (second)'} side has an advantage: "
            f"between equal items it takes {max(share, 1 - share):.0%} of the wins. The estimates "
            "allow for it.",
        ]

    def columns(self) -> dict[str, np.ndarray]:
        """The comparisons as `left,right,result` by position, with any `weight` and `judge`."""
        swap = self.side < 0
        found = {
            "left": np.where(swap, self.loser, self.winner),
            "right": np.where(swap, self.winner, self.loser),
            "result": np.select([self.tie, swap], ["tie", "right"], "left"),
        }
        if self.weights is not None:
            found["weight"] = self.weights
        if self.names:
            found["judge"] = np.array([*self.names, None])[self.judges]
        return found

    def describe(self) -> dict[str, Any]:
        return {"pairs": self.total, "ties": self.ties, **super().describe()}

    @classmethod
    def present(cls, facts: Mapping[str, Any]) -> Description:
        headings = {"pairs": "Comparisons", "ties": "Of which ties"}
        return cls.described(facts, headings, {"comparison": facts["pairs"]})
