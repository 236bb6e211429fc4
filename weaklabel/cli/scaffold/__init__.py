"""Writes a new plugin package from the templates beside this file."""

from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from weaklabel.base.errors import InputError
from weaklabel.registry.keywords import Keyword
from weaklabel.registry.manager import Registry
from weaklabel.registry.records import API_VERSION, HOOKS, PluginError, check_name


@dataclass(frozen=True)
class Scaffold:
    """A package that registers one working plugin of this `kind` under this `name`."""

    name: str
    kind: str

    def __post_init__(self) -> None:
        check_name(self.name)

    @property
    def word(self) -> str:
        """The name as a Python identifier."""
        return self.name.lower().replace("-", "_")

    @property
    def package(self) -> str:
        # The prefix keeps a plugin named after its library, such as "catboost", from hiding it.
        stem = self.word.removeprefix("weaklabel_")
        return f"weaklabel_{stem}" + ("_extra" if stem == "plugins" else "")

    @property
    def keywords(self) -> list[Keyword]:
        names = [self.word, f"{self.word}_step"] if self.kind == "supervision" else []
        return [Keyword(name, "") for name in names]

    @property
    def flags(self) -> str:
        """The flags of a `weaklabel fit` that uses it."""
        if self.kind == "supervision":
            return f"{self.keywords[0].flag} COL"
        return f"--target COL {'--models' if self.kind == 'model' else '--rule'} {self.name}"

    def files(self) -> dict[str, str]:
        """The text of each file, by its path in the package's folder."""
        values = {
            "name": self.name,
            "kind": self.kind,
            "word": self.word,
            "package": self.package,
            "distribution": self.package.replace("_", "-"),
            "cls": self.word.title().replace("_", "") + self.kind.title(),
            "flags": self.flags,
            "api": API_VERSION,
            "version": version("weaklabel"),
        }
        templates = {
            "pyproject.toml": "pyproject.toml",
            "README.md": "README.md",
            f"{self.package}/__init__.py": f"{self.kind}_hooks.py",
            f"{self.package}/{self.kind}.py": f"{self.kind}.py",
            f"tests/test_{self.word}.py": f"{self.kind}_tests.py",
        }
        folder = files(__name__) / "templates"
        return {
            path: Template((folder / f"{name}.in").read_text("utf-8")).substitute(values)
            for path, name in templates.items()
        }

    def write(self, folder: Path, registry: Registry) -> list[Path]:
        """Write the package, unless it could not be loaded or would replace a file."""
        try:
            registry.check(HOOKS[f"weaklabel_{self.kind}s"](self.name, "", "", self.keywords))
        except PluginError as error:
            raise InputError(f"{error}. Choose another name") from None
        texts = {folder / path: text for path, text in self.files().items()}
        for path in texts:
            for taken in (path, *(parent for parent in path.parents if not parent.is_dir())):
                if taken.exists():
                    raise InputError(f"{taken} already exists. Choose another folder with --out")
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        return list(texts)
