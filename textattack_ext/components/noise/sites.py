"""Where in a text noise may go, and every edit that it may make there."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from textattack_ext.components.constraints import MARKUP
from textattack_ext.components.noise import spellings
from textattack_ext.components.text import ExactText
from textattack_ext.lexicon import dictionary
from textattack_ext.lexicon.phrases import NEGATIONS
from textattack_ext.text.edits import Edit, Span
from textattack_ext.text.words import WORD

TYPO, SPACING, CASE, PUNCTUATION = EVERYDAY = ("typo", "spacing", "case", "punctuation")
LEETSPEAK, LOOKALIKE = DISGUISES = ("leetspeak", "look-alike")
KINDS = EVERYDAY + DISGUISES

# A run of characters that holds a number, a code, a path, an address or a letter beyond ASCII.
_NOT_PROSE = re.compile(r"[\d_@#/\\=\u00ad\u0300-\u036f]|[^\W\x00-\x7f]|\w\.[a-z]")
_NUMBER_WORD = re.compile(
    r"(?:.*-)?(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:hundred|thousand|[mb]illion|trillion)s?)"
    r"(?:-.*)?",
    re.IGNORECASE,
)
# What follows a word: perhaps a mark, and then a space, a tag or the end.
_MARK = re.compile(r"( ?)([,.!?])(?=[\s<]|\Z)")
# In capitals or out of them, these are other words. So are most words of two letters.
_CASE_MATTERS = {"who", "aids", "led", "polish"}


class Noise(NamedTuple):
    edit: Edit
    kind: str


class NoiseSites:
    """The words of one text that may take noise. Each edit starts where its word does."""

    def __init__(self, text: ExactText, kinds: Collection[str]) -> None:
        self.text, self.kinds = text.text, kinds
        prose = MARKUP.sub(lambda markup: " " * len(markup[0]), self.text)
        prose = re.sub(r"\S+", lambda run: _blank_unless_prose(run[0]), prose)
        self.words: list[Span] = [
            word.span() for word in WORD.finditer(prose) if not _NUMBER_WORD.fullmatch(word[0])
        ]
        self._end_of = dict(self.words)
        self._field_ends = {end for _, end in text.field_spans}
        self._sentence_starts = [start for start, _ in text.sentences]
        self._sentence_lengths = [len(text.words_in(span)) for span in text.sentences]
        self._sentence_openers = {
            text.word_spans[words[0]][0] for words in map(text.words_in, text.sentences) if words
        }

    def at(self, span: Span) -> list[Noise]:
        start, end = span
        word = self.text[start:end]
        respelt: dict[str, Callable[[str], Iterable[str]]] = {
            TYPO: spellings.typos,
            SPACING: spellings.splits,
            CASE: lambda word: _other_cases(word, start in self._sentence_openers),
            PUNCTUATION: _repunctuated,
            LEETSPEAK: spellings.leetspeak,
            LOOKALIKE: spellings.lookalikes,
        }
        found = [
            Noise(Edit(start, end, new), kind) for kind in self.kinds for new in respelt[kind](word)
        ]
        found += [noise for noise in self._after(start, end) if noise.kind in self.kinds]
        return [n for n in found if n.edit.text != self.text[start : n.edit.end]]

    def within_share(self, noises: Iterable[Noise], max_share: float) -> list[Noise]:
        """In their order, those that fit: one edit a word, and a share of a sentence's words.

        A disguise keeps every letter readable, and so does not count towards the share.
        """
        kept, taken, counts = [], set[int](), Counter[int]()
        for noise in noises:
            characters = range(noise.edit.start, noise.edit.end)
            sentence = bisect_right(self._sentence_starts, noise.edit.start) - 1
            room = counts[sentence] < math.ceil(max_share * self._sentence_lengths[sentence])
            if taken.isdisjoint(characters) and (room or noise.kind in DISGUISES):
                kept.append(noise)
                taken.update(characters)
                counts[sentence] += noise.kind not in DISGUISES
        return kept

    def _after(self, start: int, end: int) -> Iterator[Noise]:
        """Edits of the mark or the space that follows a word."""
        word = self.text[start:end]
        if end in self._field_ends:
            yield Noise(Edit(start, end, f"{word}..."), PUNCTUATION)
        elif found := _MARK.match(self.text, end):
            space, mark, stop = found[1], found[2], found.end()
            # `No, stop it` needs its comma, and a question needs its mark.
            needless = word.lower() not in NEGATIONS if mark == "," else stop in self._field_ends
            if needless and mark != "?":
                yield Noise(Edit(start, stop, word), PUNCTUATION)
            if mark != ",":
                yield Noise(Edit(start, stop, word + space + 3 * mark), PUNCTUATION)
            yield Noise(Edit(start, stop, word + ("" if space else " ") + mark), SPACING)
        elif self.text[end] == " " and (next_end := self._end_of.get(end + 1)):
            following = self.text[end + 1 : next_end]
            yield Noise(Edit(start, next_end, f"{word}  {following}"), SPACING)
            if spellings.may_join(word, following):
                yield Noise(Edit(start, next_end, word + following), SPACING)


def _blank_unless_prose(run: str) -> str:
    return " " * len(run) if _NOT_PROSE.search(run) else run


def _other_cases(word: str, opens_sentence: bool) -> list[str]:
    """A capital inside a sentence may mark a name, as in `Turkey`, so it never comes or goes."""
    if len(word) < 3 or word.lower() in _CASE_MATTERS:
        return []
    may_lower = word.isupper() or (opens_sentence and dictionary.is_common(word))
    return [word.upper(), *[word.lower()] * may_lower]


def _repunctuated(word: str) -> Iterator[str]:
    """`don't` may lose its apostrophe, but not `we're`, which would become `were`."""
    yield word.translate(str.maketrans("'’", "’'"))
    if (bare := re.sub("['’]", "", word)) != word and not dictionary.is_word(bare):
        yield bare
    if "-" in word and all(len(part) > 2 for part in word.split("-")):
        yield word.replace("-", " ")
