"""Which strings are English words, and which of them a misspelling could be taken for."""

import functools
import gzip
from collections.abc import Iterable
from importlib.metadata import distribution

from rapidfuzz import process
from rapidfuzz.distance import OSA

from textattack_ext.lexicon.polarity import valence
from textattack_ext.plugin import corpora


def is_common(word: str) -> bool:
    """A function word, or any form of a word in ordinary use. Names are not."""
    return word.lower() in _common_words()


def is_word(word: str) -> bool:
    """Also true of rare words, names, abbreviations and slang."""
    word = word.lower()
    listed = not _all_words().isdisjoint([word, word.removesuffix("s")])
    return listed or valence(word) is not None


def unambiguous(word: str, misspellings: Iterable[str]) -> list[str]:
    """Those that are no word, and are one slip from no other common word with that initial."""
    word = word.lower()
    near = process.extract(
        word, _with_initial(word[0]), scorer=OSA.distance, score_cutoff=2, limit=None
    )
    rivals = [other for other, _, _ in near if other != word]
    return [
        misspelling
        for misspelling in misspellings
        if not is_word(misspelling)
        and not process.extractOne(misspelling.lower(), rivals, scorer=OSA.distance, score_cutoff=1)
    ]


@functools.cache
def _with_initial(letter: str) -> list[str]:
    return [word for word in _common_words() if word[0] == letter]


@functools.cache
def _inflected_forms() -> list[str]:
    # lemminflect looks up one word at a time, and has no call that lists them.
    table = distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")
    with gzip.open(str(table), "rt", encoding="utf-8") as lines:
        return [line.partition(",")[0] for line in lines]


@functools.cache
def stop_words() -> frozenset[str]:
    corpora.install()
    from nltk.corpus import stopwords

    return frozenset(stopwords.words("english"))


@functools.cache
def _common_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    # NLTK's list has the pieces of contractions, such as `ll`, which do no harm here.
    function_words = ENGLISH_STOP_WORDS.union(stop_words())
    return function_words.union(filter(str.islower, _inflected_forms()))


@functools.cache
def _all_words() -> frozenset[str]:
    import nltk

    corpora.install()
    # NLTK's WordNet reader takes seconds to start, and only the head words are needed.
    indexes = (f"corpora/wordnet/index.{part}" for part in ("noun", "verb", "adj", "adv"))
    lemmas = (
        line.partition(" ")[0]
        for index in indexes
        for line in nltk.data.load(index, format="text", cache=False).splitlines()
    )
    return _common_words().union(map(str.lower, _inflected_forms()), lemmas)
