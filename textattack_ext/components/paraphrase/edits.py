"""A policy's rewrites, taken apart into edits that a search can combine."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from textattack_ext.components.swapping.space import SwapSpace
from textattack_ext.components.swapping.swaps import Swap, sentence_pair
from textattack_ext.components.text import LONG_TEXT_WORDS, ExactText
from textattack_ext.data import Text
from textattack_ext.lexicon.phrases import FUNCTION_WORDS
from textattack_ext.text.alignment import changed_fields
from textattack_ext.text.edits import Edit, Span
from textattack_ext.text.words import WORD
from textattack_ext.validity.meaning.edits import changes, words_of

SOURCE = "policy"
_SYMBOL = re.compile(r"[^A-Za-z0-9\s,.;:'’-]")


def swaps_in(
    original: ExactText, sentences: Sequence[Span], candidates: Sequence[ExactText]
) -> list[Swap]:
    """Each distinct edit of these sentences, in the order in which the candidates make them."""
    edits: dict[Edit, None] = {}
    for candidate in candidates:
        for old, new in changed_fields(original.tokenizer_input, candidate.tokenizer_input):
            for offset in (a for a, b in sentences if original.text[a:b].startswith(old)):
                found = edits_between(old, new)
                edits |= {Edit(offset + a, offset + b, text): None for a, b, text in found}
    return [
        Swap(edit, words.start, SOURCE, length=len(words))
        for edit in edits
        if (words := original.words_in(edit[:2]))
    ]


def edits_between(old: str, new: str) -> list[Edit]:
    """The rewrite's parts, if each can stand alone as a reordering's cannot, and the whole."""
    if not (WORD.search(old) and WORD.search(new)):
        return []
    parts = changes(old, new)
    if not all(_only_rewords(old[a:b], text) for a, b, text in parts) or _moves_a_word(old, parts):
        parts = []
    return parts if len(parts) == 1 else [*parts, _as_one_edit(old, new)]


def _only_rewords(old: str, new: str) -> bool:
    """An emoji, a tag or a bracket that has moved must not be lost or doubled."""
    return bool(WORD.search(old)) and sorted(_SYMBOL.findall(old)) == sorted(_SYMBOL.findall(new))


def _moves_a_word(old: str, parts: Sequence[Edit]) -> bool:
    sides = [(Counter(words_of(old[a:b])), Counter(words_of(text))) for a, b, text in parts]
    dropped = {word for before, after in sides for word in before - after}
    added = {word for before, after in sides for word in after - before}
    return bool(dropped & added - FUNCTION_WORDS)


def _as_one_edit(old: str, new: str) -> Edit:
    """From the start of a word, so that it replaces at least one."""
    words, same = list(WORD.finditer(old)), Prefix.similarity(old, new)
    first = next((word for word in reversed(words) if word.start() <= same), words[0])
    start = min(same, first.start())
    end = max(first.end(), len(old) - Postfix.similarity(old[start:], new[start:]))
    end = next((word.end() for word in words if word.start() < end < word.end()), end)
    return Edit(start, end, new[start : len(new) - len(old) + end])


def trusted(space: SwapSpace, swaps: Sequence[Swap], min_trust: float) -> list[Swap]:
    """With the meaning gate's trust in each. Without that gate, those that pass the others."""
    swaps = space.allowed_by_rules(swaps)
    if space.meaning is None:
        return [min(single) for single in space.valid([frozenset([swap]) for swap in swaps])]
    scores, passed = space.meaning([sentence_pair(space.original, swap) for swap in swaps])
    return [
        swap._replace(trust=float(score))
        for swap, score, passes in zip(swaps, scores, passed, strict=True)
        if passes and score >= min_trust and score > 0
    ]


def surrogate_gains(goal: Any, space: SwapSpace, swaps: Sequence[Swap], scored: int) -> np.ndarray:
    """How far each of the first `scored` swaps lowers each surrogate's log-odds; the rest get 0."""
    gains = np.zeros((len(swaps), len(getattr(goal, "surrogates", ()))))
    if not gains.size:
        return gains
    original, whole = space.original, space.original.tokenizer_input
    pairs: list[tuple[Text, Text]] = [
        # One edit hardly moves them on a long text, and costs far more there.
        sentence_pair(original, swap)
        if original.num_words > LONG_TEXT_WORDS and isinstance(whole, str)
        else (whole, original.input_after(space.edits(frozenset([swap]))))
        for swap in swaps[:scored]
    ]
    before, after = (goal.vote(list(side)) for side in zip(*pairs, strict=True))
    gains[:scored] = [old.log_odds - new.log_odds for old, new in zip(before, after, strict=True)]
    return gains
