"""Examples in flight, and workers on Ray, against one example at a time in one process."""

import os
import threading
from collections import Counter

import pytest
from victims import CLASSES, WordWeights

from textattack_ext.benchmark import BenchmarkSettings, cluster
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


def assert_same_rows(first, second):
    for one, other in zip(first.rows, second.rows, strict=True):
        assert one["gates"] == pytest.approx(other["gates"], abs=1e-4)
        assert one | {"seconds": 0, "gates": 0} == other | {"seconds": 0, "gates": 0}
    assert "success" in first.column("outcome")
    assert "error" not in first.column("outcome")


def test_examples_in_flight_give_the_same_rows_and_send_the_same_texts(run):
    attacks = "xai-greybox^surrogates=[],rl-paraphrase^candidates=4,feedback=False,shared-iga"
    attacks += ",shared-bae^max_candidates=4,pruthi"
    victims = [WordWeights({"good": 2, "bad": -1}, bias=-0.5) for _ in range(2)]
    options = {"attacks": attacks, "classes": CLASSES, "query_budget": 8, "num_examples": 3}
    alone, together = run(victims[0], **options), run(victims[1], in_flight=7, **options)
    assert len(alone.rows) == 15
    assert_same_rows(alone, together)
    assert Counter(victims[0].seen) == Counter(victims[1].seen)
    assert victims[0].seen != victims[1].seen


@pytest.mark.parametrize("killed", [False, True])
def test_two_workers_give_the_rows_of_one_process(run, tmp_path, caplog, killed):
    pytest.importorskip("ray")
    (tmp_path / "victim.py").write_text(VICTIM.format(driver=os.getpid()))
    if killed:
        (tmp_path / "kill").touch()
    victim = f"{tmp_path}/victim.py:predict"
    options = {"attacks": "shared-textfooler,shared-iga", "classes": CLASSES, "query_budget": 8}
    shared = run(victim, workers=2, num_examples=6, **options)
    loads = Counter((tmp_path / "loads").read_text().split())
    assert len(loads) >= 3
    assert set(loads.values()) == {1}
    assert len(set((tmp_path / "calls").read_text().split())) >= 2
    assert caplog.text.count("A worker died") == killed
    assert_same_rows(run(victim, num_examples=6, **options), shared)


def test_a_job_that_kills_every_worker_is_lost_alone(monkeypatch):
    pytest.importorskip("ray")

    class Fragile:
        def load(self, *_):
            return 2

        def rows(self, jobs):
            return [os._exit(1) if number == 3 else number for number in jobs]

    class Numbered(int):
        key = property(int)

        def __reduce__(self):
            return int, (int(self),)

    monkeypatch.setattr(cluster, "Worker", Fragile)
    settings = type("Settings", (), {"workers": 2, "ray_address": None, "device": "cpu"})
    rows = cluster.rows_from_workers(settings, {}, list(map(Numbered, range(9))), lambda job: -job)
    assert sorted(rows) == [-3, 0, 1, 2, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("capacities", "workers", "share"),
    [
        ([16], 2, 8),
        ([16, 16], 1, 16),
        ([16, 16], 3, 8),
        ([2], 3, 0.6666),
        ([1, 8], 4, 2),
        ([], 2, 0),
    ],
)
def test_each_workers_share_fits_on_one_machine(capacities, workers, share):
    assert cluster.largest_share(capacities, workers) == share


def test_settings_that_cannot_work_are_refused(run):
    pytest.importorskip("ray")
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to workers"):
        run(lambda texts: lock and [[0, 1]] * len(texts), workers=2)
    with pytest.raises(InputError, match="--device gpu cannot be used"):
        run(WordWeights({}), device="gpu")
    with pytest.raises(InputError, match="--workers must be"):
        BenchmarkSettings(victim="v", data="d", workers=0)
