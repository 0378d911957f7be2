"""What must be exact, and so is not left to a model."""

import re
from collections import Counter
from itertools import pairwise

from textattack_ext.lexicon.phrases import NEGATIONS
from textattack_ext.text.alignment import word_changes
from textattack_ext.text.spelling import article_for
from textattack_ext.text.words import WORD, is_headline
from textattack_ext.validity.meaning.edits import words_of

# fmt: off
_SPELLED = dict(zip(
    ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
     "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
     "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"),
    map(str, [*range(2, 20), *range(20, 100, 10)]),
    strict=True,
))
_CONTRACTED = {"can't": "can not", "cannot": "can not", "won't": "will not", "shan't": "shall not"}
# fmt: on
_NUMBER = re.compile(rf"(?:(?<!\w)-)?\d+(?:[.,]\d+)*|\b(?:{'|'.join(_SPELLED)})\b")
_UNIT = re.compile(r"[$€£¥]|\b(?:hundred|thousand|million|billion|trillion)")
_INSIDE_A_SENTENCE = re.compile(r"[\w,;]\s+[(]?(?=([A-Z][^\W\d_]+))")
_CARRIERS = {"do", "does", "did", "a", "any"}


def broken_rule(original: str, rewrite: str) -> str | None:
    for name, broken in RULES.items():
        if broken(original, rewrite):
            return name
    return None


def _changes_a_number(original: str, rewrite: str) -> bool:
    """`two` may become `2` or `a couple of`, but not `three`. Numbers keep their order."""
    texts = original.lower(), rewrite.lower()
    written = [_NUMBER.findall(text) for text in texts]
    old, new = ([_SPELLED.get(number, number) for number in numbers] for numbers in written)
    digits = [[number for number in numbers if number not in _SPELLED] for numbers in written]
    units = [set(_UNIT.findall(text)) for text in texts]
    if units[0] - units[1] and units[1] - units[0]:
        return True
    return old != new and (digits[0] != digits[1] or len(old) == len(new))


def _loses_a_name(original: str, rewrite: str) -> bool:
    """A name is a capitalised word inside a sentence that is not a headline."""
    if is_headline(WORD.findall(original)):
        return False
    kept = set(re.findall(r"[^\W\d_]+", rewrite.lower()))
    return any(name.lower() not in kept for name in _INSIDE_A_SENTENCE.findall(original))


def _only_negates(original: str, rewrite: str) -> bool:
    """`not good` may become `bad`, but no negation may simply come or go."""
    for change in word_changes(original, rewrite):
        old, new = (Counter(_spelled_out(side)) for side in change)
        changed = set((old - new) + (new - old)) - _CARRIERS
        if changed and changed <= NEGATIONS and _negations(original) != _negations(rewrite):
            return True
    return False


def _negations(text: str) -> int:
    return sum(word in NEGATIONS for word in _spelled_out(text))


def _mismatches_an_article(original: str, rewrite: str) -> bool:
    old, new = (set(pairwise(text.split())) for text in (original, rewrite))
    # How an abbreviation or a number starts depends on how it is said.
    return any(
        article.lower() in ("a", "an")
        and (article != "A" or rewrite.startswith(f"A {word}"))
        and re.match("[A-Za-z][a-z]", word)
        and article.lower() != article_for(word)
        for article, word in new - old
    )


def _doubles_a_word(original: str, rewrite: str) -> bool:
    old, new = (set(pairwise(text.lower().split())) for text in (original, rewrite))
    return any(first == second and first.isalpha() for first, second in new - old)


def _spelled_out(text: str) -> list[str]:
    return " ".join(_CONTRACTED.get(w, w).replace("n't", " not") for w in words_of(text)).split()


RULES = {
    "number": _changes_a_number,
    "name": _loses_a_name,
    "negation": _only_negates,
    "article": _mismatches_an_article,
    "repetition": _doubles_a_word,
}
