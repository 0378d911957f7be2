"""The default searches, which learn from the victim's answers."""

import numpy as np
import pytest
from fakes.language import OnlySynonyms
from fakes.victims import CLASSES, CountingVictim, WordWeights, stubborn
from scipy.special import softmax
from textattack.models.wrappers import ModelWrapper

from textattack_ext import components
from textattack_ext.errors import InputError
from textattack_ext.lexicon.substitutes import SOURCES

# Queries: the original, the candidate, and the check that its answer repeats.
ONE_CANDIDATE = 3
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
    assert {swap["source"] for swap in result.details["swaps"]} <= set(SOURCES)
    assert len(victim.seen) == len(set(victim.seen)) + 1 == result.num_queries


@pytest.mark.parametrize("mode", ["default", "paper"])
def test_no_wording_is_ever_added(build, mode):
    victim = stubborn()
    build("xai-greybox", victim, 60, mode=mode, surrogates=[WordWeights({"story": 3})]).attack(
        TEXT, 1
    )
    assert len(victim.seen) > 2
    assert {len(text.split()) for text in victim.seen} == {len(TEXT.split())}


def test_a_victim_that_gives_labels_alone_is_searched_by_the_surrogates_view(build):
    scorer = WordWeights({"film": 1, "story": 1}, bias=-0.5)

    class Labels(ModelWrapper):
        def __call__(self, texts):
            return [CLASSES[positive > 0.5] for _, positive in scorer(texts)]

    victim = components.Victim(Labels(), CLASSES)
    surrogate = WordWeights({"film": 2, "story": 2, "good": 1})
    result = build("xai-greybox", victim, 30, surrogates=[surrogate]).attack(TEXT, 1)
    assert (result.outcome, changed(result)) == ("success", ["film", "story"])


def test_the_success_that_the_gate_trusts_most_is_preferred_to_the_first(build, monkeypatch):
    trust = {"picture": 0.6, "movie": 0.95}
    monkeypatch.setattr(OnlySynonyms, "_score", lambda _, old, new: trust.get(new.split()[1], 0.0))
    victim, surrogate = CountingVictim({"film": 2}), WordWeights({"film": 0.1, "picture": -5}, 1)
    result = build("xai-greybox", victim, 30, surrogates=[surrogate]).attack("The film ends.", 1)
    assert "The picture ends." in victim.seen[:-2]
    assert result.perturbed_text() == "The movie ends."


def test_swaps_whose_trust_multiplies_to_too_little_are_never_sent(build):
    def run(**options):
        victim = CountingVictim({"film": 1, "story": 1}, bias=-0.5)
        return build("xai-greybox", victim, 30, **options).attack(TEXT, 1).outcome, victim.seen

    assert run(min_trust=0.88)[0] == "success"  # 0.94 for each
    outcome, seen = run(min_trust=0.9)
    assert outcome != "success"
    assert all("film" in text or "story" in text for text in seen)
    with pytest.raises(InputError, match="min_trust"):
        run(min_trust=50)


def test_phrases_stop_words_and_articles_combine(build):
    victim = CountingVictim(dict.fromkeys(["dull", "but", "gave"], 1) | {"hard": 1}, bias=-0.5)
    result = build("xai-greybox", victim, 40, surrogates=[]).attack("A dull day but we gave up.", 1)
    assert result.perturbed_text() == "An uninteresting day yet we quit."
    assert changed(result) == ["dull", "but", "gave up"]


def test_swaps_are_combined_where_the_winning_class_is_far_below_one_half(build):
    def victim(texts):
        logits = np.zeros((len(texts), 150))
        logits[:, 1] = [sum(word in t for word in ("film", "story", "good")) for t in texts]
        logits[:, 0] = 0.5
        return softmax(logits, axis=1)

    result = build("xai-greybox", victim, 48, surrogates=[], classes=None).attack(TEXT, 1)
    assert changed(result) == ["film", "good", "story"]


def test_a_long_review_takes_more_swaps_than_a_sentence(build):
    words = ["excellent", "amusing", "beautiful", "fascinating", "wonderful", "superb", "brilliant"]
    nouns = ["cast", "script", "scenery", "plot", "music", "direction", "ending"]
    review = "".join(f"The {noun} is {word}. " for noun, word in zip(nouns, words, strict=True))
    victim = CountingVictim(dict.fromkeys(words, 1.0), bias=-0.5)
    surrogate = WordWeights(dict.fromkeys(words, 0.7))
    attack = build("xai-greybox", victim, 60, surrogates=[surrogate])
    result = attack.attack(review + FILLER.strip() + FILLER * 3, 1)
    assert changed(result) == words


def test_a_training_file_serves_as_a_surrogate_for_any_classes(build, tmp_path):
    rows = [f"the {word} is here,{label}" for word, label in (("story", "spam"), ("rain", "ham"))]
    (tmp_path / "train.csv").write_text("\n".join(["text,label", *rows * 5]))
    options = {"surrogates": str(tmp_path / "train.csv"), "classes": ["ham", "spam"]}
    result = build("xai-greybox", CountingVictim({"story": 2}), **options).attack(TEXT, 1)
    assert max(result.details["word_weights"], key=lambda row: row[2])[1] == "story"
    assert (result.outcome, result.num_queries) == ("success", ONE_CANDIDATE)

    (tmp_path / "train.csv").write_text("\n".join(["text,label", *rows[:1] * 5]))
    with pytest.raises(InputError, match="no example of the class ham"):
        build("xai-greybox", CountingVictim({"story": 2}), **options).attack(TEXT, 1)
