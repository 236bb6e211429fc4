"""What pairs and rankings share: each comes down to judgements of one row against another."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from weaklabel import (
    Bools,
    Description,
    Finding,
    Floats,
    Forecast,
    InputError,
    Ints,
    Objective,
    State,
    Supervision,
    Table,
    Term,
    interval_loss,
)
from weaklabel.cells import quote
from weaklabel_plugins.supervision.pairs.graph import islands, opposition, separation
from weaklabel_plugins.supervision.pairs.items import named_items


def difference_loss(
    difference: Floats, sigma: float | Floats, lower: Floats, upper: Floats, noise: str
) -> tuple[Floats, Floats, Floats]:
    """−log P(lower < a difference of latent values < upper): probit or else logistic."""
    if noise == "extreme":  # the difference of two such errors is logistic with their own scale
        sigma = sigma / np.sqrt(2)
    family = noise if noise == "normal" else "logistic"
    return interval_loss(difference, sigma, lower, upper, family)


def pair_loss(
    difference: Floats, sigma: float | Floats, noise: str = "normal"
) -> tuple[Floats, Floats, Floats]:
    """−log P(winner's latent value − loser's > 0): probit for normal noise, else logistic."""
    lower, upper = np.zeros(len(difference)), np.full(len(difference), np.inf)
    return difference_loss(difference, sigma, lower, upper, noise)


class Judgements(Supervision):
    """Labels that each observe the sign of a difference.

    Attributes
    ----------
    winner, loser, tie, weights : each judgement's rows, whether they tied, and its weight.
    judges, names, counts : each one's judge as a code, the judges' names, and how much each judged.
    apart, divide : as `separation` gives them.
    """

    #: The flag that gives these labels, and what they take to be the larger.
    flag: ClassVar[str]
    advice: ClassVar[str]
    tie: Bools
    weights: Floats | None
    counts: Floats
    items = staticmethod(named_items)

    def __init__(
        self, table: Table, winner: Ints, loser: Ints, judges: Ints, names: list[str]
    ) -> None:
        self.size, self.names, count = len(table), names, len(winner)
        self.apart, self.divide = separation(table, winner, loser)
        self.winner, self.loser = winner.astype(np.int32), loser.astype(np.int32)
        self.judges = np.where(judges < 0, len(names), judges)
        ends = np.column_stack([self.winner, self.loser]).ravel()
        parts = (np.tile([1.0, -1.0], count), ends, np.arange(0, 2 * count + 1, 2, dtype=np.int32))
        self.design = sparse.csr_array(parts, shape=(count, self.size))

    def learn(self, term: Term, others: Objective, forecast: Forecast) -> State:
        learnt = super().learn(term, others, forecast)
        if not self.apart or others.terms or not learnt:
            return learnt
        # Nothing measures how groups that never meet differ. They are taken to vary as much as
        # rows do within them, which is the middle of an even prior on their share of the variance.
        seen = 1 / (1 + self.apart * (1 + learnt["signal"]))
        learnt = {"inflation": 1.0, **learnt, "seen": seen}
        return learnt | {k: learnt[k] * seen**0.5 for k in ("inflation", "by_judge") if k in learnt}

    def remarks(self, learnt: State) -> Sequence[str]:
        if learnt.get("seen", 1) >= 1:
            return []
        what = f"values of {quote(self.divide)}" if self.divide else "groups of rows"
        return [
            f"No comparison crosses between {what}, so nothing says how those differ, and the "
            "bands are wide. Compare some rows across them, or give true values for a few of each."
        ]

    def check(self, others: Mapping[str, Supervision], table: Table) -> None:
        decided = ~self.tie * (1.0 if self.weights is None else self.weights)
        wins, games = self.design.T @ decided, abs(self.design).T @ decided
        for name, other in others.items():
            if not (bounds := other.extent().rows):
                continue
            rows = (games > 0) & np.isfinite(bounds).any(axis=0)
            if r := opposition((wins / (games + 1))[rows], bounds[0][rows], bounds[1][rows]):
                raise InputError(
                    f"{self.flag} and the {name} rule each other out: over {rows.sum():,} rows "
                    f"that have both, the more a row wins, the lower its value (correlation "
                    f"{r:.2f}). {self.advice}"
                )

    def tables(self, learnt: State, posterior: Forecast) -> Mapping[str, Mapping[str, Any]]:
        if not self.names or "reliability" not in learnt:
            return {}
        columns = {"judge": np.array([*self.names, "(blank)"]), "count": self.counts.round()}
        columns["count"] = columns["count"].astype(int)
        for name in ("agreement", "reliability"):
            columns[name] = np.append(learnt[name], np.full(len(self.counts), np.nan))
        used = np.flatnonzero(self.counts)
        used = used[np.argsort(-columns["reliability"][used], kind="stable")]
        return {"judges": {name: values[used] for name, values in columns.items()}}

    def describe(self) -> dict[str, Any]:
        sizes = islands(self.winner, self.loser, self.size)
        return {
            "rows_compared": int(sizes.sum()),
            "connected_groups": len(sizes),
            "judges": int(np.count_nonzero(self.counts)),
        }

    @classmethod
    def described(
        cls, facts: Mapping[str, Any], headings: Mapping[str, str], counts: Mapping[str, int]
    ) -> Description:
        """The description of these facts, with what it means that they are connected or not."""
        rows = Supervision.present({headings.get(k, k): v for k, v in facts.items()}).rows
        finding = Finding(
            "good", "The comparisons are connected: a chain of them links any two compared rows."
        )
        if (groups := facts["connected_groups"]) > 1:
            finding = Finding(
                "care",
                f"The comparisons are not connected: they form {groups:,} groups that are never "
                "compared with one another. Only the features and any other labels place one "
                "group against the next.",
            )
        return Description(rows, counts, [finding], connected=groups == 1)

    def score(self, forecast: Forecast, rows: Bools) -> dict[str, float]:
        used = rows[self.winner] & rows[self.loser] & ~self.tie
        if not used.any():
            return {}
        order = forecast.location if forecast.point is None else forecast.point
        right = (np.sign(order[self.winner[used]] - order[self.loser[used]]) + 1) / 2
        weights = None if self.weights is None else self.weights[used]
        return {next(iter(self.measures)): float(np.average(right, weights=weights))}
