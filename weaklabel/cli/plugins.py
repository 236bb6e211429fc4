"""`weaklabel plugins`."""

from __future__ import annotations

import json

import click

from weaklabel.cli.base import Invocation, PluggedCommand, note


@click.command(cls=PluggedCommand)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def plugins(call: Invocation, as_json: bool) -> None:
    """List what is installed, and by whom."""
    rows = [
        {
            "name": record.name,
            "kind": record.kind,
            "distribution": call.registry.providers[record.kind, record.name],
            "summary": record.summary,
            "unavailable": record.missing,
        }
        for record in sorted(call.registry.records(), key=lambda record: record.kind)
    ]
    for problem in call.registry.problems:
        note(f"Warning: {problem}")
    lines = (
        f"{r['kind']:<12} {r['name']:<14} {r['distribution']:<12} "
        f"{r['unavailable'] or r['summary']}"
        for r in rows
    )
    click.echo(json.dumps(rows, indent=2) if as_json else "\n".join(lines))
