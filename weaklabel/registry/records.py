"""The small named records that plugins register.

A record points at its implementation lazily, so listing plugins imports nothing heavy.
"""

import importlib.util
import pkgutil
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from weaklabel.base.errors import InputError, WeakLabelError
from weaklabel.registry.keywords import Keyword

#: A plugin may state the version that it was written for, as `WEAKLABEL_API`.
API_VERSION = 1


class PluginError(WeakLabelError):
    """A plugin is at fault. The message names whoever provides it."""


def check_name(name: str) -> None:
    """Refuse a name that `--models A,B` or `--set NAME.x=1` could not spell."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(
            f'"{name}" cannot name a plugin. Start with a letter, and use letters and digits '
            "joined by - or _"
        )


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
    provider : the distribution or file that it came from. The registry fills it in.
    """

    kind: ClassVar[str]
    #: The public name of the class that the target must extend.
    base: ClassVar[str]
    name: str
    target: str | type
    summary: str = ""
    keywords: Sequence[Keyword] = ()
    requires: Sequence[str] = ()
    install: str = ""
    default: bool = True
    provider: str = field(default="plugins=", compare=False)

    def __post_init__(self) -> None:
        check_name(self.name)
        for name, single in (("keywords", Keyword), ("requires", str)):
            value = getattr(self, name)
            values = (value,) if isinstance(value, Keyword | str) else tuple(value)
            if not all(isinstance(each, single) for each in values):
                raise InputError(f"each of the {name} of {self} must be a {single.__name__}")
            object.__setattr__(self, name, values)
        if self.kind in ("supervision", "encoder") and not self.keywords:
            raise InputError(f"{self} declares no keyword, so nobody could ask for it")

    def __str__(self) -> str:
        return f'the {self.kind} "{self.name}"'

    @property
    def missing(self) -> str | None:
        """Why it cannot be used on this machine, if it cannot."""
        packages = (module.partition(".")[0] for module in self.requires)
        absent = [package for package in packages if not importlib.util.find_spec(package)]
        if not absent:
            return None
        command = self.install or f"pip install {' '.join(absent)}"
        return f"{self} needs {' and '.join(absent)}: {command}"

    def load(self) -> Any:
        """Import and return the implementation. Raises `PluginError` if it is broken."""
        if reason := self.missing:
            raise InputError(reason)
        try:
            target = self.target
            found = pkgutil.resolve_name(target) if isinstance(target, str) else target
            if not self.accepts(found):
                raise TypeError(f"{found!r} is not a subclass of weaklabel.{self.base}")
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise PluginError(f"{self} from {self.provider} failed to load: {cause}") from error
        return found

    @classmethod
    def accepts(cls, target: object) -> bool:
        """Whether this is a class that a record of this kind may point at."""
        base = pkgutil.resolve_name(f"weaklabel:{cls.base}")
        return isinstance(target, type) and issubclass(target, base)


class SupervisionRecord(Record):
    """A label type: a subclass of `Supervision`."""

    kind, base = "supervision", "Supervision"


class ModelRecord(Record):
    """A base model: a subclass of `Model`."""

    kind, base = "model", "Model"


class RuleRecord(Record):
    """A selection rule: a subclass of `Rule`."""

    kind, base = "rule", "Rule"


class EncoderRecord(Record):
    """A feature encoder: a subclass of `Encoder`. Its first keyword names the columns."""

    kind, base = "encoder", "Encoder"


#: Each registration hook, with the record that it yields.
HOOKS: dict[str, type[Record]] = {
    f"weaklabel_{each.kind}s": each
    for each in (SupervisionRecord, ModelRecord, RuleRecord, EncoderRecord)
}
