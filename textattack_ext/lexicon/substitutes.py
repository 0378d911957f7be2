"""Words that might stand in for another. The meaning gate decides which do, in a sentence."""

from collections.abc import Sequence

from textattack_ext.lexicon import thesaurus, wordnet
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.text.spelling import match_case, suits_article

WORDNET = "wordnet"
# Of WordNet's closest words, the commonest alternatives, and the masked LM's likeliest tokens.
_FROM_EACH_SOURCE = 8


def proposals(slots: Sequence[Slot], language_model: MaskedLM) -> list[dict[str, str]]:
    """For each slot, single words in its case, each with the first source that has it."""
    predictions = language_model.predictions(slots, word_in_sight=True)
    found = []
    for slot, prediction in zip(slots, predictions, strict=True):
        word = slot.word.lower()
        sources: dict[str, str] = {}
        relatives = sorted(wordnet.relatives(word), key=lambda relative: -relative.closeness)
        related = list(dict.fromkeys(relative.word for relative in relatives))
        offers = {
            WORDNET: related[:_FROM_EACH_SOURCE],
            "thesaurus": list(thesaurus.synonyms(word)),
            "alternatives": _commonest_alternatives(word),
            "masked-lm": prediction.likeliest(_FROM_EACH_SOURCE) if prediction else [],
        }
        for source, words in offers.items():
            for new in map(str.lower, words):
                if _is_usable(new, word) and suits_article(slot.before, new):
                    sources[new] = sources.get(new, WORDNET if new in related else source)
        found.append({match_case(new, slot.word): source for new, source in sources.items()})
    return found


def _commonest_alternatives(word: str) -> list[str]:
    counts = thesaurus.alternatives().get(word)
    words = [new for new, _ in counts.most_common() if new.isalpha()] if counts else []
    return words[:_FROM_EACH_SOURCE]


def _is_usable(new: str, word: str) -> bool:
    return new != word and new.isalpha() and wordnet.is_word(new) and not wordnet.is_offensive(new)
