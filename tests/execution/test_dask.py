"""A real scheduler and worker processes, on loopback."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest

import weaklabel as wl

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def held(client):
    """The problems that each worker holds."""
    found = client.run(lambda dask_worker: [n for n in dask_worker.plugins if "weaklabel" in n])
    return list(found.values())


def test_dask_agrees_exactly_with_one_job(fit, frame, client):
    keywords = {"models": ["linear", "steps"], "trials": 12, "seed": 2}
    seen = []
    remote = fit(
        scheduler=client.scheduler.address,
        callbacks=[lambda *_: seen.append(held(client))],
        **keywords,
    )
    np.testing.assert_array_equal(remote.predict(frame), fit(**keywords).predict(frame))
    [name] = seen[0][0]
    assert seen == [[[name], [name]]] * 12
    assert held(client) == [[], []]


def test_a_plugin_runs_on_the_workers_of_a_given_client(fit, client):
    model = fit(scheduler=client, budget=1, rule="best")
    assert model.blend.members[0].model.pid in client.run(os.getpid).values()
    assert client.status == "running"


def test_the_data_of_a_killed_driver_is_cleared_by_the_next(fit, client):
    client.register_plugin(distributed.WorkerPlugin(), "weaklabel/Client-gone/0")
    fit(scheduler=client, trials=1)
    assert held(client) == [[], []]


def test_an_address_with_no_scheduler_is_refused(fit, monkeypatch):
    monkeypatch.setattr("weaklabel.execution.dask._CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(wl.InputError, match="cannot reach a Dask scheduler"):
            fit(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}", trials=1)


def test_cuda_is_checked_on_the_workers(fit, client, monkeypatch):
    monkeypatch.setattr("weaklabel.execution.dask.has_cuda", lambda: False)
    with pytest.raises(wl.InputError, match=r"Dask worker at .* no CUDA device"):
        fit(scheduler=client, trials=1, device="cuda")


def test_a_killed_worker_costs_nothing(fit, frame, client, tmp_path):
    params = {"steps.trouble": "die", "steps.marker": str(tmp_path / "once")}
    model = fit(scheduler=client, trials=6, params=params)
    assert (tmp_path / "once").exists()
    np.testing.assert_array_equal(model.predict(frame), fit(trials=6).predict(frame))


def test_a_closed_client_leaves_the_finished_trials(fit, client, tmp_path):
    own = distributed.Client(client.scheduler.address, set_as_default=False)
    model = fit(scheduler=own, trials=20, out=tmp_path, callbacks=[lambda *_: own.close()])
    assert any("Dask scheduler was lost" in note for note in model.summary["notes"])
    assert fit(trials=1, out=tmp_path, resume=True).summary["trials"] == model.summary["trials"] + 1


SCHEDULER = """
import asyncio, sys
sys.modules["weaklabel"] = None
from distributed import Scheduler

async def main():
    async with Scheduler(host="127.0.0.1", port=0, dashboard_address="127.0.0.1:0") as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()

asyncio.run(main())
"""


def test_a_scheduler_needs_no_weaklabel_and_its_death_leaves_a_model(fit, frame, caplog):
    started = [subprocess.Popen([sys.executable, "-c", SCHEDULER], stdout=subprocess.PIPE)]
    try:
        with started[0].stdout as output:
            address = output.readline().decode().strip()
        flags = "--no-nanny --no-dashboard --nthreads 1 --host 127.0.0.1"
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *flags.split()]
        started.append(subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"]))
        model = fit(scheduler=address, trials=50, callbacks=[lambda *_: started[0].kill()])
    finally:
        for process in started:
            process.kill()
            process.wait()
    assert 1 <= model.summary["trials"] < 50
    assert set(model.leaderboard["error"]) == {""}
    assert not [each for each in caplog.records if each.name.endswith("client") and each.exc_info]
    assert any("Dask scheduler was lost" in note for note in model.summary["notes"])
    assert np.corrcoef(model.predict(frame), frame["lo"])[0, 1] > 0.9
