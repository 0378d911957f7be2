import pytest
from textattack.shared import AttackedText

from textattack_ext import components
from textattack_ext.lexicon.substitutes import keeps_label


@pytest.fixture(scope="module")
def offered(masked_lm):
    swap = components.WordSwapGuarded(masked_lm)

    def offered(word, text):
        found = swap(AttackedText(text), indices_to_modify=[AttackedText(text).words.index(word)])
        return {(s := new.attack_attrs["substitute"]).word: s.source for new in found}

    return offered


@pytest.mark.parametrize(
    ("word", "new", "kept"),
    [
        ("funny", "amusing", True),
        ("fell", "dropped", True),
        ("rose", "dropped", False),
        ("increased", "decreased", False),
        ("best", "worst", False),
        ("interesting", "annoying", False),
        ("inhuman", "humane", False),
        ("often", "never", False),
        ("very", "too", False),
        ("several", "three", False),
        ("bad", "shitty", False),
    ],
)
def test_what_a_dictionary_can_tell(word, new, kept):
    assert keeps_label(word, new) == kept


def test_wordnet_comes_first_and_each_substitute_names_its_source(offered):
    found = offered("cruel", "It is a cruel and pointless punishment.")
    plain = [source for source in found.values() if source != "intensifier"]
    assert found["brutal"] == "wordnet"
    assert "masked-lm" in plain
    assert plain == sorted(plain, reverse=True)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("never", "I never liked it."),
        ("three", "It lasts three hours."),
        ("hours", "It lasts three hours."),
        ("Little", "The children liked Stuart Little."),
    ],
)
def test_negations_numbers_and_names_stay(offered, word, text):
    assert offered(word, text) == {}


def test_an_intensifier_suits_the_article_and_never_follows_a_negation(offered):
    assert "terribly dull" in offered("dull", "It is a dull film.")
    after_an = offered("enjoyable", "It is an enjoyable film.")
    assert "awfully enjoyable" in after_an
    assert "terribly enjoyable" not in after_an
    assert "intensifier" not in offered("dull", "It is not a dull film.").values()
