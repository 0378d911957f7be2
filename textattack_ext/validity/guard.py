"""What the five gates let through: the degenerate rewrites of the first paper's Table 5.

A rewrite may move a clause, change function words, use close synonyms, and add one stock phrase
and an intensifier. Everything else in it must come from the original, and nothing may be lost.
"""

import re
from collections import Counter
from itertools import pairwise

from textattack_ext.alignment import changed_fields
from textattack_ext.data import Text
from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.phrases import FUNCTION_WORDS, INTENSIFIERS, NEGATIONS, PHRASES
from textattack_ext.lexicon.spelling import article_for

_WORD = re.compile(r"\w+(?:'\w+)*")
_ANY_PHRASE = "|".join(re.escape(phrase) for phrase in PHRASES)
_EDGE_PHRASES = (
    re.compile(rf"\A\s*(?:{_ANY_PHRASE}) ?[,:] ", re.IGNORECASE),
    re.compile(rf" ?, (?:{_ANY_PHRASE})(?=\W*\Z)", re.IGNORECASE),
)
_FREE_MARKS = set(",.;:-'")
_NEVER_LAST = {"a", "an", "the", "and", "of", "to", "with", "as", "its", "for", "in", "is"}
_ORDERING_WORDS = {"but", "yet", "than", "from", "by", "not", "no", "over", "instead"}
_MAX_FUNCTION_WORDS_CHANGED = 2


def objection(original: Text, candidate: Text) -> str | None:
    """The name of the first fault in any changed sentence, or None."""
    faults = (_sentence_fault(old, new) for old, new in changed_fields(original, candidate))
    return next(filter(None, faults), None)


def _sentence_fault(original: str, candidate: str) -> str | None:
    original, candidate = (text.replace("’", "'").strip() for text in (original, candidate))
    for pattern in _EDGE_PHRASES:
        if (phrase := pattern.search(candidate)) and not pattern.search(original):
            candidate = candidate[: phrase.start()] + candidate[phrase.end() :]
            break
    old, new = _words(original), _words(candidate)
    if _repeats(old, new):
        return "repetition"
    if _has_stray_symbols(original, candidate):
        return "stray symbols"
    if _negations(old) != _negations(new):
        return "contradiction"
    return _content_fault(old, new) or _grammar_fault(old, new)


def _words(text: str) -> list[str]:
    spelled_out = re.sub(
        r"(?:n't|(?<=\bcan)not)\b", " not", text.lower().replace("can't", "cannot")
    )
    return _WORD.findall(spelled_out)


def _negations(words: list[str]) -> int:
    return sum(word in NEGATIONS for word in words)


def _repeats(old: list[str], new: list[str]) -> bool:
    pairs, known = Counter(pairwise(new)), Counter(pairwise(old))
    return any(
        count > known[pair] and (count > 1 or pair[0] == pair[1]) for pair, count in pairs.items()
    ) or any(word in old and word not in FUNCTION_WORDS for word in Counter(new) - Counter(old))


def _has_stray_symbols(original: str, candidate: str) -> bool:
    old, new = (Counter(re.findall(r"[^a-zA-Z\s]", text)) for text in (original, candidate))
    added, dropped = new - old, old - new
    if (added.keys() | dropped.keys()) - _FREE_MARKS or added.total() > 1:
        return True
    runs = [re.findall(r"\A\W+|\W{2,}", "".join(text.split())) for text in (original, candidate)]
    numbers = [re.findall(r"-?\d+(?:[.,]\d+)*", text) for text in (original, candidate)]
    # Only a first word may change its case.
    cased, first = set(_WORD.findall(original)), _WORD.findall(original.lower())[:1]
    recased = {word.lower() for word in _WORD.findall(candidate)[1:] if word not in cased}
    recased &= {word.lower() for word in cased} - set(first)
    return bool(Counter(runs[1]) - Counter(runs[0]) or numbers[0] != numbers[1] or recased)


def _content_fault(old: list[str], new: list[str]) -> str | None:
    unmatched = {place: word for place, word in enumerate(old) if word not in FUNCTION_WORDS}
    missing = Counter(old) - Counter(new)
    places, intensifiers = [], 0
    for before, word, after in zip(["", *new], new, [*new[1:], ""], strict=False):
        if word in FUNCTION_WORDS:
            continue
        same = [place for place, own in unmatched.items() if own == word]
        alike = same or [
            place
            for place, own in unmatched.items()
            if missing[own] and word in wordnet.close_synonyms(own)
        ]
        if alike:
            places.append(alike[0])
            del unmatched[alike[0]]
        elif word in INTENSIFIERS and before not in INTENSIFIERS and wordnet.is_gradable(after):
            intensifiers += 1
        else:
            return "contradiction" if missing.keys() - FUNCTION_WORDS else "padding"
    if set(unmatched.values()) - set(INTENSIFIERS):
        return "truncation"
    # One step back is a clause that moved, which is safe unless the order carries the meaning.
    steps_back = sum(first > second for first, second in pairwise(places))
    if steps_back > (0 if _ORDERING_WORDS.intersection(old) else 1):
        return "contradiction"
    return "padding" if intensifiers > 1 else None


def _grammar_fault(old: list[str], new: list[str]) -> str | None:
    before, after = (Counter(w for w in words if w in FUNCTION_WORDS) for words in (old, new))
    if (after - before).total() > _MAX_FUNCTION_WORDS_CHANGED:
        return "padding"
    dangling = new[-1:] != old[-1:] and not _NEVER_LAST.isdisjoint(new[-1:])
    if dangling or (before - after).total() > _MAX_FUNCTION_WORDS_CHANGED:
        return "truncation"
    pairs = set(pairwise(new)) - set(pairwise(old))
    wrong_article = any(a in ("a", "an") and a != article_for(word) for a, word in pairs)
    return "grammar" if wrong_article else None
