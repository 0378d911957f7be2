from types import SimpleNamespace

import pytest
from fakes.gates import fake_gates
from fakes.language import FakeParaphraser
from fakes.victims import CLASSES, CountingVictim, WordWeights, stubborn
from textattack.shared import AttackedText

from textattack_ext.components.paraphrase.edits import edits_between
from textattack_ext.config import BASE_POLICY
from textattack_ext.text.edits import applied

TEXT = "The film is good."
REWRITES = {
    TEXT: [
        "This film is good.",
        "The film is bad, however.",
        "The movie is good.",
        "It is a good movie.",
    ],
    "We arrived late.": ["We came late."],
}


def test_valid_candidates_are_tried_in_the_decoders_order_until_one_succeeds(build):
    victim = CountingVictim({"film": 2})
    result = build("rl-paraphrase", victim, policy=FakeParaphraser(REWRITES), mode="paper").attack(
        TEXT, 1
    )
    assert victim.seen == [TEXT, "This film is good.", *["The movie is good."] * 2]
    assert (result.num_queries, result.perturbed_text()) == (4, "The movie is good.")


def test_the_surrogates_choose_the_first_query(build):
    sentence = "The film is good and the plot is fine."
    rewrites = [sentence.replace(*swap) for swap in [("good", "nice"), ("plot", "story")]]
    for favoured in ("nice", "story"):
        victim, surrogate = CountingVictim({}, bias=1), WordWeights({favoured: -2}, bias=3)
        policy = FakeParaphraser({sentence: rewrites})
        options = {"policy": policy, "surrogates": [surrogate], "classes": CLASSES}
        result = build("rl-paraphrase", victim, **options).attack(sentence, 1)
        assert favoured in victim.seen[1]
        assert result.details["surrogate_queries"] == 3


LONGER = "The film is good, and we liked the cast a lot."
PARTS = {
    LONGER: [
        "The movie is good, and we enjoyed the cast a lot.",
        "The film is good, and we liked the actors a lot.",
    ]
}


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "The movie is good, and we liked the actors a lot."), ({"mode": "paper"}, None)],
)
def test_only_the_default_search_combines_edits_of_several_candidates(build, options, expected):
    victim = CountingVictim({"movie": -1, "actors": -1, "enjoyed": 0.2}, bias=1.5)
    attack = build("rl-paraphrase", victim, policy=FakeParaphraser(PARTS), **options)
    result = attack.attack(LONGER, 1)
    assert (result.perturbed_text() if result.outcome == "success" else None) == expected


def test_an_edit_of_a_kept_word_or_a_refused_edit_costs_no_query(build):
    options = {"keep_words": "film", "gates": fake_gates(refuses=["actors"])}
    victim = stubborn()
    build("rl-paraphrase", victim, policy=FakeParaphraser(PARTS), **options).attack(LONGER, 1)
    assert victim.seen == [LONGER, LONGER.replace("liked", "enjoyed")]


def test_a_reordering_is_tried_whole(build):
    moved = "We liked the cast a lot, and the film is good."
    victim = CountingVictim({"We": -2}, bias=1)
    result = build("rl-paraphrase", victim, policy=FakeParaphraser({LONGER: [moved]})).attack(
        LONGER, 1
    )
    assert set(victim.seen) == {LONGER, moved}
    assert result.perturbed_text() == moved


@pytest.mark.parametrize("new", ["is good.", "It is good!", '"It is good."', "It is good", "ok"])
def test_the_last_edit_of_a_rewrite_makes_all_of_it(new):
    assert applied("It is good.", edits_between("It is good.", new)[-1:]) == new


@pytest.mark.parametrize("feedback", [True, False])
def test_keep_all_keeps_every_success(build, feedback):
    options = {"policy": FakeParaphraser(REWRITES), "keep_all": True, "feedback": feedback}
    attack = build("rl-paraphrase", CountingVictim({"film": 2}), **options)
    found = attack.attack(TEXT, 1).details["successes"]
    assert {"It is a good movie.", "The movie is good."} <= set(found)
    assert not any("film" in text for text in found)


