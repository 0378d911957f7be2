"""How positive or negative a word or a sentence is."""

import functools
from typing import Any

STRONGEST_VALENCE = 4.0


def valence(word: str) -> float | None:
    """VADER's rating, from -4 to 4 (Hutto and Gilbert, 2014); None for a word that it lacks."""
    return _vader().lexicon.get(word)


def sentiment(sentence: str) -> float:
    """VADER's score for a sentence, from -1 to 1."""
    return _vader().polarity_scores(sentence)["compound"]


@functools.cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
