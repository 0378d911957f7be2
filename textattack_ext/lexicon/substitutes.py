"""Wordings that might stand in for another. The meaning gate decides which do, in a sentence."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence

from textattack_ext.lexicon import thesaurus, wordnet
from textattack_ext.lexicon.dictionary import stop_words
from textattack_ext.lexicon.phrases import INTENSIFIERS, PHRASES
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.text.words import WORD

WORDNET, THESAURUS, ALTERNATIVES = SOURCES = ("wordnet", "thesaurus", "alternatives")
LONGEST_PHRASE = 4
_FROM_WORDNET, _FROM_MASKED_LM = 6, 8
# Of a common word's alternatives, the rarest suited only their own sentence.
_RAREST_SHARE = 0.01
# fmt: off
_EMPHASIS = frozenset({
    *INTENSIFIERS, "absolutely", "achingly", "actually", "agonizingly", "altogether", "amazingly",
    "basically", "bitterly", "certainly", "completely", "decidedly", "definitely", "desperately",
    "entirely", "especially", "extremely", "fairly", "fiendishly", "frankly", "greatly", "highly",
    "honestly", "hugely", "immensely", "indeed", "just", "killingly", "mighty", "overly",
    "painfully", "particularly", "real", "screamingly", "simply", "so", "somewhat", "sorely",
    "super", "supremely", "too", "totally", "uncommonly", "vastly", "wholly", "wickedly", "wildly",
    "wonderfully",
})
# fmt: on
_FILLERS = frozenset(map(str.lower, PHRASES))
_LONG_FILLERS = [filler for filler in _FILLERS if 0 < filler.count(" ") < LONGEST_PHRASE - 1]


@functools.lru_cache(maxsize=2**13)
def substitutes(wording: str, sources: tuple[str, ...] = SOURCES) -> dict[str, str]:
    """For a lower-case word or phrase, each substitute with the first source that has it."""
    found: dict[str, str] = {}
    for source in sources:
        # A dictionary knows only the rare senses of a stop word.
        if source != ALTERNATIVES and wording in stop_words():
            continue
        for new in _OFFERS[source](wording):
            if new not in found and is_usable(wording, new):
                found[new] = source
    return found


def guesses(slots: Sequence[Slot], language_model: MaskedLM) -> list[dict[str, str]]:
    """A masked language model's words for each slot of one word, in the form of `substitutes`."""
    single = [slot for slot in slots if " " not in slot.word]
    predictions = language_model.predictions(single, word_in_sight=True)
    likeliest = {
        slot: map(str.lower, prediction.likeliest(_FROM_MASKED_LM))
        for slot, prediction in zip(single, predictions, strict=True)
        if prediction
    }
    return [
        {
            new: "masked-lm"
            for new in likeliest.get(slot, ())
            if is_usable(slot.word.lower(), new)
            and wordnet.is_word(new)
            and not wordnet.is_offensive(new)
        }
        for slot in slots
    ]


def is_usable(old: str, new: str) -> bool:
    """A substitute takes the old wording's place. It may not pad it, or swear."""
    old_words, new_words = old.split(), new.split()
    if not 0 < len(new_words) <= LONGEST_PHRASE or not all(map(WORD.fullmatch, new_words)):
        return False
    remaining = iter(new_words)
    keeps_every_word = all(word in remaining for word in old_words)
    adds_emphasis = len(new_words) > 1 and _emphasis(new_words) > _emphasis(old_words)
    adds_filler = new not in _FILLERS and any(filler in new for filler in _LONG_FILLERS)
    return not (keeps_every_word or adds_emphasis or adds_filler or wordnet.OBSCENITY.search(new))


def _emphasis(words: list[str]) -> int:
    return sum(word in _EMPHASIS for word in words)


def _from_wordnet(wording: str) -> Iterable[str]:
    relatives = wordnet.relatives(wording, nearby=False) if " " not in wording else ()
    closest = sorted(relatives, key=lambda relative: -relative.closeness)
    return list(dict.fromkeys(relative.word for relative in closest))[:_FROM_WORDNET]


def _from_thesaurus(wording: str) -> Iterable[str]:
    return [*thesaurus.synonyms(wording), *thesaurus.headwords(wording)]


def _from_alternatives(wording: str) -> Iterable[str]:
    counts = thesaurus.alternatives().get(wording, Counter())
    least = max(_RAREST_SHARE * counts.total(), 2 if wording in stop_words() else 1)
    return [new for new, count in counts.most_common() if count >= least]


_OFFERS = {WORDNET: _from_wordnet, THESAURUS: _from_thesaurus, ALTERNATIVES: _from_alternatives}
