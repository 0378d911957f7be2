import pytest
from fakes.victims import CLASSES, CountingVictim, WordWeights, stubborn
from textattack.shared import AttackedText

from textattack_ext.config import DECODERS
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.runtime.devices import using_device

TEXT = "The film is good."
REWRITES = {
    TEXT: ["This film is good.", "The film is bad.", "The movie is good.", "It is a good movie."],
    "We arrived late.": ["We came late."],
}


class ScriptedPolicy:
    def __init__(self):
        self.name, self.manifest = "scripted", {}
        self.asked = []

    def __call__(self, sentence, **_):
        self.asked.append(sentence.strip())
        return [
            sentence.replace(sentence.strip(), new) for new in REWRITES.get(sentence.strip(), [])
        ]


def test_valid_candidates_are_tried_in_the_decoders_order_until_one_succeeds(build):
    victim = CountingVictim({"film": 2})
    result = build("rl-paraphrase", victim, policy=ScriptedPolicy(), mode="paper").attack(TEXT, 1)
    assert victim.seen == [TEXT, "This film is good.", "The movie is good."]
    assert (result.num_queries, result.perturbed_text()) == (3, "The movie is good.")


def test_the_surrogates_choose_the_first_query(build):
    victim, surrogate = CountingVictim({"movie": -2}, bias=1), WordWeights({"It": -2}, bias=3)
    options = {"policy": ScriptedPolicy(), "surrogates": [surrogate], "classes": CLASSES}
    result = build("rl-paraphrase", victim, **options).attack(TEXT, 1)
    assert victim.seen == [TEXT, "It is a good movie."]
    assert result.details["surrogate_queries"] == 5


def test_an_answer_decides_which_candidate_goes_next(build, monkeypatch):
    both, one = "This film is really good.", "The film is really good."
    others = [f"The film is {adverb} good." for adverb in ("very", "quite", "truly")]
    monkeypatch.setitem(REWRITES, TEXT, [both, *others, one])

    def turn_of_one(weight):
        victim = CountingVictim({"really": weight}, bias=5)
        build("rl-paraphrase", victim, policy=ScriptedPolicy()).attack(TEXT, 1)
        assert victim.seen[1] == both
        return victim.seen.index(one)

    assert turn_of_one(-3) < turn_of_one(3)


def test_keep_all_keeps_every_success(build):
    attack = build(
        "rl-paraphrase", CountingVictim({"film": 2}), policy=ScriptedPolicy(), keep_all=True
    )
    found = attack.attack(TEXT, 1).details["successes"]
    assert sorted(found) == ["It is a good movie.", "The movie is good."]


def test_the_most_important_sentence_is_rewritten_in_place(build):
    policy, review = ScriptedPolicy(), "We arrived late.  {}\nThe end!"
    attack = build("rl-paraphrase", CountingVictim({"film": 2}), policy=policy, feedback=False)
    result = attack.attack(review.format(TEXT), 1)
    assert policy.asked == [TEXT]
    assert result.perturbed_text() == review.format("The movie is good.")
    assert result.diff_color("file")[1] == review.format("The [[movie]] is good.")


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_further_round_rewrites_the_best_candidate_again(build, rounds):
    policy, victim = ScriptedPolicy(), CountingVictim({"film": 1}, bias=1)
    build("rl-paraphrase", victim, policy=policy, rounds=rounds, feedback=False).attack(TEXT, 1)
    assert policy.asked == [TEXT, "The movie is good."][:rounds]


@pytest.mark.parametrize("decoder", DECODERS)
def test_each_decoder_gives_distinct_candidates_with_textattacks_bookkeeping(build, decoder):
    original = AttackedText("The film has a good story.", {"label_names": ["no", "yes"]})
    found = build("rl-paraphrase", stubborn(), decoder=decoder).transformation(original)
    assert len({original.text, *(text.text for text in found)}) == len(found) + 1 > 2
    for text in found:
        assert len(text.attack_attrs["original_index_map"]) == original.num_words
        assert set() < text.attack_attrs["newly_modified_indices"] <= set(range(text.num_words))
        assert text.attack_attrs["label_names"] == ["no", "yes"]


def test_keep_all_stops_at_the_budget_with_what_it_has(build):
    options = {"policy": ScriptedPolicy(), "keep_all": True}
    attack = build("rl-paraphrase", CountingVictim({"The": 1, "film": 1}, -1.5), 2, **options)
    result = attack.attack(TEXT, 1)
    assert (len(result.details["successes"]), result.num_queries) == (1, 2)


def test_ctranslate2_finds_the_bundled_policys_own_beams():
    pytest.importorskip("ctranslate2")
    with using_device("cpu"):
        loaded = Paraphraser.load("bundled")
    own = Paraphraser(loaded.model, loaded.tokenizer, loaded.manifest)
    assert loaded("A slow, dull film.", count=12) == own("A slow, dull film.", count=12)
