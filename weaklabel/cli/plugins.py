"""`weaklabel plugins`."""

import json

import click

from weaklabel.cli.base import Invocation, PluggedCommand
from weaklabel.registry.records import PluginError, Record


@click.command(cls=PluggedCommand)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--check", is_flag=True, help="Import each one too. Exit with 1 if any is broken.")
@click.pass_obj
def plugins(call: Invocation, as_json: bool, check: bool) -> None:
    """List what is installed, and by whom."""
    records = sorted(call.registry.records(), key=lambda record: record.kind)
    faults = [_fault(record) if check else None for record in records]
    rows = [
        {
            "name": record.name,
            "kind": record.kind,
            "distribution": record.provider,
            "summary": record.summary,
            "keywords": [word.name for word in record.keywords],
            "unavailable": record.missing or fault,
        }
        for record, fault in zip(records, faults, strict=True)
    ]
    cells = [
        [str(row[key]) for key in ("kind", "name", "distribution")]
        + [str(row["unavailable"] or row["summary"])]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, line, widths, strict=False)).rstrip() for line in cells)
    click.echo(json.dumps(rows, indent=2) if as_json else "\n".join(lines))
    if check and (any(faults) or call.registry.problems):
        raise PluginError("some plugins are broken")


def _fault(record: Record) -> str | None:
    try:
        if not record.missing:
            record.load()
    except PluginError as error:
        return str(error)
    return None
