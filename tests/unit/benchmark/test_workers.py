"""Examples in flight, and what workers need of their machines."""

from collections import Counter

import pytest
from fakes.benchmarks import assert_same_rows
from fakes.victims import WordWeights
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.benchmark import BenchmarkSettings, cluster, provenance
from textattack_ext.benchmark.runner import Runner, load_victim
from textattack_ext.errors import InputError
from textattack_ext.models.classifier import Classifier
from textattack_ext.results.folder import RunFolder


def test_examples_in_flight_give_the_same_rows_and_send_the_same_texts(
    run, write_data, make_bert, tokenizer
):
    attacks = "xai-greybox^surrogates=[],rl-paraphrase^candidates=4,feedback=False,shared-iga"
    attacks += ",shared-bae^max_candidates=4,stock-phrases,deepwordbug"
    victim, batches = Classifier(make_bert(), tokenizer), []
    texts = ["a good film", "the film was bad", "a very great story"]
    data = write_data(zip(texts, victim(texts).argmax(axis=1), strict=True))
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
    assert len(alone.rows) == 18
    assert_same_rows(alone, together)
    assert texts == same_texts
    assert fewer_calls < calls


def test_on_a_cpu_a_function_is_attacked_one_example_at_a_time(monkeypatch):
    monkeypatch.setenv("TA_DEVICE", "cpu")
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(["good", "bad"], [1, 0])

    def in_flight(victim):
        settings = BenchmarkSettings(victim=victim, data="test.csv", attacks="surface-noise")
        return Runner.load(settings, load_victim(settings, None), {}).in_flight

    assert in_flight(pipeline) == 8
    assert in_flight(lambda texts: pipeline.predict_proba(texts)) == 1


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
    manifest.digests[str(synonyms)] = "another"
    with pytest.raises(InputError, match=r"another version of .*neighbours"):
        provenance.refuse_other_machine(settings, manifest)


def test_settings_that_cannot_work_are_refused(run):
    with pytest.raises(InputError, match="--device gpu cannot be used"):
        run(WordWeights({}), device="gpu")
    with pytest.raises(InputError, match="--workers must be"):
        BenchmarkSettings(victim="v", data="d", workers=0)
