"""The default searches, which learn from the victim's answers."""

import pytest
from fakes.victims import CLASSES, CountingVictim, WordWeights
from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.errors import InputError

TEXT = "The film has a good story and great acting."
FILLER = " We saw it on Friday at the cinema by the river, with a few friends from work."


def changed(result):
    return [swap["old"] for swap in result.details["swaps"]]


def test_a_misleading_surrogate_is_overruled_and_needless_swaps_are_undone(build):
    victim = CountingVictim({"film": 1, "story": 1}, bias=-0.5)
    surrogate = WordWeights({"good": 3, "great": 3})
    result = build("xai-greybox", victim, 48, surrogates=[surrogate]).attack(TEXT, 1)
    assert result.outcome == "success"
    assert changed(result) == ["film", "story"]
    assert {swap["source"] for swap in result.details["swaps"]} <= {"wordnet", "masked-lm"}
    assert len(victim.seen) == len(set(victim.seen)) == result.num_queries


@pytest.mark.parametrize(("word", "source"), [("genuinely", "intensifier"), ("crudely", "aside")])
def test_added_wording_is_found_named_and_can_be_ruled_out(build, word, source):
    def run(**options):
        victim = CountingVictim({word: -4, "enjoyable": 1}, bias=1)
        surrogate = WordWeights({word: -3, "enjoyable": 0.5}, bias=1)
        attack = build("xai-greybox", victim, 30, surrogates=[surrogate], **options)
        return attack.attack("The film is enjoyable.", 1)

    assert [swap["source"] for swap in run().details["swaps"]] == [source]
    assert run(additions=False).outcome != "success"
    assert run(mode="paper").outcome != "success"


def test_a_victim_that_gives_labels_alone_is_sent_only_valid_candidates(build, gates):
    scorer = WordWeights({"film": 1, "story": 1}, bias=-0.5)

    class Labels(ModelWrapper):
        def __call__(self, texts):
            return [CLASSES[positive > 0.5] for _, positive in scorer(texts)]

    victim = components.Victim(Labels(), CLASSES)
    surrogate = WordWeights({"film": 2, "story": 2, "good": 1})
    result = build("xai-greybox", victim, 30, surrogates=[surrogate]).attack(TEXT, 1)
    assert (result.outcome, changed(result)) == ("success", ["film", "story"])
    assert all(verdict.passed for verdict in gates.check(TEXT, scorer.seen[1:]))


def test_a_long_review_takes_more_swaps_than_a_sentence(build):
    words = ["excellent", "amusing", "beautiful", "fascinating", "wonderful", "superb", "brilliant"]
    nouns = ["cast", "script", "scenery", "plot", "music", "direction", "ending"]
    review = "".join(f"The {noun} is {word}. " for noun, word in zip(nouns, words, strict=True))
    victim = CountingVictim(dict.fromkeys(words, 1.0), bias=-0.5)
    surrogate = WordWeights(dict.fromkeys(words, 0.7))
    attack = build("xai-greybox", victim, 60, surrogates=[surrogate], additions=False)
    result = attack.attack(review + FILLER.strip() + FILLER * 3, 1)
    assert changed(result) == words


def test_a_training_file_serves_as_a_surrogate_for_any_classes(build, tmp_path):
    rows = [f"the {word} is here,{label}" for word, label in (("story", "spam"), ("rain", "ham"))]
    (tmp_path / "train.csv").write_text("\n".join(["text,label", *rows * 5]))
    options = {"surrogates": str(tmp_path / "train.csv"), "classes": ["ham", "spam"]}
    result = build("xai-greybox", CountingVictim({"story": 2}), **options).attack(TEXT, 1)
    assert max(result.details["word_weights"], key=lambda row: row[2])[1] == "story"
    assert (result.outcome, result.num_queries) == ("success", 2)

    (tmp_path / "train.csv").write_text("\n".join(["text,label", *rows[:1] * 5]))
    with pytest.raises(InputError, match="no example of the class ham"):
        build("xai-greybox", CountingVictim({"story": 2}), **options).attack(TEXT, 1)


def test_named_classes_get_a_zero_shot_surrogate_outside_the_papers_mode(build):
    def surrogates(**options):
        attack = build("xai-greybox", CountingVictim({}), surrogates=None, classes=None, **options)
        return attack.goal_function.load_surrogates(("sport", "business"))

    (zero_shot,) = surrogates()
    texts = ["The striker scored twice in the cup final.", "The bank's shares fell after a merger."]
    assert zero_shot(texts).argmax(axis=1).tolist() == [0, 1]
    assert surrogates(mode="paper") == []
