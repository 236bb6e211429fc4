import dataclasses
import inspect
import json
import subprocess
import sys

import click
import numpy as np
import pytest

import weaklabel as wl
from weaklabel.cli import cli, main
from weaklabel.cli.base import PluggedCommand
from weaklabel.contracts.options import SearchOptions
from weaklabel.registry.keywords import DATA_KEYWORDS, RESERVED
from weaklabel.registry.manager import Registry

QUICK = {"target": "y", "trials": 2, "jobs": 1}


def hook(name, record):
    return f"@wl.hookimpl\ndef {name}():\n    yield {record}\n"


def labels(name, word):
    record = f"wl.SupervisionRecord('{name}', 'x:Y', keywords=[wl.Keyword('{word}', '')])"
    return hook("weaklabel_supervisions", record)


GOOD = hook("weaklabel_rules", "wl.RuleRecord('fine', 'weaklabel_plugins.rules.best:Best')")
FAULTS = {
    "import no_such_module": "No module named 'no_such_module'",
    "def broken(:": "SyntaxError",
    "wl.Range(0, 1.0, log=True)": "must start above 0",
    "raise SystemExit(3)": "SystemExit",
    "WEAKLABEL_API = 2": "targets plugin API 2, and this is 1",
    hook("weaklabel_modles", "1"): 'Did you mean "weaklabel_models"',
    "def weaklabel_models(): pass": "not marked with @weaklabel.hookimpl",
    "@wl.hookimpl\ndef weaklabel_trial_end(trail): pass": "trail",
    hook("weaklabel_models", "1 / 0"): "ZeroDivisionError",
    hook("weaklabel_models", "wl.RuleRecord('r', 'x:Y')"): "must yield ModelRecords",
    hook("weaklabel_models", "wl.ModelRecord('a.b', 'x:Y')"): "cannot name a plugin",
    hook("weaklabel_models", "wl.ModelRecord('linear', 'x:Y')"): "weaklabel already provides",
    hook("weaklabel_models", "wl.ModelRecord('pairs', 'x:Y')"): 'the supervision "pairs"',
    hook("weaklabel_encoders", "wl.EncoderRecord('e', 'x:Y')"): "declares no keyword",
    labels("mine", "lower"): 'weaklabel already has the keyword "lower"',
    labels("mine", "budget"): 'weaklabel already has the keyword "budget"',
    labels("mine", "My-Word"): "cannot be a keyword",
}


@pytest.mark.parametrize(("source", "cause"), FAULTS.items(), ids=range(len(FAULTS)))
def test_a_broken_plugin_is_named_and_left_out_whole(install, caplog, source, cause):
    sound = Registry().providers
    install("acme-broken", GOOD + source)
    registry = Registry()
    (problem,) = registry.problems
    assert "acme-broken" in problem
    assert cause in problem
    assert problem in caplog.text
    assert registry.providers == sound


def test_a_clash_names_both_distributions(install):
    install("acme-one", labels("one", "word"))
    install("acme-two", labels("two", "word"))
    registry = Registry()
    assert registry.find("supervision", "one").provider == "acme-one"
    assert "acme-two was not loaded: acme-one already has" in registry.problems[0]


def test_a_search_goes_on_without_a_broken_plugin(install, data):
    install("acme-broken", "import no_such_module")
    model = wl.autotune(data, models=["linear"], **QUICK)
    assert any("acme-broken" in note for note in model.summary["notes"])


@pytest.mark.parametrize("target", ["no_such_module:Model", "json:JSONDecoder"])
def test_a_broken_lazy_target_is_named(install, data, capsys, target):
    install("acme-lazy", hook("weaklabel_models", f"wl.ModelRecord('lazy', '{target}')"))
    model = wl.autotune(data, target="y", trials=1, jobs=1)
    assert any("acme-lazy" in note for note in model.summary["notes"])
    with pytest.raises(wl.PluginError, match='"lazy" from acme-lazy failed to load'):
        wl.autotune(data, models=["lazy"], **QUICK)
    with pytest.raises(SystemExit, match="1"):
        main(["plugins", "--check", "--json"])
    listed = {row["name"]: row for row in json.loads(capsys.readouterr().out)}
    assert "failed to load" in listed["lazy"]["unavailable"]
    assert listed["linear"]["unavailable"] is None


