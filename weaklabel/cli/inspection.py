"""`weaklabel inspect` and `weaklabel suggest`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from weaklabel.base.errors import InputError
from weaklabel.cli.base import Invocation, PluggedCommand, column_options, note
lazy from weaklabel.api.inspection import examine
lazy from weaklabel.fitted import suggestion
lazy from weaklabel.tables import as_table, write_table


@click.command(cls=PluggedCommand, kinds=("supervision", "encoder"))
@click.argument("data", required=False)
@column_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def inspect(call: Invocation, /, data: str | None, as_json: bool, **keywords: Any) -> None:
    """Show how DATA and its labels are read. Fits nothing."""

    found = examine(data, call.registry, keywords)
    click.echo(json.dumps(found, indent=2) if as_json else repr(found))


@click.command()
@click.argument("run", type=Path)
@click.option(
    "-n", "count", default=100, show_default=True, metavar="N", help="How many pairs to suggest."
)
@click.option("--out", type=Path, metavar="FILE", help="Default: print the CSV.")
def suggest(run: Path, count: int, out: Path | None) -> None:
    """List the comparisons most worth asking for next."""

    if out and not _replaceable(out):
        raise InputError(f"{out} already holds answers or other data. Choose another --out")
    pairs = suggestion.suggest(run, count)
    write_table(pairs, out or sys.stdout)
    if len(pairs) < count:
        note(f"Note: only {len(pairs):,} pairs have not been asked yet.")
    note(
        "Under `result`, write which is larger: left, right or tie. Then fit again with "
        f"--pairs {shlex.quote(str(out or 'FILE'))} after any --pairs that you gave before."
    )


def _replaceable(path: Path) -> bool:
    """Whether writing here loses nothing. People's answers cannot be computed again."""

    if not path.is_file() or not path.stat().st_size:
        return True
    try:
        table = as_table(path)
    except InputError:
        return False
    return table.columns == ["left", "right", "result"] and not any(table.text("result"))
