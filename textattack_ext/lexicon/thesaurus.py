"""The bundled thesaurus, and the table of alternatives. Both are model-written."""

import functools
from collections import Counter
from typing import NamedTuple

from textattack_ext.config import ASSETS

FOLDER = ASSETS / "substitutes"
_PARTS_OF_SPEECH = {"N": "NOUN", "V": "VERB", "J": "ADJ", "R": "ADV"}


class Synonym(NamedTuple):
    # Both from 0: its sense among the word's, commonest first, and its place within that sense.
    sense: int
    rank: int


@functools.lru_cache(maxsize=2**14)
def synonyms(word: str) -> dict[str, Synonym]:
    """The thesaurus's words for a lower-case word, inflected like it."""
    import lemminflect

    found: dict[str, Synonym] = {}
    for lemma, part, tags in _readings(word):
        senses = [words for own_part, words in _entries().get(lemma, ()) if own_part == part]
        for sense, words in enumerate(senses):
            for rank, new in enumerate(words):
                forms = (lemminflect.getInflection(new, tag, inflect_oov=False) for tag in tags)
                for form in [new] if lemma == word else [f[0] for f in forms if f]:
                    found.setdefault(form, Synonym(sense, rank))
    found.pop(word, None)
    return found


@functools.cache
def alternatives() -> dict[str, Counter[str]]:
    """By lower-case word or phrase: what stood in for it in the lattices, and how often."""
    table: dict[str, Counter[str]] = {}
    for line in (FOLDER / "alternatives.tsv").read_text(encoding="utf-8").splitlines():
        old, *others = line.split("\t")
        table[old] = Counter(others)
    return table


def _readings(word: str) -> list[tuple[str, str, list[str]]]:
    import lemminflect

    lemmas = lemminflect.getAllLemmas(word)
    return [
        (
            lemma,
            part,
            [t for t, f in lemminflect.getAllInflections(lemma, part).items() if word in f],
        )
        for part in _PARTS_OF_SPEECH.values()
        for lemma in dict.fromkeys((word, *lemmas.get(part, ())))
    ]


@functools.cache
def _entries() -> dict[str, list[tuple[str, list[str]]]]:
    entries = {}
    for line in (FOLDER / "thesaurus.txt").read_text(encoding="utf-8").splitlines():
        word, senses = line.split(" = ")
        entries[word] = [(_PARTS_OF_SPEECH[s[0]], s[2:].split()) for s in senses.split(" ; ")]
    return entries
