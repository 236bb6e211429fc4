"""Ranked lists: whole, the top few, or the best and the worst.

A list is broken into the pairs that it orders, with two corrections. Both are exact to first order
for normal errors, given each item's net wins R and the mean normal score a of its tier:

- An item's pairs share its error, so each has the weight 2·pairs / ΣR². That is 3 / (k + 1) in a
  whole list of k, which then keeps 95% or more of what its exact likelihood knows.
- The pairs that a partial list leaves unordered are the close ones, so the rest look sharper than
  chance pairs do, by the factor √π·ΣRa / (2·pairs).
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from weaklabel import (
    Bools,
    Description,
    Floats,
    Forecast,
    InputError,
    Ints,
    LabelTerm,
    Link,
    Measure,
    Objective,
    State,
    Table,
    Term,
)
from weaklabel_plugins.supervision.pairs.forms import Panel, relative
from weaklabel_plugins.supervision.pairs.judgements import Judgements, pair_loss
from weaklabel_plugins.supervision.pairs.lists import Lists, read_lists

#: Long lists give a sample of their pairs: about so many in all, and at least so many an item.
_PAIRS, _LEAST_PARTNERS = 500_000, 8


def _list_loss(
    difference: Floats, sigma: float | Floats, sharpness: Floats, worth: Floats, noise: str
) -> tuple[Floats, Floats, Floats]:
    return pair_loss(difference, sigma / sharpness, noise)


class Rankings(Judgements):
    """Each list observes the order of its items, each seen with an error of its own.

    Attributes
    ----------
    worth, sharpness : each pair's two corrections.
    independent : the pairs of a matching in each list. They share no error.
    """

    flag, advice = "--rankings", "Rank 1 must have the largest target: reverse the ranks."
    measures = {
        "order_accuracy": Measure("Pairs in lists ordered correctly", True),
        "known_order_accuracy": Measure("Pairs of known items ordered correctly", True),
    }

    def __init__(self, table: Table, rankings: Any) -> None:
        panel, self.notes = Panel(), list[str]()
        lists = read_lists(table, rankings, panel, self.notes)
        # Which entries meet must owe nothing to their ranks.
        shuffled = np.lexsort((np.random.default_rng(0).random(len(lists.row)), lists.owner))
        lists = Lists._make(column[shuffled] for column in lists)
        above, below, matched = _ordered_pairs(lists)
        if not len(above):
            raise InputError(
                "the rankings order nothing: a list needs two items with different ranks, and a "
                "weight above 0"
            )
        owner, entries = lists.owner[above], len(lists.row)
        wins = np.bincount(above, minlength=entries) - np.bincount(below, minlength=entries)
        twice = 2 * np.bincount(owner)[owner]
        self.worth = np.minimum(twice / np.bincount(lists.owner, wins**2)[owner].clip(1), 1)
        self.sharpness = (
            np.sqrt(np.pi) * np.bincount(lists.owner, wins * _scores(lists))[owner] / twice
        )
        used = above[np.unique(owner, return_index=True)[1]]
        weights = np.zeros(owner.max() + 1)
        weights[lists.owner[used]] = relative(lists.weight[used])
        self.weights, self.tie = self.worth * weights[owner], np.zeros(len(above), bool)
        self.independent, self.lists = (
            np.flatnonzero(matched if matched.any() else ~matched),
            len(used),
        )
        judges = np.where(lists.judge < 0, len(panel.names), lists.judge)
        self.counts = np.bincount(judges[used], np.ones(len(used)), len(panel.names) + 1)
        super().__init__(table, lists.row[above], lists.row[below], judges[above], panel.names)

    def term(self, link: Link) -> LabelTerm:
        loss = partial(_list_loss, noise=link.noise)
        data = {"sharpness": self.sharpness, "worth": self.worth}
        return LabelTerm(self.design, loss, weights=self.weights, judges=self.judges, **data)

    def learn(self, term: Term, others: Objective, forecast: Forecast) -> State:
        # A list never contradicts itself, so its other pairs would vouch for any judge.
        assert isinstance(term, LabelTerm)
        apart = term.adjusted(1 / self.worth, None).only(self.independent)
        if not (learnt := super().learn(apart, others, forecast)):
            return learnt
        if "by_judge" in learnt:
            spare = np.full(len(self.counts) - len(learnt["by_judge"]), learnt["inflation"])
            learnt["by_judge"] = np.append(learnt["by_judge"], spare)
        return learnt | {"overlap": float(np.sqrt(1 - learnt["reliability"][apart.judges]).mean())}

    def adjust(self, term: Term, learnt: State, link: Link) -> Term:
        """An item's error sways only its pairs with close items: a share `overlap` of them."""
        term = super().adjust(term, learnt, link)
        if "overlap" not in learnt or not isinstance(term, LabelTerm):
            return term
        worth = term.data["worth"]
        return term.adjusted(1 / (worth + (1 - worth) * learnt["overlap"]), term.inflation)

    @staticmethod
    def example(y: Floats, rng: np.random.Generator) -> Mapping[str, Any]:
        items = np.array([rng.choice(len(y), 4, replace=False) for _ in y])
        ranks = 1 + np.argsort(np.argsort(-y[items], axis=1), axis=1)
        ranks[::2][ranks[::2] == 3] = 2  # every other list gives only the best and the worst
        lists = {"list": np.arange(len(y)).repeat(4), "item": items.ravel(), "rank": ranks.ravel()}
        levels = [0.1, 0.25, 0.5, 0.75, 0.9]
        known = dict(zip(levels, np.quantile(y, levels), strict=True))
        return {"rankings": lists, "quantiles": known}

    def describe(self) -> dict[str, Any]:
        return {"lists": self.lists, **super().describe()}

    @classmethod
    def present(cls, facts: Mapping[str, Any]) -> Description:
        return cls.described(facts, {"lists": "Ranked lists"}, {"ranked list": facts["lists"]})