def test_the_most_important_sentence_is_rewritten_in_place(build):
    policy, review = FakeParaphraser(REWRITES), "We arrived late.  {}\nThe end!"
    attack = build("rl-paraphrase", CountingVictim({"film": 2}), policy=policy, feedback=False)
    result = attack.attack(review.format(TEXT), 1)
    assert policy.asked == [TEXT]
    assert result.perturbed_text() == review.format("The movie is good.")
    assert result.diff_color("file")[1] == review.format("The [[movie]] is good.")


@pytest.mark.parametrize("rounds", [1, 2])
@pytest.mark.parametrize("feedback", [True, False])
def test_a_further_round_rewrites_the_best_candidate_again(build, rounds, feedback):
    policy, victim = FakeParaphraser(REWRITES), CountingVictim({"film": 1}, bias=1)
    build("rl-paraphrase", victim, policy=policy, rounds=rounds, feedback=feedback).attack(TEXT, 1)
    assert ["movie" in sentence for sentence in policy.asked] == [False, True][:rounds]


def test_keep_all_stops_at_the_budget_with_what_it_has(build):
    options = {"policy": FakeParaphraser(REWRITES), "keep_all": True}
    attack = build("rl-paraphrase", CountingVictim({"The": 1, "film": 1}, -1.5), 2, **options)
    result = attack.attack(TEXT, 1)
    assert (len(result.details["successes"]), result.num_queries) == (1, 2)


@pytest.mark.parametrize(
    ("name", "manifest", "origin"),
    [
        (BASE_POLICY, {}, ", a base model that was never trained to attack"),
        ("someone/paraphraser", {}, ""),
        (
            "bundled",
            {"victim_queries": 1200, "victim": "victim"},
            ", whose training spent 1,200 queries on the classifiers that its card names",
        ),
        (
            "runs/mine",
            {"victim_queries": 30, "victim": "runs/victim"},
            ", whose training spent 30 queries on runs/victim",
        ),
    ],
)
def test_a_result_names_the_policy_and_what_its_training_spent(build, name, manifest, origin):
    policy = FakeParaphraser(REWRITES)
    policy.name, policy.manifest = name, manifest
    policy.model = SimpleNamespace(name_or_path=BASE_POLICY)
    result = build("rl-paraphrase", stubborn(), policy=policy).attack(TEXT, 1)
    assert result.notes == [f"Policy: {name}{origin}."]


def test_rewrites_carry_textattacks_bookkeeping(build):
    original = AttackedText(TEXT, {"label_names": ["no", "yes"]})
    policy = FakeParaphraser({TEXT: ["It is a good movie.", "The film is good!", "Film is good."]})
    found = build("rl-paraphrase", stubborn(), policy=policy).transformation(original)
    assert len(found) == 3
    for text in found:
        assert len(text.attack_attrs["original_index_map"]) == original.num_words
        assert set() < text.attack_attrs["newly_modified_indices"] <= set(range(text.num_words))
        assert text.attack_attrs["label_names"] == ["no", "yes"]


@pytest.mark.parametrize("mode", ["default", "paper"])
@pytest.mark.parametrize(("options", "fooled"), [({"guard": True}, False), ({}, True)])
def test_the_guard_is_on_only_on_request(build, mode, options, fooled):
    policy = FakeParaphraser({TEXT: ["The film is good good."]})

    class Stutter(CountingVictim):
        def positive(self, text):
            return 0.1 if "good good" in text else 0.9

    options = options | {"policy": policy, "mode": mode}
    result = build("rl-paraphrase", Stutter({}), **options).attack(TEXT, 1)
    assert (result.outcome == "success") == fooled


def test_a_moved_emoji_is_neither_lost_nor_doubled():
    old = "I loved it 😀 and would come back again soon"
    new = "I loved it and would come back again soon 😀"
    assert [applied(old, [edit]) for edit in edits_between(old, new)] == [new]
