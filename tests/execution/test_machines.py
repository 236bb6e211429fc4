"""Machines and processes that are less accommodating than a developer's."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import optuna
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import weaklabel as wl
from weaklabel.execution import memory
from weaklabel.execution.local import LocalWorkers
from weaklabel.execution.process import Worker
from weaklabel.registry.manager import Registry

GIB = 2**30
LOOP = """
from weaklabel import compiled

@compiled("int64(int64)", cache=True)
def double(x):
    return 2 * x

print(double(21))
"""


def test_loops_compile_with_nowhere_to_cache_them(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # unlike a folder's permissions, a file in the way stops root too
    (tmp_path / "loop.py").write_text(LOOP)
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    command = [sys.executable, tmp_path / "loop.py"]
    done = subprocess.run(command, env=os.environ | homes, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("42\n", "")


def test_a_print_at_start_up_does_not_kill_a_worker(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('hello\\n' * 20_000, end='!', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    worker = Worker()
    try:
        assert worker.ask("builtins:len", bytes(200_000)) == 200_000
    finally:
        worker.close()


def test_overlapping_searches_restore_blas_and_logging(fit, request):
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def pausing(reached, until):
        return fit(trials=1, callbacks=[lambda *_: reached.set() or until.wait(60)])

    def settings():
        pools = [each for each in threadpool_info() if each["user_api"] == "blas"]
        return [each["num_threads"] for each in pools], optuna.logging.get_verbosity()

    fit(trials=1)  # so that every library is loaded
    request.addfinalizer(threadpool_limits(2, "blas").restore_original_limits)
    with threadpool_limits():  # after which other threads may set the limit
        pass
    with ThreadPoolExecutor(2) as threads:
        before = settings()
        first = threads.submit(pausing, first_in, second_in)
        first_in.wait(60)
        second = threads.submit(pausing, second_in, first_out)
        first.result()
        meanwhile = settings()
        first_out.set()
        second.result()
        assert meanwhile == ([1] * len(before[0]), optuna.logging.ERROR)
        assert settings() == before


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Stands in for Linux's accounts of memory."""
    monkeypatch.setattr(memory, "_ROOT", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(str(text))

    return write


@pytest.mark.parametrize(
    ("line", "folder", "limit", "used"),
    [("0::/a/b", "a", "max", "anon"), ("4:memory:/a/b", "memory", "limit_in_bytes", "total_rss")],
)
def test_jobs_keep_within_a_container(machine, line, folder, limit, used):
    assert memory.room_for(64) == 64
    machine({"proc/meminfo": f"MemTotal: 99999999 kB\nMemAvailable:  {12 * 2**20} kB\n"})
    assert memory.room_for(64) == 39
    machine(
        {
            "proc/self/cgroup": f"5:cpu:/\n{line}\n",
            "sys/fs/cgroup/a/b/memory.max": "max\n",
            f"sys/fs/cgroup/{folder}/memory.{limit}": 4 * GIB,
            f"sys/fs/cgroup/{folder}/memory.stat": f"file {GIB}\n{used} {GIB}\n",
        }
    )
    assert memory.room_for(64) == 9
    assert memory.room_for(64, 10**6, GIB) == 1


@pytest.mark.parametrize(("jobs", "slots"), [(None, 1), (2, 2)])
def test_large_data_lowers_only_the_default_jobs(fit, machine, monkeypatch, jobs, slots):
    machine({"proc/meminfo": f"MemAvailable: {2**20} kB\n"})
    monkeypatch.setattr("weaklabel.execution.process.cores", lambda: 2)
    monkeypatch.setattr(memory, "_ROW_BYTES", 2**22)
    seen, submit = set(), LocalWorkers.submit
    monkeypatch.setattr(
        LocalWorkers, "submit", lambda it, job: seen.add(it.slots) or submit(it, job)
    )
    fit(trials=1, jobs=jobs)
    assert seen == {slots}


@pytest.mark.filterwarnings("ignore:.*GPU")
@pytest.mark.parametrize(("built", "advice"), [(True, "driver"), (False, "not xgboost-cpu")])
def test_xgboost_says_why_it_has_no_gpu(fit, monkeypatch, built, advice):
    monkeypatch.setattr("weaklabel.execution.devices.has_cuda", lambda: True)
    monkeypatch.setattr("xgboost.build_info", lambda: {"USE_CUDA": built})
    monkeypatch.setattr("xgboost.Booster.save_config", lambda _: '{"device":"cpu"}')
    with pytest.raises(wl.InputError, match=advice):
        fit(models=["xgboost"], trials=1, device="cuda", params={"xgboost.rounds": 2})


@pytest.mark.parametrize(
    ("kind", "name", "library"), [("model", "mlp", "torch"), ("encoder", "smiles", "rdkit")]
)
def test_a_missing_library_is_named(monkeypatch, kind, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    assert Registry().find(kind, name).missing.endswith(f": pip install {library}")
