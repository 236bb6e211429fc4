"""What the subcommands share: the plugins, and the flags that plugins declare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import click

from weaklabel.registry.manager import Registry
from weaklabel.registry.records import Keyword

_METAVARS = {"column": "COL", "columns": "A,B", "table": "FILE", "value": "VALUE"}


@dataclass(frozen=True)
class Invocation:
    """One run of the command: its plugins, and the `time.time()` at which it began."""

    registry: Registry
    began: float


def plugin_files(args: Sequence[str]) -> list[str]:
    """The values of `--plugin`. They are needed before parsing, because plugins add flags."""
    spaced = [value for flag, value in pairwise(args) if flag == "--plugin"]
    joined = [arg.removeprefix("--plugin=") for arg in args if arg.startswith("--plugin=")]
    return spaced + joined


class PluggedCommand(click.Command):
    """A command with `--plugin`, and a flag for each keyword of these `kinds` of plugin."""

    def __init__(self, *args: Any, kinds: Sequence[str] = (), **options: Any) -> None:
        super().__init__(*args, **options)
        self.kinds = kinds
        self.params.append(
            click.Option(
                ["--plugin"],
                multiple=True,
                expose_value=False,
                metavar="FILE.py",
                help="Load a plugin that is not installed.",
            )
        )

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        registry = ctx.obj.registry
        words = [word for kind in self.kinds for word in registry.keywords(kind).values()]
        return [*map(_option, words), *super().get_params(ctx)]


def _option(word: Keyword) -> click.Option:
    metavar = word.metavar or _METAVARS[word.kind]
    if word.kind != "table":
        return click.Option([word.flag], metavar=metavar, help=word.help)
    # Otherwise a second file would silently replace the first.
    return click.Option(
        [word.flag], metavar=metavar, help=word.help, multiple=True, callback=_one_or_list
    )


def _one_or_list(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> Any:
    return values[0] if len(values) == 1 else list(values) or None


def column_options[F: Callable[..., Any]](command: F) -> F:
    """The flags that give columns their roles."""
    options = [
        ("--bounds", "LOW,HIGH", "The values that the target can take, such as 0,inf."),
        ("--id", "COL", "Names the rows. Never a feature; copied to outputs."),
        ("--features", "A,B", "The features. Default: every column that no option names."),
        ("--drop", "A,B", "Columns that are not features."),
        ("--weight", "COL", "Row weights."),
        ("--group", "COL", "Rows of one group stay in one fold."),
        ("--order", "COL", "Rows are a time series, and folds are blocks in time."),
    ]
    command = click.option("--window", type=int, metavar="N", help="A row sees the last N rows.")(
        command
    )
    for flag, metavar, text in reversed(options):
        command = click.option(flag, metavar=metavar, help=text)(command)
    return command


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(text, err=True)
