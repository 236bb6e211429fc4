"""The `weaklabel` command. Each subcommand imports what it needs only when it runs."""

import sys
import time
from collections.abc import Sequence

import click

from weaklabel.base.errors import InputError, WeakLabelError
from weaklabel.cli.answers import impute, stats
from weaklabel.cli.base import Invocation, plugin_files
from weaklabel.cli.fit import fit
from weaklabel.cli.inspection import inspect, suggest
from weaklabel.cli.new_plugin import new_plugin
from weaklabel.cli.plugins import plugins
from weaklabel.cli.use import evaluate, explain, predict
from weaklabel.registry.manager import Registry


@click.group(
    commands=[fit, predict, explain, stats, impute, evaluate, inspect, suggest, plugins, new_plugin]
)
@click.version_option(package_name="weaklabel")
def cli() -> None:
    """Learn to predict a number when nobody recorded the number."""


def main(args: Sequence[str] | None = None) -> None:
    """Run the command. The exit status is 2 if the input or the options are at fault."""
    began, args = time.time(), sys.argv[1:] if args is None else list(args)
    try:
        cli.main(args, "weaklabel", obj=Invocation(Registry(plugin_files(args)), began))
    except (WeakLabelError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError as error:
        asked = f" ({error})" if str(error) else ""
        click.echo(f"Error: out of memory{asked}. Use fewer rows, columns or --jobs", err=True)
        sys.exit(1)
