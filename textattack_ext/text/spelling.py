"""Making a replacement look at home where the original word stood."""

import re

# Cyrillic letters that common fonts draw exactly like the Latin ones.
LOOKALIKES = {"i": "і", "o": "о", "e": "е", "a": "а", "c": "с", "s": "ѕ", "p": "р"}
_SOUNDS_LIKE_A_VOWEL = re.compile(
    r"(?!eu|one\b|once|uni(?![mn])|u[bkrst][aeiou])[aeiou]|hon[eo]|hour|heir"
)
_ARTICLE = re.compile(r"\b(an?)\W+\Z", re.IGNORECASE)


def match_case(replacement: str, original: str) -> str:
    if original.isupper() and len(original) > 1:
        return replacement.upper()
    if original[0].isupper():
        return replacement[0].upper() + replacement[1:]
    return replacement.lower()


def suits_article(before: str, word: str) -> bool:
    """False for `an good` and `a awful`: a swap changes one word, so it cannot mend the article."""
    article = _ARTICLE.search(before[-8:])
    return not article or article[1].lower() == article_for(word)


def article_for(word: str) -> str:
    return "an" if _SOUNDS_LIKE_A_VOWEL.match(word.lower()) else "a"
