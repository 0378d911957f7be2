"""What a word is."""

import re
from collections.abc import Iterable

# `well-made` and `don’t` are one word each.
WORD = re.compile(r"\w+(?:[-'’]\w+)*")
# A word, or one punctuation mark or symbol.
TOKEN = re.compile(rf"{WORD.pattern}|\S")


def is_headline(words: Iterable[str]) -> bool:
    """Only its short words are in lower case, so a capital letter does not mark a name."""
    return not any(word.islower() and len(word) > 3 for word in words)
