from types import SimpleNamespace

import pytest
from fakes.language import FakeParaphraser
from fakes.victims import CLASSES, CountingVictim, WordWeights, stubborn
from textattack.shared import AttackedText

from textattack_ext.config import BASE_POLICY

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
    victim, surrogate = CountingVictim({"movie": -2}, bias=1), WordWeights({"It": -2}, bias=3)
    options = {"policy": FakeParaphraser(REWRITES), "surrogates": [surrogate], "classes": CLASSES}
    result = build("rl-paraphrase", victim, **options).attack(TEXT, 1)
    assert victim.seen == [TEXT, *["It is a good movie."] * 2]
    assert result.details["surrogate_queries"] == 5


def test_an_answer_decides_which_candidate_goes_next(build, monkeypatch):
    both, one = "This film is really good.", "The film is really good."
    others = [f"The film is {adverb} good." for adverb in ("very", "quite", "truly")]
    monkeypatch.setitem(REWRITES, TEXT, [both, *others, one])

    def turn_of_one(weight):
        victim = CountingVictim({"really": weight}, bias=5)
        build("rl-paraphrase", victim, policy=FakeParaphraser(REWRITES)).attack(TEXT, 1)
        assert victim.seen[1] == both
        return victim.seen.index(one)

    assert turn_of_one(-3) < turn_of_one(3)


def test_keep_all_keeps_every_success(build):
    attack = build(
        "rl-paraphrase",
        CountingVictim({"film": 2}),
        policy=FakeParaphraser(REWRITES),
        keep_all=True,
    )
    found = attack.attack(TEXT, 1).details["successes"]
    assert sorted(found) == ["It is a good movie.", "The movie is good."]


def test_the_most_important_sentence_is_rewritten_in_place(build):
    policy, review = FakeParaphraser(REWRITES), "We arrived late.  {}\nThe end!"
    attack = build("rl-paraphrase", CountingVictim({"film": 2}), policy=policy, feedback=False)
    result = attack.attack(review.format(TEXT), 1)
    assert policy.asked == [TEXT]
    assert result.perturbed_text() == review.format("The movie is good.")
    assert result.diff_color("file")[1] == review.format("The [[movie]] is good.")


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_further_round_rewrites_the_best_candidate_again(build, rounds):
    policy, victim = FakeParaphraser(REWRITES), CountingVictim({"film": 1}, bias=1)
    build("rl-paraphrase", victim, policy=policy, rounds=rounds, feedback=False).attack(TEXT, 1)
    assert policy.asked == [TEXT, "The movie is good."][:rounds]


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
            ", whose training spent 1,200 queries on a sentiment classifier of our own",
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
