"""Where the grey-box attack's replacement words come from."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from textattack_ext.components.text import ExactText
from textattack_ext.components.word_swap import ExactWordSwap
from textattack_ext.config import MASKED_LM, GateSettings
from textattack_ext.errors import require_count
from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.substitutes import WORDNET, proposals
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.text.sentences import trailing_breaks
from textattack_ext.text.spelling import LOOKALIKES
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
    """Words of WordNet, the thesaurus and a masked LM that the meaning gate passes, best first.

    `attack_attrs["substitute"]` holds each swap's word, its source, and the gate's doubt of it.
    """

    def __init__(
        self,
        masked_lm: str | MaskedLM = MASKED_LM,
        *,
        max_candidates: int = 8,
        settings: GateSettings | None = None,
    ) -> None:
        super().__init__()
        require_count("max_candidates", max_candidates)
        self.masked_lm = MaskedLM.load(masked_lm) if isinstance(masked_lm, str) else masked_lm
        self.meaning = MeaningGate.load(settings)
        self.max_candidates = max_candidates
        wordnet.relatives("load")  # read the corpus now, not during the first example

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text, swapped = ExactText.of(current_text), []
        indices = [index for index in sorted(indices_to_modify) if not _is_name(text, index)]
        found = proposals([text.slot(text.word_spans[i]) for i in indices], self.masked_lm)
        offers = [
            (index, *offer)
            for index, sources in zip(indices, found, strict=True)
            for offer in sources.items()
        ]
        scores, passed = self.meaning([_sentence_pair(text, i, word) for i, word, _ in offers])
        taken: Counter[int] = Counter()
        for row in np.argsort(-scores, kind="stable"):
            index, word, source = offers[row]
            if passed[row] and taken[index] < self.max_candidates:
                taken[index] += 1
                swapped.append(text.replace_word_at_index(index, word))
                substitute = word, source, 1 - float(scores[row])
                swapped[-1].attack_attrs |= {"swapped_index": index, "substitute": substitute}
        return swapped

    def extra_repr_keys(self) -> list[str]:
        return ["max_candidates"]


def _sentence_pair(text: ExactText, index: int, word: str) -> tuple[str, str]:
    """The sentence that holds a word, before and after the swap, as the gates will read it."""
    (start, end), (first, last) = text.word_spans[index], text.word_sentences[index]
    after = text.text[end:last].removesuffix(trailing_breaks(text.text[end:last]))
    return text.text[first:end] + after, text.text[first:start] + word + after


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
