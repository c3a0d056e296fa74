import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)

import pytest
from distributed import Client, LocalCluster

import qbias

METHODS = ["q-learning", "double-q", "sarsa", "maxmin:2"]


def test_a_file_and_keywords_and_any_executor_agree(command, tmp_path):
    (tmp_path / "e.ron").write_text(
        'Experiment(envs: ["machine", "twins"], decay: ["visits:0.7"], steps: 5e4, episodes: (count: 5))'
    )
    local = qbias.compare(tmp_path / "e.ron")
    assert local.to_json() == command("compare", tmp_path / "e.ron", "--json").stdout.strip()
    by_keywords = qbias.compare(
        name="e",
        envs=[qbias.Mdp.load("machine"), "twins"],
        decay="visits:0.7",
        steps=5e4,
        episodes={"count": 5},
    )
    assert by_keywords.to_dict() == local.to_dict() | {"source": None}
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert qbias.compare(tmp_path / "e.ron", executor=pool) == local


def test_workers_need_no_files(tmp_path):
    policy = tmp_path / "policy.ron"
    mdp = qbias.Mdp.from_arrays([[[1.0], [1.0]]], [[1, 2]], discount=0.5)
    policy.write_text('{"0": {"0": 0.25, "1": 0.75}}')
    options = {"envs": mdp, "policies": f"table:{policy}", "steps": 1e3}
    local = qbias.compare(**options)

    class Elsewhere(ThreadPoolExecutor):
        def submit(self, *arguments):
            policy.unlink()
            return super().submit(*arguments)

    assert qbias.compare(**options, executor=Elsewhere()) == local


def test_a_lost_cell_is_raised_and_only_that_is_run_again(tmp_path):
    class Flaky(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            if self.submitted != 2:
                return super().submit(*arguments)
            lost = Future()
            lost.set_exception(ConnectionError())
            return lost

    options, executor = {"envs": "machine", "algorithms": METHODS, "steps": 1e4}, Flaky()
    with pytest.raises(ConnectionError):
        qbias.compare(**options, out=tmp_path, executor=executor)
    assert (
        qbias.compare(**options, out=tmp_path, executor=executor)
        == qbias.compare(**options)
        == qbias.merge(tmp_path)
    )
    assert executor.submitted == 5 and (tmp_path / "report.html").exists()


def test_dask_with_a_worker_killed_midway(tmp_path):
    options = {
        "envs": ["machine", "twins", "ladder"],
        "algorithms": METHODS,
        "steps": 2e6,
        "replicas": 8,
    }
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        victim, process = next(iter(client.run(os.getpid).items()))
        cells, finished_then = tmp_path / "out" / "cells", []

        def kill():
            while len(list(cells.glob("0*"))) < 2 or not client.processing()[victim]:
                time.sleep(0.01)
            os.kill(process, signal.SIGKILL)
            finished_then.append(len(list(cells.glob("0*"))))

        threading.Thread(target=kill, daemon=True).start()
        spread = qbias.compare(**options, out=tmp_path / "out", executor=client)
        assert (
            finished_then[0] < len(spread.cells) and process not in client.run(os.getpid).values()
        )
        assert qbias.compare(envs="twins", steps=1e3, executor=client) == qbias.compare(
            envs="twins", steps=1e3
        )
    assert spread == qbias.compare(**options)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_predicts_after_its_parent_has():
    expected = qbias.predict("twins")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(qbias.predict, ["twins"]).get(timeout=120) == expected


@pytest.mark.parametrize("fault", [CancelledError, BrokenExecutor])
def test_a_cancelled_or_refused_cell_does_not_lose_the_others(tmp_path, fault):
    class Faulty(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            if self.submitted != len(METHODS):
                return super().submit(*arguments)
            if fault is BrokenExecutor:
                raise BrokenExecutor
            cancelled = Future()
            cancelled.cancel()
            return cancelled

    with pytest.raises(fault):
        qbias.compare(
            envs="machine", algorithms=METHODS, steps=1e5, out=tmp_path, executor=Faulty()
        )
    assert [cell["state"] for cell in qbias.merge(tmp_path).cells] == ["done"] * 3 + ["missing"]


def test_a_retry_on_dask_runs_the_cell_again(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("the node is full")

    options = {"envs": "twins", "steps": 1e3}
    cluster = LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        # Dask remembers a task for as long as somebody holds its future, as a kept traceback does.
        held, submit = [], client.submit
        monkeypatch.setattr(
            client, "submit", lambda *a, **k: held.append(submit(*a, **k)) or held[-1]
        )
        with monkeypatch.context() as broken, pytest.raises(OSError, match="full"):
            broken.setattr(qbias._native, "run_task", fail)
            qbias.compare(**options, executor=client)
        assert qbias.compare(**options, executor=client) == qbias.compare(**options)
