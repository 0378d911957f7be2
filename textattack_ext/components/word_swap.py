"""Replacing one word and leaving every other character alone."""

from collections.abc import Iterable

from textattack.shared import AttackedText, utils
from textattack.transformations import WordSwap

from textattack_ext.components.text import ExactText


class ExactWordSwap(WordSwap):
    """A subclass names the replacements, for a word alone or in its context."""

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
