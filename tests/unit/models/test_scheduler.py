import random
import threading
import time
from concurrent.futures import Future

import numpy as np
import pytest

from textattack_ext.models.classifier import Classifier
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.scheduler import (
    clock,
    in_flight,
    run_on_main_thread,
    shares_batches,
    wait_for_all,
)


class Doubler:
    def __init__(self):
        self.batches = []

    @shares_batches
    def __call__(self, numbers, *, factor=2):
        self.batches.append(list(numbers))
        if 13 in numbers:
            raise ValueError("unlucky")
        return [factor * number for number in numbers]


def test_calls_with_equal_options_share_a_batch_and_each_gets_its_own_answers():
    model = Doubler()

    def work(_, number):
        return model(model([number, -number]), factor=10 if number == 1 else 100)

    assert sorted(in_flight(work, [1, 2, 3], range(3))) == [[20, -20], [400, -400], [600, -600]]
    assert model.batches == [[1, -1, 2, -2, 3, -3], [4, -4, 6, -6], [2, -2]]


def test_a_resource_holds_one_item_at_a_time():
    model, resources = Doubler(), [[], []]

    def work(resource, number):
        resource.append(number)
        model([number])
        return resource == [number] and resource.pop()

    assert sorted(in_flight(work, range(1, 8), resources)) == list(range(1, 8))
    assert max(map(len, model.batches)) == 2


def test_each_item_keeps_its_own_random_numbers():
    model = Doubler()

    def work(_, seed):
        np.random.seed(seed)
        random.seed(seed)
        return [(model([seed]), np.random.random(), random.random()) for _ in range(3)]

    assert sorted(in_flight(work, range(5), range(3))) == list(in_flight(work, range(5), [0]))


def test_a_failure_reaches_only_the_item_that_caused_it():
    model = Doubler()

    def work(_, number):
        try:
            return model([number])[0]
        except ValueError:
            return -1

    assert list(in_flight(work, [1, 13, 2], range(3))) == [2, -1, 4]


def test_a_users_function_runs_on_the_callers_thread():
    threads = in_flight(lambda *_: run_on_main_thread(threading.current_thread), range(3), range(2))
    assert list(threads) == [threading.current_thread()] * 3


def test_an_interruption_unwinds_every_item():
    model, unwound, before = Doubler(), [], threading.active_count()

    def interrupt():
        raise KeyboardInterrupt

    def work(_, number):
        try:
            return run_on_main_thread(interrupt) if number == 2 else model([number])
        finally:
            unwound.append(number)

    with pytest.raises(KeyboardInterrupt):
        list(in_flight(work, range(9), range(3)))
    assert sorted(unwound) == [0, 1, 2]
    assert threading.active_count() == before


def test_an_item_that_waits_for_an_endpoint_lets_others_run_and_is_cancelled_with_the_run():
    answers = [Future(), Future(), Future()]

    def work(_, item):
        if item == 2:
            answers[1].set_result(None)
        wait_for_all([answers[item]])
        return item

    finished = in_flight(work, range(3), range(3))
    assert next(finished) == 1
    finished.close()
    assert [answer.cancelled() for answer in answers] == [True, False, True]


def test_an_item_is_charged_its_own_time_and_its_share_of_a_batch(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    @shares_batches
    def slow(_, items):
        now[0] += 40
        return items

    def work(_, count):
        started = clock()
        now[0] += 100 * count
        slow(None, [0] * count)
        return clock() - started

    assert list(in_flight(work, [1, 3], range(2))) == [110, 330]


@pytest.mark.parametrize("decoder", ["beam", "sampling", "low-diversity"])
def test_models_answer_in_flight_as_they_do_alone(t5, make_bert, tokenizer, device, decoder):
    paraphraser = Paraphraser(t5.to(device), tokenizer)
    paraphraser.precision = "float32"
    classifier = Classifier(make_bert().to(device), tokenizer)
    sentences = [
        "the film is good",
        ".",
        "a plot",
        "the cast was not very bad and the plot is fine",
    ]

    def work(_, sentence):
        rewrites = paraphraser(sentence, decoder=decoder, count=7, seed=len(sentence))
        return sentence, (rewrites, classifier(rewrites))

    together, apart = (dict(in_flight(work, sentences, range(width))) for width in (4, 1))
    assert len(apart["a plot"][0]) > 1
    for sentence, (rewrites, scores) in apart.items():
        assert together[sentence][0] == rewrites
        assert together[sentence][1] == pytest.approx(scores, abs=1e-4)


def test_a_users_model_may_reuse_its_output_buffer():
    buffer = []

    def model(number):
        buffer[:] = [number]
        return buffer

    answers = in_flight(lambda _, n: run_on_main_thread(lambda: model(n))[0], range(4), range(4))
    assert next(answers) == 0
    assert buffer == [0], "a finished item must not wait for the others' calls"
    assert list(answers) == [1, 2, 3]


def test_examples_with_different_seeds_share_a_batch_of_samples(t5, tokenizer):
    paraphraser, batches = Paraphraser(t5, tokenizer), []
    t5.encoder.register_forward_hook(lambda _, __, encoded: batches.append(len(encoded[0])))

    def work(_, seed):
        return tuple(paraphraser("the film is good", decoder="sampling", count=4, seed=seed))

    assert len(set(in_flight(work, range(2), range(2)))) == 2
    assert batches == [2]