def test_an_event_hook_that_raises_is_switched_off(install, data):
    install("acme-events", "@wl.hookimpl\ndef weaklabel_trial_end(): raise KeyError('oops')")

    @dataclasses.dataclass
    class Listener:
        heard: list

        @wl.hookimpl
        def weaklabel_search_start(self, search):
            self.heard.append(len(search.results))

        @wl.hookimpl
        def weaklabel_trial_end(self, result):
            self.heard.append(result.status)

        @wl.hookimpl
        def weaklabel_search_end(self, search):
            self.heard.append(len(search.results))

    listener = Listener([])
    model = wl.autotune(data, models=["linear"], plugins=[listener], **QUICK)
    assert listener.heard == [0, "finished", "finished", 2]
    (note,) = (note for note in model.summary["notes"] if "acme-events" in note)
    assert "KeyError: 'oops'" in note


class Raises(wl.Constant):
    pilot = 9

    def fit(self, X, objective, context):
        raise RuntimeError("the first cause")


class Forgets(wl.Constant):
    def state(self):
        return {}


class GivesNan(wl.Constant):
    def predict(self, X):
        return np.full(len(X), np.nan)


def test_a_bad_model_fails_its_own_trial(data):
    models, plugins = ["raises", "gives_nan", "forgets", "linear"], [Raises, GivesNan, Forgets]
    model = wl.autotune(data, target="y", trials=4, jobs=1, models=models, plugins=plugins)
    board = model.leaderboard.set_index("model")
    assert board["status"].to_dict() == {
        "linear": "finished",
        **dict.fromkeys(models[:3], "failed"),
    }
    assert "the first cause" in board["error"]["raises"]
    assert "NaN" in board["error"]["gives_nan"]
    assert any("failed" in note for note in model.summary["notes"])


def test_the_first_cause_is_shown_if_every_trial_fails(data):
    with pytest.raises(wl.SearchError, match="the first cause"):
        wl.autotune(data, models=["raises"], plugins=[Raises], **QUICK)


@pytest.mark.parametrize(
    ("source", "cause"), [(None, "No such file"), ("1 / 0", "ZeroDivision"), ("x = 1", "hookimpl")]
)
def test_a_given_plugin_that_cannot_load_is_refused(tmp_path, capsys, source, cause):
    path = tmp_path / "mine.py"
    if source:
        path.write_text(source)
    with pytest.raises(SystemExit, match="2"):
        main(["plugins", "--plugin", str(path)])
    message = capsys.readouterr().err
    assert "mine.py" in message
    assert cause in message


def test_no_plugin_can_take_a_name_of_the_core():
    words = {*DATA_KEYWORDS, *(field.name for field in dataclasses.fields(SearchOptions))}
    for function in (wl.autotune, wl.train, wl.inspect, wl.WeakRegressor.fit):
        parameters = inspect.signature(function).parameters.values()
        words |= {each.name for each in parameters if each.kind != each.VAR_KEYWORD}
    for command in cli.commands.values():
        if isinstance(command, PluggedCommand) and command.kinds:
            options = [each for each in command.params if isinstance(each, click.Option)]
            words |= {each.name for each in command.params}
            words |= {flag.lstrip("-").replace("-", "_") for each in options for flag in each.opts}
    assert words - RESERVED == {"X"}  # and a keyword is never in capitals


def test_help_and_the_list_import_nothing_heavy():
    script = """
import contextlib, sys
from weaklabel.cli import main
for args in (["--help"], ["fit", "--help"], ["plugins"], ["new-plugin", "--help"]):
    with contextlib.suppress(SystemExit):
        main(args)
print({"numpy", "pandas", "torch", "xgboost", "optuna", "sklearn"} & set(sys.modules))
"""
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "--lower" in out
    assert out.endswith("set()\n")
