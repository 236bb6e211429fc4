import io
import json
import subprocess
import sys

import pandas as pd
import pytest

FIT = ["--id", "respondent", "--interval", "income", "--models", "linear", "--trials", "2"]
FIT += ["--jobs", "1"]
COLUMNS = ["respondent", "prediction", "median", "lower", "upper"]


def in_a_new_process(*args):
    return subprocess.run([sys.executable, *map(str, args)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def survey(checkout):
    return checkout / "examples/synthetic_survey.csv"


@pytest.fixture(scope="module")
def fitted(survey, tmp_path_factory):
    run = tmp_path_factory.mktemp("cli") / "run"
    done = in_a_new_process("-m", "weaklabel", "fit", survey, *FIT, "--out", run)
    assert done.returncode == 0, done.stderr
    return run, done


@pytest.fixture
def run(fitted):
    return fitted[0]


def test_fit_prints_results_to_stdout_and_notes_to_stderr(fitted):
    _, done = fitted
    assert "linear" in done.stdout
    assert "weaklabel predict" in done.stdout
    assert "Refused" in done.stderr
    assert "Refused" not in done.stdout
    assert "Warning" not in done.stderr


def test_the_run_folder(run, survey):
    summary = json.loads((run / "summary.json").read_text("utf-8"))
    assert (summary["rule"], summary["trials"]) == ("ensemble", 2)
    assert summary["estimated_rmse"] < summary["baseline_rmse"]
    assert len(pd.read_csv(run / "leaderboard.csv")) == 2
    estimates = pd.read_csv(run / "estimates.csv")
    assert estimates.columns.tolist() == COLUMNS
    assert estimates["respondent"].equals(pd.read_csv(survey)["respondent"])


def test_the_manual_explains_the_whole_run_folder(run, checkout):
    manual = (checkout / "docs/cli.md").read_text("utf-8")
    names = [*json.loads((run / "summary.json").read_text("utf-8"))]
    names += [path.name for path in run.glob("[a-z]*.*")]
    names += pd.read_csv(run / "leaderboard.csv").columns.tolist()
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_predict_prints_or_writes_the_same_csv(command, run, survey, tmp_path):
    printed = command("predict", run, survey)
    written = command("predict", run / "model.wlm", survey, "--out", tmp_path / "p.csv")
    assert (printed.status, written.status, written.out) == (0, 0, "")
    wide = pd.read_csv(io.StringIO(printed.out))
    pd.testing.assert_frame_equal(wide, pd.read_csv(tmp_path / "p.csv"))
    assert wide.columns.tolist() == COLUMNS
    narrow = pd.read_csv(io.StringIO(command("predict", run, survey, "--coverage", 0.5).out))
    assert ((wide["lower"] < narrow["lower"]) & (narrow["upper"] < wide["upper"])).all()


def test_evaluate_gives_json(command, run, survey):
    scores = json.loads(command("evaluate", run, survey, "--interval", "income", "--json").out)
    assert scores["rows"] == 500
    assert 0 < scores["loss"] < 1.5


def test_a_run_is_replaced_only_on_request(command, survey, tmp_path):
    (tmp_path / "model.wlm").write_text("an earlier model")
    refused = command("fit", survey, *FIT, "--out", tmp_path)
    assert (refused.status, "--overwrite" in refused.err) == (2, True)
    mistyped = command("fit", survey, *FIT, "--drop", "agee", "--out", tmp_path, "--overwrite")
    assert mistyped.status == 2
    assert (tmp_path / "model.wlm").read_text() == "an earlier model"
    assert command("fit", survey, *FIT, "--out", tmp_path, "--overwrite").status == 0
    assert command("predict", tmp_path, survey).status == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv --target y --out NEW", "absent.csv"),
        ("fit DATA --out NEW", "--interval"),
        ("fit DATA --interval incme --out NEW", 'Did you mean "income"'),
        ("fit DATA --target income --out NEW", "row 2"),
        ("fit DATA --interval income --set alpha --out NEW", "NAME=VALUE"),
        ("fit DATA --interval income --budget never --out NEW", "never"),
        ("fit DATA --interval income --out DATA", "folder"),
        ("fit DATA --interval income", "--out"),
        ("predict NEW DATA", "new"),
        ("predict DATA DATA", "not a weaklabel model"),
        ("predict RUN DATA --coverage 90", "0.9"),
        ("predict RUN DATA --out DATA", "overwrite"),
        ("evaluate RUN DATA", "no labels"),
    ],
)
def test_a_mistake_gets_status_2_and_a_message(command, run, survey, tmp_path, line, message):
    (data := tmp_path / "data.csv").write_bytes(survey.read_bytes())
    paths = {"DATA": data, "RUN": run, "NEW": tmp_path / "new"}
    done = command(*(paths.get(word, word) for word in line.split()))
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert data.read_bytes() == survey.read_bytes()


@pytest.mark.parametrize("line", ["--help", "fit --help", "plugins"])
def test_help_imports_nothing_heavy(line):
    done = in_a_new_process("-X", "importtime", "-m", "weaklabel", *line.split())
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert (done.returncode, "click" in imported) == (0, True)
    assert not imported & {"numpy", "optuna", "pandas", "torch", "xgboost"}


def test_predict_notes_a_category_that_training_never_saw(command, run, survey, tmp_path):
    (tmp_path / "new.csv").write_text(survey.read_text().replace("north", "Nord"))
    done = command("predict", run, tmp_path / "new.csv")
    assert (done.status, '"Nord"' in done.err) == (0, True)
    assert command("predict", run, survey).err == ""
