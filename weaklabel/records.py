"""The small named records that plugins register.

A record points at its implementation lazily, so listing plugins imports nothing heavy.
"""

from __future__ import annotations

import importlib.util
import pkgutil
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from weaklabel.errors import InputError

API_VERSION = 1


@dataclass(frozen=True)
class Keyword:
    """A keyword of `autotune`, which is also a flag of `weaklabel fit`.

    Parameters
    ----------
    name : the Python keyword. The flag is the same word, with `-` for `_`.
    help : one line for `--help`.
    kind : what it takes. A `column` is a column's name, or an array with a value for each row;
        `columns` is one or more names; a `table` is a file, a frame or an array; a `value` is
        passed on as it is, which from the command line means as text.
    metavar : how `--help` shows the value.
    """

    name: str
    help: str
    kind: Literal["column", "columns", "table", "value"] = "column"
    metavar: str | None = None


@dataclass(frozen=True)
class Record:
    """A named implementation.

    Parameters
    ----------
    name : how users and model files refer to it.
    target : the class, or `"package.module:Class"` to import it when it is first needed.
    summary : one line for `weaklabel plugins`.
    keywords : the keywords that it reads (supervisions and encoders).
    requires : modules that must be installed.
    install : the command that installs them.
    default : whether a search includes it unless told otherwise (models).
    """

    kind: ClassVar[str]
    name: str
    target: str | type
    summary: str = ""
    keywords: tuple[Keyword, ...] = ()
    requires: tuple[str, ...] = ()
    install: str = ""
    default: bool = True

    @property
    def missing(self) -> str | None:
        """Why it cannot be used on this machine, if it cannot."""
        absent = [module for module in self.requires if not importlib.util.find_spec(module)]
        if not absent:
            return None
        command = self.install or f"pip install {' '.join(absent)}"
        return f'the {self.kind} "{self.name}" needs {" and ".join(absent)}: {command}'

    def load(self) -> Any:
        """Import and return the implementation."""
        if reason := self.missing:
            raise InputError(reason)
        return pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target


class SupervisionRecord(Record):
    """A label type: a subclass of `Supervision`."""

    kind = "supervision"


class ModelRecord(Record):
    """A base model: a subclass of `Model`."""

    kind = "model"


class RuleRecord(Record):
    """A selection rule: a subclass of `Rule`."""

    kind = "rule"


class EncoderRecord(Record):
    """A feature encoder: a subclass of `Encoder`. Its first keyword names the columns."""

    kind = "encoder"
