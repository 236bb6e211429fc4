"""What the subcommands share: the plugins, and the flags that plugins declare."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from weaklabel.base.errors import InputError
from weaklabel.registry.keywords import DATA_KEYWORDS, SEARCH_KEYWORDS, Keyword
from weaklabel.registry.manager import Registry
lazy from weaklabel.tables import check_format, write_table

_METAVARS = {"column": "COL", "columns": "A,B", "table": "FILE", "value": "VALUE"}


@dataclass(frozen=True)
class Invocation:
    """One run of the command: its plugins, and the `time.time()` at which it began."""

    registry: Registry
    began: float

    def files(self, keywords: Mapping[str, Any]) -> list[str]:
        """The files of labels that these keywords name."""
        words = self.registry.keywords("supervision").values()
        given = (keywords.get(word.name) or [] for word in words if word.kind == "table")
        return [path for each in given for path in ([each] if isinstance(each, str) else each)]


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


def _flags(words: Mapping[str, Keyword], command: Any) -> Any:
    for word in reversed(list(words.values())):
        kind = int if word.metavar == "N" else str
        command = click.option(word.flag, type=kind, metavar=word.metavar, help=word.help)(command)
    return command


def column_options(command: Any) -> Any:
    """The flags that give columns their roles."""
    return _flags(DATA_KEYWORDS, command)


def search_options(command: Any) -> Any:
    """The flags that steer a search. `--set` arrives as `params`."""
    text = "Fix a parameter, as in linear.alpha=0, or give a range to search, as in 0.1..10."
    fixed = click.option(
        "--set", "params", multiple=True, metavar="NAME=VALUE", callback=_settings, help=text
    )
    return _flags(SEARCH_KEYWORDS, fixed(command))


def _settings(ctx: click.Context, param: click.Parameter, settings: list[str]) -> dict[str, str]:
    for setting in settings:
        if "=" not in setting:
            raise InputError(f'--set takes NAME=VALUE, such as linear.alpha=0; got "{setting}"')
    return {name.strip(): value for name, _, value in (s.partition("=") for s in settings)}


def encoding_option(command: Any) -> Any:
    """`--encoding` alone, for a command that takes no other column flag."""
    return _flags({"encoding": DATA_KEYWORDS["encoding"]}, command)


def out_option(command: Any) -> Any:
    """Where a table goes."""
    text = "A .csv, .tsv, .jsonl, .parquet or .xlsx file. Default: print CSV."
    return click.option("--out", type=Path, metavar="FILE", help=text)(command)


def check_out(out: Path | None, *inputs: str | Path | None) -> None:
    """Before any work is done, refuse a file that cannot be written or that is an input."""
    if out is None:
        return
    check_format(out)
    if out.resolve() in [Path(path).expanduser().resolve() for path in inputs if path]:
        raise InputError(f"--out {out} would overwrite an input. Choose another file")


def deliver(frame: Any, notes: Iterable[str], out: Path | None) -> None:
    """Give the notes, and write the table."""
    for text in dict.fromkeys(notes):
        note(f"Note: {text}")
    write_table(frame, out or sys.stdout)


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(text, err=True)
