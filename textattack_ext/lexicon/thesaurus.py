"""The bundled thesaurus, and the table of alternatives. Both are model-written."""

import functools
from collections import Counter
from typing import NamedTuple

from textattack_ext.config import ASSETS
from textattack_ext.lexicon.inflection import PARTS_OF_SPEECH, inflected, readings

FOLDER = ASSETS / "substitutes"


class Synonym(NamedTuple):
    # Both from 0: its sense among the word's, commonest first, and its place within that sense.
    sense: int
    rank: int


@functools.lru_cache(maxsize=2**13)
def synonyms(wording: str) -> dict[str, Synonym]:
    """The thesaurus's substitutes for a lower-case word or phrase, inflected like it."""
    found: dict[str, Synonym] = {}
    for reading in readings(wording):
        senses = [words for part, words in _senses(reading.lemma) if part == reading.part]
        for sense, words in enumerate(senses):
            for rank, new in enumerate(words):
                for form in inflected(new, reading):
                    found.setdefault(form, Synonym(sense, rank))
    found.pop(wording, None)
    return found


@functools.lru_cache(maxsize=2**13)
def headwords(wording: str) -> list[str]:
    """The words for which the thesaurus offers this wording, inflected like it."""
    found = [
        form
        for reading in readings(wording)
        for headword in _headwords().get((reading.lemma, reading.part), ())
        for form in inflected(headword, reading)
    ]
    return list(dict.fromkeys(found))


@functools.cache
def alternatives() -> dict[str, Counter[str]]:
    """By lower-case word or phrase: what stood in for it in the lattices, and how often."""
    table: dict[str, Counter[str]] = {}
    for line in (FOLDER / "alternatives.tsv").read_text(encoding="utf-8").splitlines():
        old, *others = line.split("\t")
        table[old] = Counter(others)
    return table


def _senses(lemma: str) -> list[tuple[str, list[str]]]:
    groups = _entries()[lemma].split(" ; ") if lemma in _entries() else []
    return [(PARTS_OF_SPEECH[group[0]], group[3:].split(", ")) for group in groups]


@functools.cache
def _entries() -> dict[str, str]:
    lines = (FOLDER / "thesaurus.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.split(" = ") for line in lines)


@functools.cache
def _headwords() -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for headword in _entries():
        for part, words in _senses(headword):
            for word in words:
                found.setdefault((word, part), []).append(headword)
    return found
