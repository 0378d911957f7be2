"""Examples in flight, and workers on Ray, against one example at a time in one process."""

import importlib.util
import os
import threading
import time
from collections import Counter
from types import SimpleNamespace

import psutil
import pytest
from fakes.victims import CLASSES, WordWeights

from textattack_ext.benchmark import BenchmarkSettings, cluster, dispatch, provenance
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.results.folder import RunFolder

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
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
        rounded = ("gates", "adversarial_probabilities")
        for key in rounded:
            assert (one[key] or 0) == pytest.approx(other[key] or 0, abs=1e-4)
        free = dict.fromkeys(("seconds", "word_weights", *rounded))
        assert one | free == other | free
    assert "success" in first.column("outcome")
    assert "error" not in first.column("outcome")


def test_examples_in_flight_give_the_same_rows_and_send_the_same_texts(run, write_data):
    attacks = "xai-greybox^surrogates=[],rl-paraphrase^candidates=4,feedback=False,shared-iga"
    attacks += ",shared-bae^max_candidates=4,deepwordbug"
    data = write_data([("It is a film.", 1), ("It is just a story.", 0)])
    victim, batches = Classifier.load(SST2), []
    victim.model.register_forward_pre_hook(
        lambda _, __, inputs: batches.append(inputs["input_ids"]), with_kwargs=True
    )

    def sent(**options):
        batches.clear()
        done = run(victim, data, attacks=attacks, query_budget=6, **options)
        texts = Counter(tuple(row[row > 0].tolist()) for batch in batches for row in batch)
        return done, texts, len(batches)

    (alone, texts, calls), (together, same_texts, fewer_calls) = (
        sent(in_flight=1),
        sent(in_flight=7),
    )
    assert len(alone.rows) == 10
    assert_same_rows(alone, together)
    assert texts == same_texts
    assert fewer_calls < calls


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
                yield SimpleNamespace(attack="a", example_id=job.key[1])

    monkeypatch.setattr(dispatch, "Worker", Fragile)
    settings = BenchmarkSettings(victim="v", data="d", workers=2, device="cpu")
    jobs = [SimpleNamespace(key=("a", number)) for number in range(9)]
    with cluster.connected(None):
        processes = psutil.Process().children(recursive=True)
        sockets = [s for own in processes for s in own.net_connections() if s.status == "LISTEN"]
        assert {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets} == {"127.0.0.1"}
        rows = dispatch.rows_from_workers(
            settings, {}, jobs, lambda job, _: SimpleNamespace(example_id=-job.key[1])
        )
        assert sorted(row.example_id for row in rows) == [-3, 0, 1, 2, 4, 5, 6, 7, 8]
    begun = Counter((tmp_path / "begun").read_text().split())
    assert (begun["0"], begun["3"]) == (1, 3)


@pytest.mark.parametrize(
    ("machines", "workers", "cores", "gpus"),
    [
        ([{"CPU": 16}], 2, 8, 0),
        ([{"CPU": 16}, {"CPU": 16}], 1, 16, 0),
        ([{"CPU": 16}, {"CPU": 16}], 3, 8, 0),
        ([{"CPU": 2}], 3, 0.6666, 0),
        ([{"CPU": 64}, {"CPU": 12, "GPU": 2}], 2, 6, 1),
        ([{"CPU": 12, "GPU": 2}], 3, 4, 0.5),
        ([{"CPU": 0, "GPU": 0}], 2, 1, 1),
    ],
)
def test_each_workers_share_fits_on_one_machine_and_one_gpu(machines, workers, cores, gpus):
    share = cluster.worker_share(machines, workers, cpu=False)
    assert share == {"num_cpus": cores, "num_gpus": gpus}


def test_a_worker_with_another_file_is_refused(run, synonyms):
    manifest = RunFolder(run(WordWeights({"good": 2}), num_examples=1).folder).manifest()
    settings = BenchmarkSettings(victim="v", data="d", synonyms=synonyms)
    provenance.refuse_other_machine(settings, manifest)
    manifest["digests"][str(synonyms)] = "another"
    with pytest.raises(InputError, match=r"another version of .*neighbours"):
        provenance.refuse_other_machine(settings, manifest)


def test_settings_that_cannot_work_are_refused(ray, run):
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to workers"):
        run(lambda texts: lock and [[0, 1]] * len(texts), workers=2)
    with pytest.raises(InputError, match="--device gpu cannot be used"):
        run(WordWeights({}), device="gpu")
    with pytest.raises(InputError, match="--workers must be"):
        BenchmarkSettings(victim="v", data="d", workers=0)
