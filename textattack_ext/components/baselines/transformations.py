"""The baselines' changes: embedding neighbours, and a masked language model's guesses."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from pathlib import Path

from textattack.shared import AttackedText, WordEmbedding, utils
from textattack.transformations import Transformation, WordSwapMaskedLM

from textattack_ext.components.text import ExactText
from textattack_ext.components.word_swap import ExactWordSwap
from textattack_ext.config import MASKED_LM
from textattack_ext.errors import InputError, require_choice, require_count
from textattack_ext.lexicon.neighbours import Neighbours, load_neighbours
from textattack_ext.models.masked_lm import MaskedLM, Prediction
from textattack_ext.models.runtime.devices import place
from textattack_ext.text.edits import Edit
from textattack_ext.text.spelling import match_case

# Such as `</s>`, `[SEP]` and `[unused7]`, in which TextAttack sees one word.
_SPECIAL_TOKEN = re.compile(r"<.*>|\[.*\]")


class WordSwapNeighbours(ExactWordSwap):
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
        self.masked_lm, self.masked_lm_name = place(loaded), masked_lm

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
    """The tokens that are words, in the case of `word`.

    Beyond ASCII a byte-level token is no spelling: `é` is `Ã©`.
    """
    spellings = (token.strip("Ġ") for token in tokens)
    words = (new for new in spellings if new and new.isascii())
    return list(
        dict.fromkeys(match_case(new, word) for new in words if not _SPECIAL_TOKEN.fullmatch(new))
    )


class WordEditMaskedLM(Transformation):
    """`insert` puts a word before another; `merge` replaces two neighbours with one word."""

    def __init__(self, edit: str, masked_lm: str = MASKED_LM, *, max_candidates: int = 25) -> None:
        require_choice("edit", edit, ("insert", "merge"))
        require_count("max_candidates", max_candidates)
        self.edit = edit
        self.masked_lm = MaskedLM.load(masked_lm)
        self.max_candidates = max_candidates

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text, indices = ExactText.of(current_text), sorted(indices_to_modify)
        words = text.word_spans
        if self.edit == "insert":
            spans, gap = [(words[index][0], words[index][0]) for index in indices], " "
        else:
            pairs = [(words[i], words[j]) for i, j in pairwise(indices) if j == i + 1]
            spans = [(a[0], b[1]) for a, b in pairs if text.text[a[1] : b[0]] == " "]
            gap = ""
        slots = [slot._replace(after=gap + slot.after) for slot in map(text.slot, spans)]
        proposals = self.masked_lm.likeliest_words(slots, self.max_candidates)
        return [
            text.edited([Edit(*span, word + gap)])
            for span, found in zip(spans, proposals, strict=True)
            for word in dict.fromkeys(
                match_case(w, text.words[text.words_in((span[0], span[0] + 1)).start])
                for w in found
            )
        ]

    def extra_repr_keys(self) -> list[str]:
        return ["edit", "max_candidates"]
