"""The built-in label types."""

from collections.abc import Iterator

from weaklabel import Keyword, SupervisionRecord, hookimpl
from weaklabel_plugins.supervision import intervals, pairs


@hookimpl
def weaklabel_supervisions() -> Iterator[SupervisionRecord]:
    yield SupervisionRecord(
        "intervals",
        f"{__name__}.intervals.labels:Intervals",
        "exact, censored and bracketed values",
        (
            *intervals.FORMS,
            Keyword(
                "step", "The target moves in steps of this. Default: 1 for counts.", "value", "N"
            ),
            Keyword(
                "truncated_below",
                "Rows below this column or number never entered the table.",
                metavar="X",
            ),
            Keyword(
                "truncated_above",
                "Rows above this column or number never entered the table.",
                metavar="X",
            ),
        ),
    )
    yield from pairs.RECORDS
    yield SupervisionRecord(
        "quantiles",
        f"{__name__}.quantiles.labels:Quantiles",
        "known quantiles of the target",
        (Keyword("quantiles", "Known quantiles: 0.25=31,0.5=44,0.75=70.", "value", "P=Q,..."),),
    )
    yield SupervisionRecord(
        "mean",
        f"{__name__}.mean:Mean",
        "the target's known mean",
        (Keyword("mean", "The target's known mean over these rows.", "value", "N"),),
    )
