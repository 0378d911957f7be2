"""The label guard on word swaps, and the WordNet and masked-LM proposals that pass it.

A substitute has the word's part of speech and inflection, a close vector, no other polarity, and a
place among the masked LM's predictions both with the word in sight (its sense) and without (its
fit). Negations, numbers and measures neither go nor come.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.phrases import FUNCTION_WORDS, NEGATIONS
from textattack_ext.lexicon.polarity import valence
from textattack_ext.models.masked_lm import MaskedLM, Prediction, Slot
from textattack_ext.text.spelling import match_case, suits_article

WORDNET, MASKED_LM = "wordnet", "masked-lm"


class _Limits(NamedTuple):
    least_similarity: float
    worst_sense_rank: int
    worst_fit_rank: int


# By source and the tag's first letter. A noun's neighbours are mostly other things (`imports`,
# `exports`), while an adjective's mostly say the same.
_LIMITS = {
    WORDNET: {
        "J": _Limits(0.56, 60, 400),
        "R": _Limits(0.60, 40, 250),
        "V": _Limits(0.60, 12, 60),
        "N": _Limits(0.66, 12, 60),
    },
    MASKED_LM: {
        "J": _Limits(0.64, 40, 250),
        "R": _Limits(0.68, 25, 150),
        "V": _Limits(0.66, 15, 50),
        "N": _Limits(0.72, 12, 50),
    },
}
# Where the model did not expect the word itself, it cannot be asked to expect a substitute.
_FIT_ALLOWANCE = 8
# For a close synonym of an adjective or adverb, which may be too rare for the masked LM.
_CLOSE_LIMITS = _Limits(0.60, 300, 1500)
_PROPOSALS_READ = 40
# A word that only the masked LM vouches for counts as this much further off.
_UNLISTED = 1.5
_POLAR, _MAX_VALENCE_SHIFT, _LEAST_SIMILARITY_UNRATED = 1.0, 1.5, 0.7
# fmt: off
# Each of these sets how much of a statement holds.
_FIXED = NEGATIONS | FUNCTION_WORDS | {
    "all", "almost", "although", "another", "any", "can", "could", "despite", "enough", "every",
    "except", "few", "fewer", "first", "last", "least", "less", "little", "may", "might", "more",
    "most", "must", "nearly", "next", "only", "overly", "rarely", "seldom", "should", "though",
    "too", "unless", "will", "would", "yet",
}
# fmt: on
_NEGATING_AFFIX = re.compile(r"\A(?:un|in|im|il|ir|dis|non|mis)|less(?:ly)?\Z")


class Substitute(NamedTuple):
    word: str
    source: str
    # From 0 to 1: how far it takes the meaning.
    drift: float


def guarded_substitutes(
    slots: Sequence[Slot], language_model: MaskedLM, vectors: Callable[[list[str]], np.ndarray]
) -> list[list[Substitute]]:
    """For each slot, WordNet's substitutes and then the masked LM's, each the closest first."""
    asked = [slot for slot in slots if may_change(slot.word.lower())]
    senses = language_model.predictions(asked, word_in_sight=True)
    fits = language_model.predictions(asked, word_in_sight=False)
    proposals = {
        slot: _proposals(slot, sense, fit)
        for slot, sense, fit in zip(asked, senses, fits, strict=True)
        if sense and fit
    }
    words = sorted({w for slot, offers in proposals.items() for w in (slot.word.lower(), *offers)})
    vector = dict(zip(words, vectors(words), strict=True)) if words else {}
    found: dict[Slot, list[Substitute]] = {slot: [] for slot in slots}
    for slot, offers in proposals.items():
        for new, (source, least) in offers.items():
            similarity = float(vector[slot.word.lower()] @ vector[new])
            if similarity >= least:
                drift = (1 - similarity) * (_UNLISTED if source == MASKED_LM else 1)
                found[slot].append(Substitute(match_case(new, slot.word), source, drift))
        found[slot].sort(key=lambda s: (s.source != WORDNET, s.drift))
    return [found[slot] for slot in slots]


def keeps_label(word: str, new: str) -> bool:
    """What a dictionary can tell of two lower-case words, without their context."""
    if not may_change(new) or wordnet.is_offensive(new) or wordnet.same_root(new, word):
        return False
    if wordnet.are_opposed(word, new) or _negates(word, new) or _negates(new, word):
        return False
    before, after = valence(word), valence(new)
    if after is None:
        return True
    if before is None:
        return abs(after) <= _MAX_VALENCE_SHIFT or new in wordnet.close_synonyms(word)
    return before * after > 0 and abs(before - after) <= _MAX_VALENCE_SHIFT


def may_change(word: str) -> bool:
    return word not in _FIXED and wordnet.is_word(word) and not wordnet.is_measure(word)


def _negates(word: str, other: str) -> bool:
    stem = _NEGATING_AFFIX.sub("", word)
    return stem != word and len(stem) > 2 and other.startswith(stem)


def _proposals(slot: Slot, sense: Prediction, fit: Prediction) -> dict[str, tuple[str, float]]:
    """Each word that passes all but the test of its vector: its source, and the cosine it needs."""
    word, likeliest = slot.word.lower(), sense.likeliest(_PROPOSALS_READ)
    tag = _tag_in_context(word, likeliest, fit.likeliest(_PROPOSALS_READ))
    related = {relative.word for relative in wordnet.relatives(word) if relative.tag == tag}
    word_rank = fit.rank(word)
    allowance = np.inf if word_rank is None else _FIT_ALLOWANCE * word_rank
    found = {}
    for new in dict.fromkeys([*sorted(related), *likeliest]):
        if new == word or not new.islower():
            continue
        if tag not in wordnet.tags(new) or not suits_article(slot.before, new):
            continue
        source = WORDNET if new in related else MASKED_LM
        is_close = source == WORDNET and tag[0] in "JR" and new in wordnet.close_synonyms(word)
        least, worst_sense, worst_fit = _CLOSE_LIMITS if is_close else _LIMITS[source][tag[0]]
        sense_rank, fit_rank = sense.rank(new), fit.rank(new)
        if sense_rank is None or fit_rank is None:
            fitting = is_close and _is_usual(new)
        else:
            fitting = sense_rank <= worst_sense and fit_rank <= max(worst_fit, allowance)
        if fitting and keeps_label(word, new) and not _stands_nearby(new, slot):
            if valence(new) is None and abs(valence(word) or 0) >= _POLAR:
                least = max(least, _LEAST_SIMILARITY_UNRATED)
            found[new] = source, least
    return found


def _tag_in_context(word: str, *predictions: list[str]) -> str:
    """Of the word's possible tags, the one that the words predicted in its place mostly have."""
    votes = dict.fromkeys(wordnet.tags(word), 0.0)
    for words in predictions:
        for rank, other in enumerate(words):
            for tag in votes.keys() & wordnet.tags(other) if other != word else ():
                votes[tag] += 1 / (rank + 3) / len(wordnet.tags(other))
    return max(votes, key=votes.__getitem__)


def _is_usual(word: str) -> bool:
    import lemminflect

    return bool(lemminflect.getAllLemmas(word))


def _stands_nearby(word: str, slot: Slot) -> bool:
    """The model likes to copy a neighbour, which gives `cruel and cruel`."""
    return word in re.findall(r"\w+", f"{slot.before[-40:]} {slot.after[:40]}".lower())
