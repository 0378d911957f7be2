"""How positive or negative a word is."""

import functools

STRONGEST_VALENCE = 4.0


def valence(word: str) -> float | None:
    """VADER's rating, from -4 to 4 (Hutto and Gilbert, 2014); None for a word that it lacks."""
    return _ratings().get(word)


@functools.cache
def _ratings() -> dict[str, float]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer().lexicon
