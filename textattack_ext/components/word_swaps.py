"""Transformations that replace one word and leave every other character alone."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from textattack.shared import AttackedText, WordEmbedding, utils
from textattack.transformations import WordSwap, WordSwapMaskedLM

from textattack_ext.components.text import ExactText
from textattack_ext.config import MASKED_LM, GateSettings
from textattack_ext.errors import InputError, require_count
from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.intensifiers import intensified
from textattack_ext.lexicon.neighbours import Neighbours, load_neighbours
from textattack_ext.lexicon.substitutes import WORDNET, guarded_substitutes
from textattack_ext.models.encoder import WordVectors, shared_encoder
from textattack_ext.models.masked_lm import MaskedLM, Prediction
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.text.spelling import match_case

# Cyrillic letters that common fonts draw exactly like the Latin ones.
_LOOKALIKES = {"i": "і", "o": "о", "e": "е", "a": "а", "c": "с", "s": "ѕ", "p": "р"}


class _ExactWordSwap(WordSwap):
    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text, indices = ExactText.of(current_text), sorted(indices_to_modify)
        return [
            text.replace_word_at_index(index, word)
            for index, words in zip(indices, self._replacements(text, indices), strict=True)
            for word in dict.fromkeys(words)
            if word != text.words[index] and utils.words_from_text(word) == [word]
        ]

    def _replacements(self, text: ExactText, indices: list[int]) -> list[list[str]]:
        return [self._get_replacement_words(text.words[index]) for index in indices]


class WordSwapWordNetInContext(_ExactWordSwap):
    """WordNet synonyms that keep a word's sense, case and inflection. Names are left alone."""

    source = WORDNET

    def __init__(
        self,
        masked_lm: str | MaskedLM = MASKED_LM,
        *,
        max_candidates: int = 8,
        max_strain: float = wordnet.MAX_STRAIN,
    ) -> None:
        super().__init__()
        require_count("max_candidates", max_candidates)
        self.masked_lm = MaskedLM.load(masked_lm) if isinstance(masked_lm, str) else masked_lm
        self.max_candidates = max_candidates
        self.max_strain = max_strain
        wordnet.relatives("load")  # read the corpus now, not during the first example

    def _replacements(self, text: ExactText, indices: list[int]) -> list[list[str]]:
        slots = {
            index: text.slot(text.word_spans[index])
            for index in indices
            if not _is_name(text, index)
        }
        found = wordnet.synonyms_in_context(list(slots.values()), self.masked_lm, self.max_strain)
        synonyms = dict(zip(slots, found, strict=True))
        return [synonyms.get(index, [])[: self.max_candidates] for index in indices]

    def extra_repr_keys(self) -> list[str]:
        return ["max_candidates", "max_strain"]


class WordSwapGuarded(WordSwap):
    """WordNet's words and then a masked LM's, where they pass the label guard.

    With `intensifiers`, a word may also gain an adverb of degree. `attack_attrs["substitute"]`
    holds each swap's source, and how far it takes the meaning.
    """

    def __init__(
        self,
        masked_lm: str | MaskedLM = MASKED_LM,
        *,
        max_candidates: int = 8,
        intensifiers: bool = True,
    ) -> None:
        super().__init__()
        self.intensifiers = intensifiers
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
        stressed = intensified(slots, self.masked_lm) if self.intensifiers else [[]] * len(slots)
        for index, plain, more in zip(indices, found, stressed, strict=True):
            for substitute in [*plain[: self.max_candidates], *more]:
                swapped.append(text.replace_word_at_index(index, substitute.word))
                swapped[-1].attack_attrs |= {"swapped_index": index, "substitute": substitute}
        return swapped

    def extra_repr_keys(self) -> list[str]:
        return ["max_candidates", "intensifiers"]


def _is_name(text: ExactText, index: int) -> bool:
    """Capitalised inside a sentence that is not a headline."""
    if not text.words[index].istitle():
        return False
    start = text.word_spans[index][0]
    sentence = text.words_in(next(span for span in text.sentences if start < span[1]))
    words = [text.words[position] for position in sentence]
    headline = not any(word.islower() and len(word) > 3 for word in words)
    return index != sentence.start and not headline


