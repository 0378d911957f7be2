"""Replacing words or short phrases of one text."""

from collections.abc import Iterable
from typing import NamedTuple

from textattack_ext.components.text import ExactText
from textattack_ext.text.edits import Edit
from textattack_ext.text.sentences import trailing_breaks
from textattack_ext.text.spelling import mended_article


class Swap(NamedTuple):
    edit: Edit
    # The index of the first word that it replaces.
    position: int
    source: str
    # The chance that a reader accepts it, where the transformation says.
    trust: float = 1.0
    # The number of words that it replaces.
    length: int = 1

    @property
    def positions(self) -> range:
        return range(self.position, self.position + self.length)

    @property
    def new_wording(self) -> str:
        return self.edit.text.lower()

    def overlaps(self, other: "Swap") -> bool:
        return self.edit.overlaps(other.edit)


Swaps = frozenset[Swap]


def edits_of(text: str, swaps: Iterable[Swap]) -> list[Edit]:
    """The swaps' edits, and those that mend an `a` or `an` before them."""
    edits = [swap.edit for swap in swaps]
    ends = {edit.end for edit in edits}
    articles = (mended_article(text, edit) for edit in edits)
    return edits + [article for article in articles if article and article.end not in ends]


def sentence_pair(text: ExactText, swap: Swap) -> tuple[str, str]:
    """The sentence that holds a swap, before and after it, as the gates will read it."""
    start, last = text.word_sentences[swap.position]
    last -= len(trailing_breaks(text.text[swap.edit.end : last]))
    rewrite, position = "", start
    for edit in sorted(edits_of(text.text, [swap])):
        if edit.start >= start:
            rewrite += text.text[position : edit.start] + edit.text
            position = edit.end
    return text.text[start:last], rewrite + text.text[position:last]
