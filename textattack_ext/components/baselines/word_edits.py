"""Adding and deleting words with a masked language model, without a part-of-speech tagger."""

from collections.abc import Iterable
from itertools import pairwise

from textattack.shared import AttackedText
from textattack.transformations import Transformation

from textattack_ext.components.text import ExactText
from textattack_ext.config import MASKED_LM
from textattack_ext.errors import require_choice, require_count
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.text.spelling import match_case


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
            text.edited([(span, word + gap)])
            for span, found in zip(spans, proposals, strict=True)
            for word in dict.fromkeys(
                match_case(w, text.words[text.words_in((span[0], span[0] + 1)).start])
                for w in found
            )
        ]

    def extra_repr_keys(self) -> list[str]:
        return ["edit", "max_candidates"]
