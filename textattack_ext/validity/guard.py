"""What the five gates let through: the degenerate rewrites of the first paper's Table 5.

A rewrite may move a clause, change function words, use close synonyms, and add one stock phrase
and an intensifier. Everything else in it must come from the original, and nothing may be lost.
"""

import re
from collections import Counter
from itertools import pairwise

from textattack_ext.data import Text
from textattack_ext.lexicon import wordnet
from textattack_ext.lexicon.phrases import FUNCTION_WORDS, INTENSIFIERS, NEGATIONS, PHRASES
from textattack_ext.text.alignment import changed_fields
from textattack_ext.text.spelling import article_for

_WORD = re.compile(r"\w+(?:'\w+)*")
_ANY_PHRASE = "|".join(re.escape(phrase) for phrase in PHRASES)
_EDGE_PHRASES = (
    re.compile(rf"\A\s*(?:{_ANY_PHRASE}) ?[,:] ", re.IGNORECASE),
    re.compile(rf" ?, (?:{_ANY_PHRASE})(?=\W*\Z)", re.IGNORECASE),
)
_FREE_MARKS = set(",.;:-'")
_MAY_END_A_SENTENCE = {"it", "that", "there", "these", "this", "those"}
_ORDERING_WORDS = {"but", "yet", "than", "from", "by", "over", "instead", *NEGATIONS}
# `a few` is not `few`, and `fell to 5` is not `fell 5`.
_QUANTITY = re.compile(r"few|little|\d.*")
_FORMS_OF_BE = {"am", "are", "be", "been", "is", "was", "were"}
_CONTRACTIONS = {
    r"\bcan(?:'t|not)\b": "can not",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"'m\b": " am",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"\b(it|that|there|he|she|what|who)'s\b": r"\1 is",
}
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
    if _turning_points(old) != _turning_points(new):
        return "contradiction"
    return _content_fault(old, new) or _grammar_fault(old, new)


def _words(text: str) -> list[str]:
    text = text.lower()
    for contraction, spelled_out in _CONTRACTIONS.items():
        text = re.sub(contraction, spelled_out, text)
    return _WORD.findall(text)


def _turning_points(words: list[str]) -> list[tuple[str, ...]]:
    """Each negation with any intensifier that it governs, and each quantity with its lead-in."""
    content = [word for word in words if word not in FUNCTION_WORDS]
    negations = [
        ("not", "very" * (after in INTENSIFIERS))
        for word, after in pairwise([*content, ""])
        if word in NEGATIONS
    ]
    leads = [
        (before * (before in FUNCTION_WORDS), word)
        for before, word in pairwise(["", *words])
        if _QUANTITY.fullmatch(word)
    ]
    return [*negations, *leads]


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
        elif _intensifies(word, after) and before not in INTENSIFIERS:
            intensifiers += 1
        else:
            return "contradiction" if missing.keys() - FUNCTION_WORDS else "padding"
    following = [*old[1:], ""]
    if not all(_intensifies(word, following[place]) for place, word in unmatched.items()):
        return "truncation"
    # One step back is a clause that moved, which is safe unless the order carries the meaning.
    steps_back = sum(first > second for first, second in pairwise(places))
    if steps_back > (0 if _ORDERING_WORDS.intersection(old) else 1):
        return "contradiction"
    return "padding" if intensifiers > 1 else None


def _intensifies(word: str, following: str) -> bool:
    """False for `a pretty film` and `terribly acted`, where the word is the opinion."""
    manner = following.endswith("ed") and word not in ("very", "quite", "rather", "really")
    return word in INTENSIFIERS and wordnet.is_gradable(following) and not manner


def _grammar_fault(old: list[str], new: list[str]) -> str | None:
    before, after = (Counter(w for w in words if w in FUNCTION_WORDS) for words in (old, new))
    if (after - before).total() > _MAX_FUNCTION_WORDS_CHANGED:
        return "padding"
    dangling = new[-1:] != old[-1:] and set(new[-1:]) <= FUNCTION_WORDS - _MAY_END_A_SENTENCE
    if dangling or (before - after).total() > _MAX_FUNCTION_WORDS_CHANGED:
        return "truncation"
    pairs = set(pairwise(new)) - set(pairwise(old))
    wrong_article = any(a in ("a", "an") and a != article_for(word) for a, word in pairs)
    # A new form of `be` can make a verb passive, and `paid` is not `was paid`.
    passive = any(a in _FORMS_OF_BE and word.endswith(("ed", "id", "en")) for a, word in pairs)
    more_be = sum(w in _FORMS_OF_BE for w in new) != sum(w in _FORMS_OF_BE for w in old)
    return "grammar" if wrong_article or (passive and more_be) else None
