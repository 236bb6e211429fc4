"""`weaklabel new-plugin`."""

import shlex
from pathlib import Path

import click

from weaklabel.cli.base import Invocation
lazy from weaklabel.cli.scaffold import Scaffold


@click.command("new-plugin")
@click.argument("name")
@click.option(
    "--kind",
    required=True,
    type=click.Choice(["supervision", "model", "rule"]),
    help="A label type, a base model or a selection rule.",
)
@click.option("--out", type=Path, metavar="DIR", help="The package's folder.  [default: NAME]")
@click.pass_obj
def new_plugin(call: Invocation, name: str, kind: str, out: Path | None) -> None:
    """Write an installable plugin package, with a working example and tests."""

    scaffold, folder = Scaffold(name, kind), out or Path(name)
    for path in scaffold.write(folder, call.registry):
        click.echo(f"Wrote {path}")
    click.echo(
        f"\nNext:\n  cd {shlex.quote(str(folder))}\n  pip install -e '.[test]'\n  pytest\n"
        f"  weaklabel fit DATA.csv {scaffold.flags} --out run"
    )
