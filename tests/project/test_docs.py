import dataclasses
import inspect
import re

import pytest

import weaklabel as wl
from weaklabel import testing
from weaklabel.registry import hookspecs
from weaklabel.testing.suite import Suite

HOOKS = [name for name in vars(hookspecs) if name.startswith("weaklabel_")]
CONTRACTS = ["Supervision", "Model", "Rule", "Encoder", "Context", "Candidates", "Selection"]


@pytest.fixture(scope="module")
def reference(checkout):
    return "".join(
        (checkout / "docs" / page).read_text("utf-8") for page in ("api.md", "plugin-api.md")
    )


@pytest.fixture(scope="module")
def words(reference):
    """Every word that the reference sets as code."""
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", reference))))


@pytest.mark.parametrize("name", HOOKS)
def test_a_hook_is_documented_with_its_arguments(reference, name):
    hook = getattr(hookspecs, name)
    assert hook.__doc__
    assert f"| `{name}({', '.join(inspect.signature(hook).parameters)})` |" in reference


def test_every_public_name_loads_and_is_documented(words):
    assert not [name for name in wl.__all__ if inspect.ismodule(getattr(wl, name))]
    assert not {*wl.__all__, *testing.__all__} - words


@pytest.mark.parametrize("name", [*CONTRACTS, "Predictor"])
def test_every_member_of_a_contract_is_documented(words, name):
    contract = getattr(wl, name)
    members = {member for member in dir(contract) if not member.startswith("_")}
    if dataclasses.is_dataclass(contract) and name in CONTRACTS:
        members |= {field.name for field in dataclasses.fields(contract)}
    assert not members - words


def test_every_check_is_documented(reference):
    for suite in Suite.__subclasses__():
        for check in suite.checks():
            assert f"| {suite.kind} | `{check}` |" in reference


def test_the_scikit_learn_page_runs(blocks, tmp_path, monkeypatch):
    pytest.importorskip("plotly")
    monkeypatch.chdir(tmp_path)
    scope = {}
    for _, _, code in blocks("scikit-learn.md"):
        exec(code, scope)
    assert 5 <= len(scope["model"].study.trials) < 30