def _places(owner: Ints) -> tuple[Ints, Ints]:
    """Each entry's place in its list, from 0, and that list's length. Lists lie in runs."""
    sizes = np.bincount(owner)
    return np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner], sizes[owner]


def _ordered_pairs(lists: Lists) -> tuple[Ints, Ints, Bools]:
    """The higher and the lower entry of each pair, and whether it is in its list's matching.

    A list's entries stand in a ring, and each meets the next few: in a short list, all others.
    """
    (place, size), parts = _places(lists.owner), []
    most = max(_PAIRS // len(size), _LEAST_PARTNERS)
    for step in range(1, min(int(size.max()) // 2 + 1, most) + 1):
        one = np.flatnonzero((2 * step < size) | ((2 * step == size) & (place < step)))
        other = one - place[one] + (place[one] + step) % size[one]
        parts.append((one, other, (step == 1) & (place[one] % 2 == 0) & (other > one)))
    one, other, matched = map(np.concatenate, zip(*parts, strict=True))
    kept = (lists.rank[one] != lists.rank[other]) & (lists.weight[one] > 0)
    swap = lists.rank[one] > lists.rank[other]
    return np.where(swap, other, one)[kept], np.where(swap, one, other)[kept], matched[kept]


def _scores(lists: Lists) -> Floats:
    """The mean normal score of each entry's tier, by Blom's formula with the right spread."""
    order = np.lexsort((lists.rank, lists.owner))
    (place, size), rank = _places(lists.owner), lists.rank[order]
    normal = -ndtri((place + 0.625) / (size + 0.25))
    # Over a whole list, Σ(net wins × score) is known exactly: k(k − 1) / √π.
    total = np.bincount(lists.owner, (size - 1 - 2 * place) * normal)[lists.owner]
    normal *= size * (size - 1) / np.sqrt(np.pi) / total.clip(1e-9)
    tier = np.cumsum((place == 0) | (rank != np.roll(rank, 1))) - 1
    scores = np.empty(len(order))
    scores[order] = (np.bincount(tier, normal) / np.bincount(tier))[tier]
    return scores
