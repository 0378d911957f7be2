"""From a word or short phrase to its dictionary form, and back."""

import functools
import re
from typing import NamedTuple

PARTS_OF_SPEECH = {"N": "NOUN", "V": "VERB", "J": "ADJ", "R": "ADV"}
_PREPOSITION = re.compile(r"[ -](?:of|for|in|on|to|with|from|at|by)[ -]")
_DEGREES = {"JJR": "more", "RBR": "more", "JJS": "most", "RBS": "most"}
# The first form of any other verb is right for every subject.
_FORMS_OF_BE = {"VBP": ["are", "am"], "VBD": ["was", "were"]}


class Reading(NamedTuple):
    lemma: str
    part: str
    # Penn tags. `VB` and the like stand for the dictionary form.
    tags: tuple[str, ...]


@functools.lru_cache(maxsize=2**14)
def readings(wording: str) -> list[Reading]:
    """Every way to read a lower-case wording. The one in which it is not inflected comes first."""
    import lemminflect

    found = []
    for part in PARTS_OF_SPEECH.values():
        found.append(Reading(wording, part, ("VB", "VBP") if part == "VERB" else ("",)))
        before, head, after = _split(wording, part)
        if part in ("ADJ", "ADV") and head != wording:
            continue
        for lemma in lemminflect.getAllLemmas(head, part).get(part, ()):
            if lemma != head:
                found.append(
                    Reading(before + lemma + after, part, tuple(tags_of(head, lemma, part)))
                )
    return found


def tags_of(word: str, lemma: str, part: str) -> list[str]:
    """The Penn tags under which `word` is a form of `lemma`."""
    import lemminflect

    forms = lemminflect.getAllInflections(lemma, part)
    tags = [tag for tag, spellings in forms.items() if word in spellings]
    if "VBD" in tags and "VBN" not in forms:
        tags.append("VBN")  # listed only where it differs from the past tense
    return tags


def inflected(lemma: str, reading: Reading) -> list[str]:
    """The forms of a word or phrase that could take the place of what was read."""
    before, head, after = _split(lemma, reading.part)
    forms = []
    for tag in reading.tags:
        if head == "be" and tag in _FORMS_OF_BE:
            heads = _FORMS_OF_BE[tag]
        elif tag in ("", "VB", "VBP"):
            heads = [head]
        elif tag in _DEGREES and (head != lemma or not dictionary_forms(head, tag)):
            forms += [f"{_DEGREES[tag]} {lemma}"] * (" " not in lemma)
            continue
        else:
            heads = dictionary_forms(head, tag)
        forms += [before + form + after for form in heads]
    return list(dict.fromkeys(forms))


@functools.lru_cache(maxsize=2**15)
def dictionary_forms(word: str, tag: str) -> list[str]:
    """Only a dictionary's forms: rules would invent `unspoiltest`."""
    import lemminflect

    return list(lemminflect.getInflection(word, tag, inflect_oov=False)[:1])


def _split(wording: str, part: str) -> tuple[str, str, str]:
    """Round the word that inflects: `GIVE up`, `mind-BLOW`, `box OFFICE`, `WASTE of time`."""
    if part == "VERB":
        end = len(wording.partition(" ")[0])
    else:
        end = match.start() if (match := _PREPOSITION.search(wording)) else len(wording)
    start = max(wording.rfind(" ", 0, end), wording.rfind("-", 0, end)) + 1
    return wording[:start], wording[start:end], wording[end:]
