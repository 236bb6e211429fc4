"""Judgements of which of two rows has the larger target."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

from weaklabel import (
    Bools,
    Description,
    Finding,
    Floats,
    Forecast,
    LabelTerm,
    Link,
    Measure,
    Supervision,
    Table,
    interval_loss,
)
from weaklabel_plugins.supervision.pairs.forms import read_pairs


def pair_loss(
    difference: Floats, sigma: float | Floats, noise: str = "normal"
) -> tuple[Floats, Floats, Floats]:
    """−log P(winner's latent value − loser's > 0): probit for normal noise, else logistic."""
    lower, upper = np.zeros(len(difference)), np.full(len(difference), np.inf)
    if noise == "extreme":  # the difference of two such errors is logistic with their own scale
        sigma = sigma / np.sqrt(2)
    return interval_loss(
        difference, sigma, lower, upper, noise if noise == "normal" else "logistic"
    )


class Pairs(Supervision):
    """Each pair observes the sign of a difference. A tie is half a win each way.

    Attributes
    ----------
    winner, loser : row positions. Each tie stands twice, once each way.
    """

    measures = {"pair_accuracy": Measure("Comparisons called correctly", True)}

    def __init__(self, table: Table, pairs: Any) -> None:
        read = read_pairs(table, pairs)
        self.size, self.notes, self.ties = len(table), read.notes, int(read.tie.sum())
        self.winner = np.concatenate([read.winner, read.loser[read.tie]]).astype(np.int32)
        self.loser = np.concatenate([read.loser, read.winner[read.tie]]).astype(np.int32)
        self.tie = np.concatenate([read.tie, read.tie[read.tie]])
        weights = read.weight
        if (weights % 1).any():  # whole numbers are counts, and other weights are relative
            weights = weights / weights.mean()
        weights = np.concatenate([weights, weights[read.tie]]) / (1 + self.tie)
        self.weights = None if (weights == 1).all() else weights
        judges = np.zeros(len(read.tie), np.int32) if read.judge is None else read.judge
        judges = np.where(judges < 0, judges.max() + 1, judges)
        self.judges = np.concatenate([judges, judges[read.tie]])
        count = len(self.winner)
        ends = np.column_stack([self.winner, self.loser]).ravel()
        parts = (np.tile([1.0, -1.0], count), ends, np.arange(0, 2 * count + 1, 2, dtype=np.int32))
        self.design = sparse.csr_array(parts, shape=(count, self.size))

    def term(self, link: Link) -> LabelTerm:
        loss = partial(pair_loss, noise=link.noise)
        return LabelTerm(self.design, loss, weights=self.weights, judges=self.judges)

    def describe(self) -> dict[str, Any]:

        entries = np.ones(len(self.winner), bool), (self.winner, self.loser)
        graph = sparse.coo_array(entries, shape=(self.size, self.size))
        compared = np.count_nonzero(np.bincount(self.design.indices, minlength=self.size))
        islands = connected_components(graph, directed=False)[0] - (self.size - compared)
        return {
            "pairs": len(self.winner) - self.ties,
            "ties": self.ties,
            "rows_compared": int(compared),
            "connected_groups": int(islands),
            "judges": int(self.judges.max()) + 1,
        }

    @classmethod
    def present(cls, facts: Mapping[str, Any]) -> Description:
        headings, groups = (
            {"pairs": "Comparisons", "ties": "Of which ties"},
            facts["connected_groups"],
        )
        rows = super().present({headings.get(k, k): v for k, v in facts.items()}).rows
        finding = Finding(
            "good", "The comparisons are connected: a chain of them links any two compared rows."
        )
        if groups > 1:
            finding = Finding(
                "care",
                f"The comparisons are not connected: they form {groups:,} groups that are never "
                "compared with one another. Only the features and any other labels place one "
                "group against the next.",
            )
        return Description(rows, {"comparison": facts["pairs"]}, [finding], connected=groups == 1)

    def score(self, forecast: Forecast, rows: Bools) -> dict[str, float]:
        used = rows[self.winner] & rows[self.loser] & ~self.tie
        if not used.any():
            return {}
        order = forecast.location if forecast.point is None else forecast.point
        right = (np.sign(order[self.winner[used]] - order[self.loser[used]]) + 1) / 2
        weights = None if self.weights is None else self.weights[used]
        return {"pair_accuracy": float(np.average(right, weights=weights))}
