"""Where the grey-box attack's replacement words come from."""

from collections.abc import Iterable

from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from textattack_ext.components.text import ExactText
from textattack_ext.components.word_swap import ExactWordSwap
from textattack_ext.config import MASKED_LM, GateSettings
from textattack_ext.errors import require_count
from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.substitutes import WORDNET, guarded_substitutes
from textattack_ext.models.encoder import WordVectors, shared_encoder
from textattack_ext.models.masked_lm import MaskedLM

# Cyrillic letters that common fonts draw exactly like the Latin ones.
_LOOKALIKES = {"i": "і", "o": "о", "e": "е", "a": "а", "c": "с", "s": "ѕ", "p": "р"}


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
    """WordNet's words and then a masked LM's, where they pass the label guard.

    `attack_attrs["substitute"]` holds each swap's source, and how far it takes the meaning.
    """

    def __init__(self, masked_lm: str | MaskedLM = MASKED_LM, *, max_candidates: int = 8) -> None:
        super().__init__()
        require_count("max_candidates", max_candidates)
        self.masked_lm = MaskedLM.load(masked_lm) if isinstance(masked_lm, str) else masked_lm
        # The guard's limits hold for this encoder, whichever one the similarity gate has.
        self.encoder = shared_encoder(GateSettings.similarity_model)
        self._vectors = WordVectors(self.encoder)
        self.max_candidates = max_candidates
        wordnet.relatives("load")  # read the corpus now, not during the first example

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text, swapped = ExactText.of(current_text), []
        indices = [index for index in sorted(indices_to_modify) if not _is_name(text, index)]
        slots = [text.slot(text.word_spans[index]) for index in indices]
        found = guarded_substitutes(slots, self.masked_lm, self._vectors)
        for index, substitutes in zip(indices, found, strict=True):
            for substitute in substitutes[: self.max_candidates]:
                swapped.append(text.replace_word_at_index(index, substitute.word))
                swapped[-1].attack_attrs |= {"swapped_index": index, "substitute": substitute}
        return swapped

    def extra_repr_keys(self) -> list[str]:
        return ["max_candidates"]


def _is_name(text: ExactText, index: int) -> bool:
    """Capitalised inside a sentence that is not a headline."""
    if not text.words[index].istitle():
        return False
    start = text.word_spans[index][0]
    sentence = text.words_in(next(span for span in text.sentences if start < span[1]))
    words = [text.words[position] for position in sentence]
    headline = not any(word.islower() and len(word) > 3 for word in words)
    return index != sentence.start and not headline


class WordSwapLookalike(ExactWordSwap):
    """Writes one letter of a word, wherever it occurs in it, as its homoglyph."""

    def _get_replacement_words(self, word: str) -> list[str]:
        return [word.replace(letter, lookalike) for letter, lookalike in _LOOKALIKES.items()]
