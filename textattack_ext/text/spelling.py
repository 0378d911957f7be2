"""Making a replacement look at home where the original word stood."""

import re

from textattack_ext.text.edits import Edit

# Cyrillic letters that common fonts draw exactly like the Latin ones.
LOOKALIKES = {"i": "і", "o": "о", "e": "е", "a": "а", "c": "с", "s": "ѕ", "p": "р"}
_SOUNDS_LIKE_A_VOWEL = re.compile(
    r"(?!eu|one\b|once|uni(?![mn])|u[bkrst][aeiou])[aeiou]|hon[eo]|hour|heir"
)
_ARTICLE = re.compile(r"(?<![\w'’-])(an?)[ \t\"'“‘(*_]+\Z", re.IGNORECASE)
_TAKES_A_LETTER = re.compile(r"\b(?:vitamin|hepatitis|plan|grade|type|class|series) \Z", re.I)


def match_case(replacement: str, original: str) -> str:
    if original.isupper() and len(original) > 1:
        return replacement.upper()
    if original[0].isupper():
        return replacement[0].upper() + replacement[1:]
    return replacement.lower()


def suits_article(before: str, word: str) -> bool:
    """False for `an good` and `a awful`."""
    article = _ARTICLE.search(before[-8:])
    return not article or article[1].lower() == article_for(word)


def mended_article(text: str, edit: Edit) -> Edit | None:
    """The change of `a` to `an`, or back, that the edit calls for."""
    article = _ARTICLE.search(text, max(0, edit.start - 8), edit.start)
    if not article or article[1].lower() == (right := article_for(edit.text)):
        return None
    before = text[max(0, article.start() - 12) : article.start()]
    # A capital between lower-case words is a letter too, as in `the A team`.
    is_capital = article[1] == "A" and re.search(r"\w +\Z", before) and edit.text.islower()
    if is_capital or _TAKES_A_LETTER.search(before):
        return None
    shouted = article[1].isupper() and edit.text.isupper()
    return Edit(*article.span(1), right.upper() if shouted else match_case(right, article[1]))


def article_for(word: str) -> str:
    return "an" if _SOUNDS_LIKE_A_VOWEL.match(word.lower()) else "a"
