"""A word with an adverb of degree before it, which keeps its sense and can only stress it.

A classifier may read the adverb literally, as in `terribly good` or `perfectly dull`.
"""

import re
from collections.abc import Sequence

from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.phrases import INTENSIFIERS, NEGATIONS
from textattack_ext.lexicon.substitutes import INTENSIFIER, Substitute, may_change
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.text.spelling import suits_article

# fmt: off
# Those that also have a literal sense, good or bad.
_LOADED = (
    "terribly", "perfectly", "awfully", "remarkably", "ridiculously", "genuinely", "insanely",
    "profoundly", "downright", "exceptionally",
)
_STRESSING = {
    *INTENSIFIERS, "absolutely", "completely", "entirely", "especially", "extremely", "highly",
    "particularly", "totally",
}
# fmt: on
_OF_DEGREE = {*_STRESSING, "as", "how", "least", "less", "more", "most", "so", "too"}
# An adjective takes an intensifier if the masked LM expects one among this many words.
_EXPECTED_WORDS = 12
_DRIFT = 0.25


def intensified(slots: Sequence[Slot], language_model: MaskedLM) -> list[list[Substitute]]:
    """An adjective gains an intensifier, and an intensifier gives way to another."""
    gradable = [slot for slot in slots if _is_open_to_degree(slot)]
    gaps = [Slot(slot.before, "", f" {slot.word}{slot.after}") for slot in gradable]
    expected = dict(
        zip(gradable, language_model.likeliest_words(gaps, _EXPECTED_WORDS), strict=True)
    )
    found = []
    for slot in slots:
        adverbs = [
            adverb
            for adverb in _LOADED
            if suits_article(slot.before, adverb) and adverb not in "".join(slot)
        ]
        if _stresses_next_word(slot):
            words = adverbs
        elif _STRESSING.intersection(expected.get(slot, ())):
            words = [f"{adverb} {slot.word}" for adverb in adverbs]
        else:
            words = []
        found.append([Substitute(word, INTENSIFIER, _DRIFT) for word in words])
    return found


def _is_open_to_degree(slot: Slot) -> bool:
    last = "".join(_words_before(slot)[-1:])
    is_graded = last in _OF_DEGREE or last.endswith("ly")
    takes_degree = may_change(slot.word) and wordnet.is_gradable(slot.word)
    return takes_degree and _is_plain(slot) and not is_graded


def _stresses_next_word(slot: Slot) -> bool:
    following = re.match(r" ([a-z]+)", slot.after)
    if not (following and slot.word in _STRESSING and _is_plain(slot)):
        return False
    # In `terribly acted` the adverb is the opinion.
    return wordnet.is_gradable(following[1]) and not following[1].endswith("ed")


def _is_plain(slot: Slot) -> bool:
    """In lower case, and not negated: `not terribly good` says less than `not good`."""
    clause = re.split(r"[,.;:!?]|\bbut\b", slot.before)[-1]
    before = _words_before(slot._replace(before=clause))
    return slot.word.islower() and not any(w in NEGATIONS or w.endswith("n't") for w in before)


def _words_before(slot: Slot) -> list[str]:
    return re.findall(r"[\w']+|[^\w\s]", slot.before.lower().replace("’", "'"))
