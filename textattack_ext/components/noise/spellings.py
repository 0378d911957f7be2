"""The ways to write one word so that it stays that word."""

import functools
from collections.abc import Iterator
from itertools import combinations

from textattack.transformations import (
    WordSwapNeighboringCharacterSwap,
    WordSwapQWERTY,
    WordSwapRandomCharacterDeletion,
)

from textattack_ext.lexicon import dictionary
from textattack_ext.plugin.internals import replacement_words
from textattack_ext.text.spelling import LOOKALIKES

# A shorter word has too few letters left to be known by.
_SHORTEST_MISSPELT, _SHORTEST_IN_LEETSPEAK = 4, 3
_SLIPS = [
    slip(random_one=False, skip_first_char=True)
    for slip in (WordSwapNeighboringCharacterSwap, WordSwapRandomCharacterDeletion, WordSwapQWERTY)
]
# Each digit stands for one letter only, so that the word can be read back.
_LEETSPEAK = {"a": "4", "e": "3", "i": "1", "o": "0", "s": "5"}
# TextAttack's homoglyph swap cannot be built: its release lacks a data file.
_LOOKALIKES = LOOKALIKES | {old.upper(): new.upper() for old, new in LOOKALIKES.items()}


@functools.lru_cache(maxsize=2**14)
def typos(word: str) -> tuple[str, ...]:
    """Two letters swapped, one dropped, one doubled, or a neighbouring key; never the first."""
    if not _may_be_misspelt(word):
        return ()
    slips = [typo for slip in _SLIPS for typo in replacement_words(slip, word)]
    # TextAttack's insertion draws any letter, which is not how people slip.
    slips += [word[: at + 1] + word[at:] for at in range(1, len(word))]
    return tuple(dictionary.unambiguous(word, dict.fromkeys(slips)))


def splits(word: str) -> Iterator[str]:
    """A stray space. Neither part is a word, so `notable` does not become `not able`."""
    for at in range(2, len(word) - 1) if _may_be_misspelt(word) else ():
        parts = word[:at], word[at:]
        if not any(map(dictionary.is_common, parts)) and not all(map(dictionary.is_word, parts)):
            yield " ".join(parts)


def may_join(first: str, second: str) -> bool:
    """Whether the two, without their space, make no word and come apart in one way only."""
    joined = first + second
    cuts = [
        at
        for at in range(2, len(joined) - 1)
        if dictionary.is_common(joined[:at]) and dictionary.is_common(joined[at:])
    ]
    return joined.isalpha() and cuts == [len(first)] and not dictionary.is_word(joined)


def leetspeak(word: str) -> Iterator[str]:
    """Digits for one or two letters. The first letter stays, and so do half of them."""
    places = [at for at in range(1, len(word)) if word[at].lower() in _LEETSPEAK]
    for count in (
        range(1, min(2, len(word) // 2) + 1) if len(word) >= _SHORTEST_IN_LEETSPEAK else ()
    ):
        for chosen in combinations(places[:8], count):
            yield "".join(_LEETSPEAK[c.lower()] if at in chosen else c for at, c in enumerate(word))


def lookalikes(word: str) -> Iterator[str]:
    """One letter, wherever it occurs, as the Cyrillic letter that is drawn alike."""
    return (word.replace(old, new) for old, new in _LOOKALIKES.items() if old in word)


def _may_be_misspelt(word: str) -> bool:
    return len(word) >= _SHORTEST_MISSPELT and word.isalpha() and dictionary.is_common(word)
