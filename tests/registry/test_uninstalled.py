import pickle
import subprocess
import sys

import numpy as np
import pytest

import weaklabel as wl
from weaklabel.cli import main
from weaklabel.registry.manager import Registry

SOURCE = """
import dataclasses, functools, os, typing
import numpy as np
import weaklabel as wl
lazy import absent_library
lazy import xml.dom.minidom
lazy from fractions import Fraction

if typing.TYPE_CHECKING:
    from numpy.typing import NDArray

type Kind = typing.Literal["a", "b"]
type Tree[T] = T | list[Tree[T]]
type Array = NDArray[np.float64]

@dataclasses.dataclass
class Helper[T: NDArray]:
    value: Tree[int] = 1
    spare: NDArray | None = None

def first[**P, T](*values: T, unused: Array = None) -> T:
    return values[0]

class {cls}(wl.Model):
    coef: NDArray

    @functools.cached_property
    def _one(self) -> Tree[int]:
        assert typing.get_args(Kind.__value__) == ("a", "b") and Tree[int].__origin__ is Tree
        assert xml.dom.minidom.parseString("<a/>") and Array.__name__ == "Array"
        try:
            return absent_library.one
        except ImportError:
            return first(Helper().value * int(Fraction(2, 2)))

    def fit(self, X: NDArray, objective: wl.Objective, context, *, power: Array = 1) -> None:
        self.coef = wl.newton_fit(X, objective, self._one**power).coef
        self.process = os.getpid()

    def predict(self, X: Array) -> NDArray:
        return X @ self.coef
"""
HOOKS = """
@wl.hookimpl
def weaklabel_models():
    yield wl.ModelRecord("{name}", __name__ + ":{cls}")
"""
SCRIPT = """
import importlib.util, pickle

spec = importlib.util.spec_from_file_location("loaded_by_path", "hidden/module.py")
module = importlib.sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)

class Exact(wl.Supervision):
    def __init__(self, table, exact):
        self.floors = self.ceilings = table.numbers(exact)

    def term(self, link):
        y = link.transform.forward(self.floors)
        loss = lambda u, sigma, y: wl.interval_loss(u, sigma, y, y, link.noise)
        return wl.LabelTerm(np.ones(len(y), bool), loss, y=y)

class Even(wl.Rule):
    def select(self, candidates):
        return wl.Selection(dict.fromkeys(range(len(candidates.results)), 1.0))

names = ["in_notebook", "record", "file", "module"]
plugins = [InNotebook, wl.ModelRecord("record", InNotebook), "hidden/file.py", module, Exact, Even]
model = wl.autotune(
    "data.csv", exact="y", models=names, rule="even", plugins=plugins, trials=4, jobs=2
)
assert list(model.leaderboard["error"]) == [""] * 4, list(model.leaderboard["error"])
copy = pickle.loads(pickle.dumps(model))
assert list(copy.predict("data.csv")) == list(model.predict("data.csv"))
for member in model.blend.members:
    print(member.name, member.model.process != os.getpid())
"""


def plugin_file(folder, name):
    path = folder / f"{name}.py"
    path.write_text((SOURCE + HOOKS).format(name=name, cls="Mine"))
    return path


def test_every_form_of_plugin_reaches_the_workers(tmp_path, data):
    data.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "hidden").mkdir()
    for name in ("file", "module"):
        plugin_file(tmp_path / "hidden", name)
    script = SOURCE.format(cls="InNotebook") + SCRIPT
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    lines = sorted(done.stdout.decode().splitlines())
    assert lines == ["file True", "in_notebook True", "module True", "record True"]


def test_a_model_from_a_file_pickles_and_needs_the_file_to_load(tmp_path, data):
    path = plugin_file(tmp_path, "mine")
    model = wl.train(data, target="y", model="mine", plugins=[path])
    Registry([path])  # a second reading of the file must not orphan the first one's classes
    copy = pickle.loads(pickle.dumps(model))
    assert copy.registry.find("model", "mine").name == "mine"
    np.testing.assert_array_equal(copy.predict(data), model.predict(data))
    model.save(tmp_path / "m.wlm")
    loaded = wl.load(tmp_path / "m.wlm", plugins=path)
    np.testing.assert_allclose(loaded.predict(data), model.predict(data))
    with pytest.raises(wl.InputError, match='no installed plugin provides the model "mine"'):
        wl.load(tmp_path / "m.wlm")


def test_an_edited_file_is_read_again(tmp_path):
    path = plugin_file(tmp_path, "one")
    assert Registry([path, str(path)]).find("model", "one")
    path.write_text(path.read_text().replace('"one"', '"two"'))
    assert Registry([path]).find("model", "two")


def test_a_keyword_is_declared_once(tmp_path, capsys):
    path = tmp_path / "mine.py"
    path.write_text(
        "import weaklabel as wl\n"
        "class Mine(wl.Supervision): pass\n"
        "@wl.hookimpl\n"
        "def weaklabel_supervisions():\n"
        "    return wl.SupervisionRecord('mine', Mine, '', wl.Keyword('my_word', 'Mine!', 'table'))"
    )
    for command in ("fit", "evaluate", "inspect"):
        with pytest.raises(SystemExit, match="0"):
            main([command, f"--plugin={path}", "--help"])
        assert "--my-word FILE Mine!" in " ".join(capsys.readouterr().out.split())
