"""Workers on Ray, against one process."""

# ruff: noqa: F811

import importlib.util
import os
import threading
import time
from collections import Counter
from types import SimpleNamespace

import psutil
import pytest
from fakes.benchmarks import assert_same_rows, run, write_data  # noqa: F401
from fakes.victims import CLASSES

from textattack_ext.benchmark import BenchmarkSettings, cluster, ray_pool
from textattack_ext.errors import InputError

VICTIM = """
import os, signal, time
from pathlib import Path

here, calls = Path(__file__).parent, 0
is_worker = os.getpid() != {driver}


def note(name):
    with (here / name).open("a") as file:
        print(os.getpid(), file=file)


note("loads")


def predict(texts):
    global calls
    if is_worker:
        note("calls")
        # Each worker waits for the other, so that both take part.
        for _ in range(1500):
            if len(set((here / "calls").read_text().split())) > 1:
                break
            time.sleep(0.1)
        if (calls := calls + 1) == 4:
            try:
                (here / "kill").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
    return [[0.2, 0.8] if "good" in text or "awful" in text else [0.7, 0.3] for text in texts]
"""


@pytest.fixture(scope="module")
def ray():
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the [ray] extra")


def test_two_workers_give_the_rows_of_one_process_also_when_one_is_killed(
    ray, run, tmp_path, caplog
):
    (tmp_path / "victim.py").write_text(VICTIM.format(driver=os.getpid()))
    (tmp_path / "kill").touch()
    victim = f"{tmp_path}/victim.py:predict"
    options = {"attacks": "shared-textfooler,shared-iga", "classes": CLASSES, "query_budget": 8}
    shared = run(victim, workers=2, num_examples=6, **options)
    loads = Counter((tmp_path / "loads").read_text().split())
    assert len(loads) >= 3
    assert set(loads.values()) == {1}
    assert len(set((tmp_path / "calls").read_text().split())) >= 2
    assert caplog.text.count("A worker died") == 1
    assert_same_rows(run(victim, num_examples=6, **options), shared)


def test_rows_before_a_death_stand_and_a_deadly_job_is_lost_alone(ray, monkeypatch, tmp_path):
    class Fragile:
        def load(self, *_):
            return 2

        def rows(self, jobs):
            for job in jobs:
                with (tmp_path / "begun").open("a") as file:
                    print(job.key[1], file=file)
                if job.key[1] == 3:
                    time.sleep(1)  # for the earlier rows to arrive
                    os._exit(1)
                yield SimpleNamespace(key=job.key)

    monkeypatch.setattr(ray_pool, "Worker", Fragile)
    settings = BenchmarkSettings(victim="v", data="d", workers=2, device="cpu")
    jobs = [
        SimpleNamespace(key=("a", n), error=lambda _, n=n: SimpleNamespace(key=("a", -n)))
        for n in range(9)
    ]
    with cluster.connected(None):
        processes = psutil.Process().children(recursive=True)
        sockets = [
            s for child in processes for s in child.net_connections() if s.status == "LISTEN"
        ]
        assert {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets} == {"127.0.0.1"}
        rows = ray_pool.rows_from_workers(settings, None, {}, jobs)
        assert sorted(row.key[1] for row in rows) == [-3, 0, 1, 2, 4, 5, 6, 7, 8]
    begun = Counter((tmp_path / "begun").read_text().split())
    assert (begun["0"], begun["3"]) == (1, 3)


def test_a_victim_that_cannot_be_pickled_is_refused(ray, run):
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to workers"):
        run(lambda texts: lock and [[0, 1]] * len(texts), workers=2)
