"""Where the grey-box attack's replacement words come from."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from textattack_ext.components.swapping.swaps import Swap, edits_of, sentence_pair
from textattack_ext.components.text import ExactText
from textattack_ext.components.word_swap import ExactWordSwap
from textattack_ext.config import MASKED_LM, GateSettings
from textattack_ext.errors import require_choice, require_count
from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.substitutes import (
    LONGEST_PHRASE,
    SOURCES,
    WORDNET,
    guesses,
    substitutes,
)
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.options import as_names
from textattack_ext.text.edits import Edit, Span
from textattack_ext.text.spelling import LOOKALIKES, match_case
from textattack_ext.text.words import is_headline
from textattack_ext.validity.meaning.gate import MeaningGate


class WordSwapWordNetInContext(ExactWordSwap):
    """WordNet synonyms that keep a word's sense, case and inflection. Names are left alone."""

    source = WORDNET

    def __init__(
        self,
        masked_lm: str | MaskedLM = MASKED_LM,
        *,
        max_candidates: int = 8,
        max_misfit: float = wordnet.MAX_MISFIT,
    ) -> None:
        super().__init__()
        require_count("max_candidates", max_candidates)
        self.masked_lm = MaskedLM.load(masked_lm) if isinstance(masked_lm, str) else masked_lm
        self.max_candidates = max_candidates
        self.max_misfit = max_misfit
        wordnet.relatives("load")  # read the corpus now, not during the first example

    def _replacements(self, text: ExactText, indices: list[int]) -> list[list[str]]:
        slots = {
            index: text.slot(text.word_spans[index])
            for index in indices
            if not _is_name(text, index)
        }
        found = wordnet.synonyms_in_context(list(slots.values()), self.masked_lm, self.max_misfit)
        synonyms = dict(zip(slots, found, strict=True))
        return [synonyms.get(index, [])[: self.max_candidates] for index in indices]

    def extra_repr_keys(self) -> list[str]:
        return ["max_candidates", "max_misfit"]


class WordSwapGuarded(WordSwap):
    """Substitutes for words and short phrases that the meaning gate passes, best first.

    `attack_attrs["swap"]` holds each one's edit, its source, and the gate's trust in it.
    """

    def __init__(
        self,
        masked_lm: str | MaskedLM | None = None,
        *,
        sources: Sequence[str] = SOURCES,
        max_candidates: int | None = None,
        settings: GateSettings | None = None,
    ) -> None:
        super().__init__()
        if max_candidates is not None:
            require_count("max_candidates", max_candidates)
        self.sources = tuple(as_names("sources", sources))
        for source in self.sources:
            require_choice("sources", source, SOURCES)
        self.masked_lm = MaskedLM.load(masked_lm) if isinstance(masked_lm, str) else masked_lm
        self.meaning = MeaningGate.load(settings)
        self.max_candidates = max_candidates
        substitutes("load", self.sources)  # read the corpora now, not during the first example

    def swaps(self, text: ExactText, around: Iterable[int], allowed: Iterable[int]) -> list[Swap]:
        """Each replaces one of the words `around`, and perhaps `allowed` words next to it."""
        offers = self.offers(text, around, allowed)
        scores, passed = self.meaning([sentence_pair(text, swap) for swap in offers])
        taken: Counter[range] = Counter()
        found = []
        for row in np.argsort(-scores, kind="stable"):
            swap = offers[row]
            if passed[row] and taken[swap.positions] != self.max_candidates:
                taken[swap.positions] += 1
                found.append(swap._replace(trust=float(scores[row])))
        return found

    def offers(self, text: ExactText, around: Iterable[int], allowed: Iterable[int]) -> list[Swap]:
        """What the sources have, before the gate has read it."""
        spans = _phrases(text, set(around), {i for i in allowed if not _is_name(text, i)})
        slots = [text.slot(span) for span in spans]
        found = [substitutes(slot.word.lower(), self.sources) for slot in slots]
        if self.masked_lm is not None:
            guessed = guesses(slots, self.masked_lm)
            found = [more | known for more, known in zip(guessed, found, strict=True)]
        return [
            Swap(Edit(*span, _cased(new, slot)), words.start, source, length=len(words))
            for (span, words), slot, sources in zip(spans.items(), slots, found, strict=True)
            for new, source in sources.items()
        ]

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text, indices, swapped = ExactText.of(current_text), list(indices_to_modify), []
        for swap in self.swaps(text, indices, indices):
            swapped.append(text.edited(edits_of(text.text, [swap])))
            swapped[-1].attack_attrs["swap"] = swap
        return swapped

    def extra_repr_keys(self) -> list[str]:
        return ["sources", "max_candidates"]


def _phrases(text: ExactText, around: set[int], allowed: set[int]) -> dict[Span, range]:
    """Each run of allowed words that holds one of `around`, with only a space between them."""
    found = {}
    for first in sorted(allowed):
        for last in range(first, first + LONGEST_PHRASE):
            if last not in allowed:
                break
            (start, _), (_, end) = text.word_spans[first], text.word_spans[last]
            words = range(first, last + 1)
            plain = text.text[start:end] == " ".join(text.words[first : last + 1])
            if plain and not around.isdisjoint(words):
                found[start, end] = words
    return found


def _cased(new: str, slot: Slot) -> str:
    """In the old wording's case, and with a capital `I` unless the writer uses no capitals."""
    new = match_case(new, slot.word)
    return new if "".join(slot).islower() else re.sub(r"\bi\b", "I", new)


def _is_name(text: ExactText, index: int) -> bool:
    """Capitalised inside a sentence that is not a headline."""
    if not text.words[index].istitle():
        return False
    sentence = text.words_in(text.word_sentences[index])
    return index != sentence.start and not is_headline(text.words[at] for at in sentence)


class WordSwapLookalike(ExactWordSwap):
    """Writes one letter of a word, wherever it occurs in it, as its homoglyph."""

    def _get_replacement_words(self, word: str) -> list[str]:
        return [word.replace(letter, lookalike) for letter, lookalike in LOOKALIKES.items()]
