"""Comparisons between rows: in pairs, and in ranked lists."""

from weaklabel import Keyword, SupervisionRecord
lazy from weaklabel_plugins.supervision.pairs.judgements import pair_loss

__all__ = ["RECORDS", "pair_loss"]

RECORDS = (
    SupervisionRecord(
        "pairs",
        f"{__name__}.labels:Pairs",
        "judgements of which of two rows has the larger target",
        (Keyword("pairs", "Comparisons, such as winner,loser or left,right,result.", "table"),),
    ),
    SupervisionRecord(
        "rankings",
        f"{__name__}.rankings:Rankings",
        "lists of rows in order: whole, the top few, or the best and the worst",
        (Keyword("rankings", "Ranked lists: list,item,rank. Rank 1 is the largest.", "table"),),
    ),
)
