"""What xai-greybox offers in the place of a word or phrase."""

import pytest
from textattack.shared import AttackedText

from textattack_ext import components
from textattack_ext.errors import InputError
from textattack_ext.lexicon import thesaurus
from textattack_ext.lexicon.substitutes import is_usable, substitutes
from textattack_ext.text.edits import Edit
from textattack_ext.text.spelling import mended_article


@pytest.fixture
def offered(fake_language_models):
    def offered(words, text, **options):
        indices = [AttackedText(text).words.index(word) for word in words.split()]
        found = components.WordSwapGuarded(**options)(AttackedText(text), indices_to_modify=indices)
        return {new.text: new.attack_attrs["swap"].source for new in found}

    return offered


def test_only_what_the_meaning_gate_passes_is_offered_best_first_with_its_source(offered):
    assert offered("Films", "Bad start. Films are fun.") == {
        "Bad start. Movies are fun.": "wordnet"
    }
    assert list(offered("film", "The film ends.")) == ["The movie ends.", "The picture ends."]
    assert list(offered("film", "The film ends.", max_candidates=1)) == ["The movie ends."]
    assert set(offered("film", "The film ends.", sources="thesaurus").values()) == {"thesaurus"}
    with pytest.raises(InputError, match="roget"):
        offered("film", "The film ends.", sources=["roget"])


def test_a_masked_lm_adds_its_words_only_when_it_is_named(offered, masked_lm):
    assert not offered("nice", "How nice.", sources=[])
    assert offered("nice", "How nice.", sources=[], masked_lm=masked_lm) == dict.fromkeys(
        ["How good.", "How great."], "masked-lm"
    )


def test_a_phrase_may_stand_for_a_word_and_a_word_for_a_phrase(offered):
    assert "It is hard to sit through." in offered("dull", "It is dull.")
    assert list(offered("gave up", "We gave up early.")) == ["We quit early."]
    assert not offered("gave", "We gave up early.")
    assert not offered("gave up", "We gave, up to a point.")


def test_no_name_is_swapped(offered):
    assert not offered("Story", "The children liked Toy Story.")


def test_the_article_follows_the_substitute(offered):
    assert "An uninteresting day." in offered("dull", "A dull day.")
    assert "IT IS AN UNINTERESTING DAY" in offered("DULL", "IT IS A DULL DAY")
    assert "It Is An Uninteresting Day" in offered("Dull", "It Is A Dull Day")
    assert 'It is a "dull" day.' in offered("uninteresting", 'It is an "uninteresting" day.')


@pytest.mark.parametrize(
    "text",
    ["Plan A fails", "grade-a fails", "Nadia fails", "a, fails", "vitamin a fails", "see a\nfails"],
)
def test_a_letter_that_is_no_article_stays(text):
    assert mended_article(text, Edit(len(text) - 5, len(text), "errs")) is None


@pytest.mark.parametrize(
    ("old", "wanted", "unwanted"),
    [
        ("lacks", "is short on", "be short on"),
        ("lack", "are short on", "is short on"),
        ("declined", "turned down", "turn down"),
        ("gave up", "threw in the towel", "throw in the towel"),
        ("films", "motion pictures", "motion picture"),
        ("funnier", "more amusing", "amusing"),
        ("hard to sit through", "dull", "hard to sit through"),
    ],
)
def test_substitutes_are_inflected_like_the_wording(old, wanted, unwanted):
    found = substitutes(old, ("thesaurus",))
    assert wanted in found
    assert unwanted not in found


@pytest.mark.parametrize(
    ("old", "new", "usable"),
    [
        ("good", "really good", False),
        ("great", "very good", False),
        ("good", "good on balance", False),
        ("fine", "decent in fact", False),
        ("hilarious", "painfully funny", False),
        ("good", "good, fine", False),
        ("very good", "truly fine", True),
        ("very", "truly", True),
        ("dull", "hard to sit through", True),
    ],
)
def test_a_substitute_adds_no_filler_or_intensifier(old, new, usable):
    assert is_usable(old, new) == usable


def test_an_obscenity_is_replaced_but_never_offered():
    (polite, *_) = thesaurus.synonyms("crap")
    assert "crap" in thesaurus.headwords(polite)
    assert "crap" not in substitutes(polite)
