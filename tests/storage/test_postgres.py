"""A real PostgreSQL server on loopback, which these tests start."""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import tempfile
import traceback
from pathlib import Path

import optuna
import pytest

import weaklabel as wl
from weaklabel.base.archive import read_archive

pytest.importorskip("psycopg")
PASSWORD = "tangerine-otter"


@pytest.fixture(scope="module")
def address():
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not any(found):
        pytest.skip("PostgreSQL is not installed")
    programs = Path(next(filter(None, found))).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *flags):
            command = [programs / program, "-D", "data", *flags]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "tester", "-A", "scram-sha-256", "--pwfile=password", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def test_a_killed_search_resumes_from_postgres(fit_process, fit, address, tmp_path):
    url, run = f"postgresql://tester:{PASSWORD}@{address}", tmp_path / "run"
    killed = fit_process("--trials", "9", "--jobs", "1", "--storage", url, SIGNAL_AFTER="SIGKILL 3")
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    with pytest.raises(wl.InputError, match="same --storage"):
        fit(tmp_path / "data.csv", trials=2, out=run, resume=True)
    model = fit(tmp_path / "data.csv", trials=2, out=run, resume=True, storage=url)

    study = optuna.load_study(study_name=model.study.study_name, storage=url)
    assert sorted(t.state.name for t in study.trials) == ["COMPLETE"] * 5 + ["FAIL"] * 3
    assert model.summary["trials"] == 5
    written = [path.read_bytes() for path in run.rglob("*") if path.is_file()]
    unpacked = [repr(read_archive(path)) for path in run.rglob("*.[zw][il][pm]")]
    assert PASSWORD not in repr([written, unpacked, killed.stdout, killed.stderr])


def test_a_pickled_model_has_no_password(fit, address):
    model = fit(trials=2, storage=f"postgres://tester:{PASSWORD}@{address}")
    pickled = pickle.dumps(model)
    assert PASSWORD.encode() not in pickled
    assert pickle.loads(pickled).study.best_params == model.study.best_params


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://tester:wrong-otter@{}",
        "postgresql://tester@{}?password=wrong-otter",
        "postgresql://tester:otter@127.0.0.1:otter/postgres",
        "postgresql:/tester:otter@{}",
        "nosuchbase://tester:otter@{}",
    ],
)
def test_a_bad_url_is_refused_without_its_password(fit, address, tmp_path, url):
    with pytest.raises(wl.InputError, match="cannot open the storage") as caught:
        fit(trials=1, out=tmp_path / "run", storage=url.format(address))
    assert "otter" not in "".join(traceback.format_exception(caught.value))
    assert not list(tmp_path.iterdir())
