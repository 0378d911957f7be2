"""Which words and sentences of a candidate correspond to which of its original."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from textattack_ext.errors import InputError
from textattack_ext.text.sentences import sentence_spans, trailing_breaks
from textattack_ext.text.words import TOKEN, WORD


def align_words(original: Sequence[str], candidate: Sequence[str]) -> list[int]:
    """For each original word, the index of the word that stands in its place, or -1."""
    positions = [-1] * len(original)
    for step in Levenshtein.opcodes(original, candidate):
        if step.tag in ("equal", "replace"):
            positions[step.src_start : step.src_end] = range(step.dest_start, step.dest_end)
    return positions


def word_edit_distance(original: str, candidate: str) -> int:
    """Words and punctuation marks inserted, deleted or replaced."""
    return Levenshtein.distance(TOKEN.findall(original), TOKEN.findall(candidate))


def word_changes(original: str, candidate: str) -> list[tuple[str, str]]:
    """Each run of words that changed, and what replaced it, in lower case and without marks."""
    old, new = WORD.findall(original.lower()), WORD.findall(candidate.lower())
    # The matcher's time grows with the square of the length.
    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    changes: list[tuple[str, str]] = []
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "replace" and b - a == d - c:
            changes += zip(old[a:b], new[c:d], strict=True)
        elif tag != "equal":
            changes.append((" ".join(old[a:b]), " ".join(new[c:d])))
    return changes


def changed_sentences(original: str, candidate: str) -> list[tuple[str, str]]:
    """Each sentence of the original that differs, with the part of the candidate that replaces it.

    Every character of the candidate belongs to some sentence, so no edit goes unseen.
    """
    cuts = [start for start, _ in sentence_spans(original)[1:]]
    pairs = (
        pair
        for new_cuts in (_carry_over(cuts, original, candidate) if cuts else [[]])
        for pair in enumerate(
            zip(_pieces(original, cuts), _pieces(candidate, new_cuts), strict=True)
        )
    )
    return [
        _without_shared_breaks(old, new) for _, (old, new) in dict.fromkeys(pairs) if old != new
    ]


def changed_fields(
    original: str | tuple[str, ...], candidate: str | tuple[str, ...]
) -> list[tuple[str, str]]:
    """`changed_sentences` for a text, or over the fields of a pair task."""
    if isinstance(original, str) and isinstance(candidate, str):
        return changed_sentences(original, candidate)
    if isinstance(original, str) or isinstance(candidate, str) or len(original) != len(candidate):
        raise InputError("A candidate must have as many fields as its original.")
    return [p for fields in zip(original, candidate, strict=True) for p in changed_fields(*fields)]


def _carry_over(cuts: list[int], original: str, candidate: str) -> list[list[int]]:
    """The candidate's offsets that match the original's sentence starts, under each reading."""
    found_cuts = [start for start, _ in sentence_spans(candidate)[1:]]
    as_many = len(found_cuts) == len(cuts)
    if as_many and _after_stops(original, cuts) and _after_stops(candidate, found_cuts):
        return [found_cuts]
    old, new = list(TOKEN.finditer(original)), list(TOKEN.finditer(candidate))
    # How many candidate tokens the first n original ones account for. Words put in at a
    # boundary thus go to the sentence that follows it.
    consumed = [0]
    positions = align_words([token[0] for token in old], [token[0] for token in new])
    for position in positions:
        consumed.append(max(consumed[-1], position + 1))
    ends = [token.end() for token in old]
    starts = [token.start() for token in new] + [len(candidate)]
    firsts = [bisect_right(ends, cut) for cut in cuts]
    early = [starts[consumed[first]] for first in firsts]
    # A whole new sentence may extend either neighbour, so it is judged with both.
    late = [
        max(cut, start) if (start := starts[positions[first]]) in found_cuts else cut
        for first, cut in zip(firsts, early, strict=True)
    ]
    return [early, late]


def _after_stops(text: str, cuts: list[int]) -> bool:
    """False if a long run was cut: such a cut moves when the words before it change."""
    return not any(re.search(r"[\w,;:] ?\Z", text[max(0, cut - 2) : cut]) for cut in cuts)


def _pieces(text: str, cuts: list[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _without_shared_breaks(old: str, new: str) -> tuple[str, str]:
    breaks = trailing_breaks(old)
    return (
        (old.removesuffix(breaks), new.removesuffix(breaks)) if new.endswith(breaks) else (old, new)
    )
