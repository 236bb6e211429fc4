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
        intervals.FORMS,
    )
    yield from pairs.RECORDS
    yield SupervisionRecord(
        "quantiles",
        f"{__name__}.quantiles.labels:Quantiles",
        "known quantiles of the target",
        (Keyword("quantiles", "Known quantiles: 0.25=31,0.5=44,0.75=70.", "value", "P=Q,..."),),
    )
