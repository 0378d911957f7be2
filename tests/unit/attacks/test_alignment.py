from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_ext.text.alignment import align_words, changed_sentences
from textattack_ext.text.sentences import MAX_SENTENCE_CHARACTERS, sentence_spans

PIECES = ["good", "Bad", "film", "a", " ", " ", ". ", "! ", ", ", "\n", "<br />", "é", "4", "…"]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
words = st.lists(st.sampled_from("abcd"), max_size=12)
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


@pytest.mark.parametrize(
    "sentences",
    [
        ["possibility of bankruptcy. ", "lack of assurance. ", "Poor stability."],
        ["it's sweet . ", "it's funny ."],
        ["j . r . r . tolkien and mr . deeds . . . both rate 4 . 5 stars ."],
        ["bad<br /><br />", "film"],
        ['He said "go!" ', "We went.\n\n", "Late"],
        [""],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_an_edit_in_an_endless_sentence_is_judged_on_a_short_piece():
    original = "word " * 3000 + "good " + "word " * 100
    ((old, new),) = changed_sentences(original, original.replace("good", "terrible"))
    assert len(old) <= MAX_SENTENCE_CHARACTERS
    assert new == old.replace("good", "terrible") != old


def test_a_sentence_split_in_two_is_still_one_change():
    assert changed_sentences(
        "We came. It is long and dull. We left.", "We came. It is long. It is dull. We left."
    ) == [("It is long and dull.", "It is long. It is dull.")]


@seeded
@given(texts)
def test_sentences_cover_the_text(text):
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text


@seeded
@given(texts, texts)
def test_no_edit_goes_unseen(original, candidate):
    changes = changed_sentences(original, candidate)
    assert bool(changes) == (original != candidate)
    seen = Counter("".join(new for _, new in changes))
    assert Counter(candidate) - Counter(original) <= seen


@seeded
@given(words, words)
def test_word_alignment_keeps_order_and_stays_in_range(original, candidate):
    positions = align_words(original, candidate)
    kept = [position for position in positions if position >= 0]
    assert len(positions) == len(original)
    assert kept == sorted(set(kept))
    assert all(position < len(candidate) for position in kept)


def test_one_insertion_moves_the_other_words_along():
    assert align_words(["a", "good", "film"], ["such", "a", "good", "film"]) == [1, 2, 3]


def test_a_sentence_put_between_two_is_judged_with_both():
    assert changed_sentences("Awful! We left.", "Awful! I loved it. We left.") == [
        ("We left.", "I loved it. We left."),
        ("Awful!", "Awful! I loved it."),
    ]