class WordSwapNeighbours(_ExactWordSwap):
    """Nearest neighbours in TextAttack's counter-fitted vectors, or in a file that you name."""

    def __init__(self, synonyms: str | Path | None = None, *, max_candidates: int = 50) -> None:
        super().__init__()
        require_count("max_candidates", max_candidates)
        self.max_candidates = max_candidates
        self.neighbours: Neighbours = load_neighbours(synonyms) if synonyms else _CounterFitted()
        self.synonyms = self.neighbours.source
        self.note = f"Synonyms: {self.synonyms}."

    def _get_replacement_words(self, word: str) -> list[str]:
        neighbours = self.neighbours(word.lower(), self.max_candidates)
        return [match_case(neighbour, word) for neighbour in neighbours if neighbour]

    def extra_repr_keys(self) -> list[str]:
        return ["max_candidates", "synonyms"]


class _CounterFitted:
    source = "TextAttack's counter-fitted vectors"

    def __init__(self) -> None:
        try:
            self._embedding = WordEmbedding.counterfitted_GLOVE_embedding()
        except Exception as error:  # TextAttack raises the bare class when its host refuses
            raise InputError(
                f"Cannot fetch {self.source} ({type(error).__name__}). "
                "Name a neighbour table or a vector file with synonyms='FILE'."
            ) from error

    def __call__(self, word: str, count: int) -> list[str]:
        try:
            nearest = self._embedding.nearest_neighbours(self._embedding.word2index(word), count)
        except KeyError:
            return []
        return [self._embedding.index2word(index) for index in nearest]


class WordSwapPaddedMaskedLM(WordSwapMaskedLM):
    """BAE's stock swap, keeping case. It pads to the longest text, and scores the mask alone."""

    def __init__(self, masked_lm: str = MASKED_LM, *, max_candidates: int = 50) -> None:
        require_count("max_candidates", max_candidates)
        loaded = MaskedLM.load(masked_lm)
        super().__init__("bae", loaded.model, loaded.tokenizer, max_candidates=max_candidates)
        # The stock class has moved it to TextAttack's device.
        self.masked_lm, self.masked_lm_name = loaded.to(best_device()), masked_lm

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        return super()._get_transformations(ExactText.of(current_text), indices_to_modify)

    def _bae_replacement_words(
        self, current_text: AttackedText, indices_to_modify: Sequence[int]
    ) -> list[list[str]]:
        mask = self.masked_lm.tokenizer.mask_token
        masked = [current_text.replace_word_at_index(at, mask).text for at in indices_to_modify]
        return [
            spelled_like(current_text.words[index], self._guesses(seen) if seen else [])
            for index, seen in zip(indices_to_modify, self.masked_lm(masked), strict=True)
        ]

    def _guesses(self, prediction: Prediction) -> list[str]:
        kind = self.masked_lm.model.config.model_type
        tokens = (
            utils.strip_BPE_artifacts(token, kind) if utils.check_if_subword(token, kind) else token
            for token in prediction.confident_tokens(self.min_confidence)
        )
        words = (t for t in tokens if utils.is_one_word(t) and not utils.check_if_punctuations(t))
        return list(islice(words, self.max_candidates))


def spelled_like(word: str, tokens: Iterable[str]) -> list[str]:
    """Tokens in the word's case. Beyond ASCII a byte-level token is no spelling: `é` is `Ã©`."""
    spellings = (token.strip("Ġ") for token in tokens)
    return list(dict.fromkeys(match_case(new, word) for new in spellings if new and new.isascii()))


class WordSwapLookalike(_ExactWordSwap):
    """Writes one letter of a word, wherever it occurs in it, as its homoglyph."""

    def _get_replacement_words(self, word: str) -> list[str]:
        return [word.replace(letter, lookalike) for letter, lookalike in _LOOKALIKES.items()]
