# ruff: noqa: F811

import pytest
from fakes.training import TEXTS, Gates, Victim, run  # noqa: F401

from textattack_ext.errors import InputError
from textattack_ext.validity import Verdict


def test_a_refused_sample_earns_nothing_and_costs_no_query(run, monkeypatch):
    monkeypatch.setattr(Gates, "check_pairs", lambda _, pairs: [Verdict({}, "length")] * len(pairs))
    updates = run(Victim(), validate_every=9).updates
    assert {(row["reward"], row["pass_rates"]["length"]) for row in updates} == {(0, 0)}
    assert updates[-1]["victim_queries"] - updates[0]["victim_queries"] <= 3 * 8  # the originals


@pytest.mark.parametrize("cap", [1, 2, 40, 120])
def test_the_cap_on_victim_queries_holds(run, cap):
    victim = Victim()
    result = run(victim, steps=99, max_victim_queries=cap).result
    assert result.victim_queries == len(victim.seen) <= cap
    assert result.stopped_by == f"the cap of {cap} victim queries"


def test_a_chat_answer_without_a_class_earns_nothing_and_stops_nothing(run, endpoint):
    def answer(request):
        text = request.text.removeprefix("Sentiment? ")
        return "positive" if text in TEXTS[1:] and "cast" not in text else "Hard to say."

    server = endpoint(answer, classes=None)
    done = run(server.file, validation_examples=9, valid_reward=0)
    assert {row["reward"] for row in done.updates + done.result.validations} == {0}
    assert {row["successes"] for row in done.result.validations} == {0}
    assert 0 < done.result.validations[0]["examples"] < 9
    assert done.result.victim_queries == len(server.requests) > len(TEXTS)


def test_surrogates_alone_spend_no_victim_query(run):
    victim, surrogate = Victim(), Victim()
    result = run(victim, surrogates=[surrogate], max_victim_queries=0).result
    assert (victim.seen, result.victim_queries) == ([], 0)
    assert result.surrogate_queries == len(surrogate.seen) > 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"stepz": 3}, "no setting 'stepz'"),
        ({"estimator": "ppo"}, "not one of: reinforce"),
        ({"estimator": "rloo", "samples": 1}, "at least 2 samples"),
        ({"minutes": 0}, "minutes must be a number above 0"),
        ({"guard": "no"}, "guard must be a bool"),
        ({"batch_size": None}, "batch_size must be a whole number"),
        ({"max_source_tokens": 2}, "Too few usable texts"),
    ],
)
def test_a_bad_setting_is_named(run, changes, message):
    with pytest.raises(InputError, match=message):
        run(Victim(), **changes)


def test_a_cap_leaves_room_to_validate_after_a_costly_update(run):
    for cap in (200, 230, 260):
        done = run(
            Victim(), f"cap-{cap}", steps=99, validate_every=99, samples=8, max_victim_queries=cap
        )
        assert done.result.validations[-1]["step"] == len(done.updates) > 0
