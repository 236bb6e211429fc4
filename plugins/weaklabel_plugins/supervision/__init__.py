"""The built-in label types."""

from collections.abc import Iterator

from weaklabel import Keyword, SupervisionRecord, hookimpl


@hookimpl
def weaklabel_supervisions() -> Iterator[SupervisionRecord]:
    yield SupervisionRecord(
        "intervals",
        f"{__name__}.intervals.labels:Intervals",
        "exact, censored and bracketed values",
        (
            Keyword("lower", "The target is at least this. Blank is an open side."),
            Keyword("upper", "The target is at most this. Blank is an open side."),
            Keyword("interval", "Intervals as text: 10-20, <5, 50k+, (2,3], 7."),
            Keyword("target", "Exact values. Blank is an unlabelled row."),
            Keyword("qualifier", "With --target: =, <, <=, > or >=."),
            Keyword("event", "With --target: 1 if observed, 0 if at least this much."),
        ),
    )
    yield SupervisionRecord(
        "pairs",
        f"{__name__}.pairs.labels:Pairs",
        "judgements of which of two rows has the larger target",
        (Keyword("pairs", "Comparisons: winner,loser or left,right,result.", "table"),),
    )
    yield SupervisionRecord(
        "quantiles",
        f"{__name__}.quantiles.labels:Quantiles",
        "known quantiles of the target",
        (Keyword("quantiles", "Known quantiles: 0.25=31,0.5=44,0.75=70.", "value", "P=Q,..."),),
    )
