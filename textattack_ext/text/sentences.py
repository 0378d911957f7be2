"""Sentence boundaries, in edited prose and in lower-cased, pre-tokenised reviews alike."""

import re
from itertools import pairwise

from textattack_ext.text.edits import Span

# Longer runs are cut, so that a gate always reads the whole of what it judges.
MAX_SENTENCE_CHARACTERS = 600

_LINE_BREAK = r"(?:\n|<br\s*/?>|</p>)"
_BOUNDARY = re.compile(
    rf"""(?P<stop>[.!?](?:\s?[.!?])*)["'”’)\]]*(?:\s|{_LINE_BREAK})+
    | {_LINE_BREAK}(?:\s|{_LINE_BREAK})*""",
    re.VERBOSE | re.IGNORECASE,
)
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[^\W\d_]|mr|mrs|ms|dr|prof|st|jr|sr|vs|inc|ltd|co|corp|approx|vol)\s?$",
    re.IGNORECASE,
)
_WORD_CHARACTER = re.compile(r"\w")


def sentence_spans(text: str) -> list[Span]:
    """Spans that cover the text without gaps. Each keeps the spaces and breaks that follow it."""
    cuts = [0]
    for boundary in _BOUNDARY.finditer(text):
        follows_words = _WORD_CHARACTER.search(text, cuts[-1], boundary.start())
        if (
            follows_words
            and _ends_sentence(boundary)
            and _WORD_CHARACTER.search(text, boundary.end())
        ):
            cuts.append(boundary.end())
    return [piece for span in pairwise([*cuts, len(text)]) for piece in _cut_long_run(text, *span)]


def _ends_sentence(boundary: re.Match[str]) -> bool:
    text, stop = boundary.string, boundary["stop"]
    if not stop or re.search(_LINE_BREAK, boundary[0], re.IGNORECASE):
        return True
    if stop.count(".") > 1:
        return text[boundary.end() : boundary.end() + 1].isupper()
    if stop != ".":
        return True
    before = text[max(0, boundary.start() - 10) : boundary.start()]
    # Tokenised text writes 4.5 as "4 . 5".
    decimal = re.search(r"\d $", before) and text[boundary.end() : boundary.end() + 1].isdigit()
    return not (decimal or _ABBREVIATION.search(before))


def _cut_long_run(text: str, start: int, end: int) -> list[Span]:
    pieces = []
    while end - start > MAX_SENTENCE_CHARACTERS:
        earliest, latest = (
            start + MAX_SENTENCE_CHARACTERS // 3,
            start + MAX_SENTENCE_CHARACTERS * 2 // 3,
        )
        clause = max(text.rfind(mark, earliest, latest) for mark in (", ", "; ", ": "))
        space = text.rfind(" ", earliest, latest)
        cut = clause + 2 if clause >= 0 else space + 1 if space >= 0 else latest
        pieces.append((start, cut))
        start = cut
    return [*pieces, (start, end)]


def trailing_breaks(sentence: str) -> str:
    """The spaces and line-break tags that end a sentence."""
    match = re.search(rf"(?:\s|{_LINE_BREAK})++\Z", sentence, re.IGNORECASE)
    return match[0] if match else ""
