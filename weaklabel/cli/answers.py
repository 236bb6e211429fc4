"""`weaklabel stats` and `weaklabel impute`."""

from pathlib import Path
from typing import Any

import click

from weaklabel.cli.base import (
    Invocation,
    PluggedCommand,
    check_out,
    column_options,
    deliver,
    out_option,
    search_options,
)
lazy from weaklabel.api.answers import complete, tabulate


@click.command(cls=PluggedCommand, kinds=("supervision", "encoder"))
@click.argument("data", required=False)
@click.option("--by", metavar="A,B", help="List the groups that these columns define.")
@click.option("--levels", metavar="P,Q", help="Quantiles to add, such as 0.1,0.9.")
@click.option("--below", metavar="V", help="Add the share of values under this line.")
@click.option("--coverage", default=0.95, show_default=True, help="Of the intervals.")
@column_options
@search_options
@out_option
@click.pass_obj
def stats(call: Invocation, /, data: str | None, out: Path | None, **keywords: Any) -> None:
    """Estimate the mean, median, s.d., Gini and more, with intervals.

    A quick model is fitted to DATA, unless a search option such as --budget is given.
    """
    check_out(out, data, *call.files(keywords))
    by, levels, below, coverage = map(keywords.pop, ("by", "levels", "below", "coverage"))
    frame = tabulate(data, call.registry, by, levels, below, coverage, keywords)
    deliver(frame, frame.attrs["notes"], out)


@click.command(cls=PluggedCommand, kinds=("supervision", "encoder"))
@click.argument("data", required=False)
@click.option("--draws", default=20, show_default=True, metavar="N", help="How many imputations.")
@column_options
@search_options
@out_option
@click.pass_obj
def impute(
    call: Invocation, /, data: str | None, draws: int, out: Path | None, **keywords: Any
) -> None:
    """Write DATA once for each draw, with a value for every row.

    A quick model is fitted, unless a search option such as --budget is given.
    """
    check_out(out, data, *call.files(keywords))
    frame = complete(data, call.registry, draws, keywords)
    deliver(frame, frame.attrs["notes"], out)
