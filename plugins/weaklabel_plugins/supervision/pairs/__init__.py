"""Comparisons between rows."""

from weaklabel import Keyword, SupervisionRecord
lazy from weaklabel_plugins.supervision.pairs.labels import pair_loss

__all__ = ["RECORDS", "pair_loss"]

RECORDS = (
    SupervisionRecord(
        "pairs",
        f"{__name__}.labels:Pairs",
        "judgements of which of two rows has the larger target",
        (Keyword("pairs", "Comparisons: winner,loser or left,right,result.", "table"),),
    ),
)
