"""A user's own terms, which no attack may change."""

import re
from collections.abc import Sequence

from textattack import Attack
from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.shared import AttackedText
from textattack.transformations import Transformation

from textattack_ext.components.constraints import edits_words
from textattack_ext.components.text import ExactText
from textattack_ext.lexicon.inflection import Reading, inflected, readings
from textattack_ext.options import as_names

_INFLECTIONS = (Reading("", "NOUN", ("NNS",)), Reading("", "VERB", ("VBZ", "VBD", "VBN", "VBG")))


def keep_words(attack: Attack, words: str | Sequence[str]) -> None:
    """Add the constraints to any attack. The second only saves a search from futile swaps."""
    if terms := as_names("keep_words", words):
        attack.constraints.insert(0, KeepWords(terms))
        attack.pre_transformation_constraints.append(KeptWordModification(terms))


class KeepWords(Constraint):
    """Every use of these words and phrases must stay as it was written."""

    def __init__(self, words: str | Sequence[str]) -> None:
        super().__init__(compare_against_original=True)
        self.words = as_names("keep_words", words)
        self._pattern = _pattern(self.words)

    def call_many(
        self, transformed_texts: list[AttackedText], reference_text: AttackedText
    ) -> list[AttackedText]:
        # The stock method needs to know which transformation made each text.
        return self._check_constraint_many(transformed_texts, reference_text)

    def _check_constraint(
        self, transformed_text: AttackedText, reference_text: AttackedText
    ) -> bool:
        old, new = (self._pattern.findall(t.text) for t in (reference_text, transformed_text))
        return all(new.count(term) >= old.count(term) for term in old)

    def extra_repr_keys(self) -> list[str]:
        return ["words"]


class KeptWordModification(PreTransformationConstraint):
    def __init__(self, words: Sequence[str]) -> None:
        self._pattern = _pattern(words)

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        text = ExactText.of(current_text)
        kept = [match.span() for match in self._pattern.finditer(text.text)]
        return {
            index
            for index, (start, end) in enumerate(text.word_spans)
            if not any(start < last and first < end for first, last in kept)
        }

    def check_compatibility(self, transformation: Transformation) -> bool:
        return edits_words(transformation)


def _pattern(words: Sequence[str]) -> re.Pattern[str]:
    """`top up` also matches `Top-up`, `topup`, `top-ups` and `topped up`."""
    terms = {re.sub(r"\b-\b|\s+", " ", word.lower().replace("’", "'")) for word in words}
    terms |= {reading.lemma for term in terms for reading in readings(term)}
    forms = {form for term in terms for kind in _INFLECTIONS for form in inflected(term, kind)}
    spellings = (
        r"[\s-]*".join(map(re.escape, form.split())).replace("'", "['’]")
        for form in sorted(terms | forms, key=lambda form: (-len(form), form))
    )
    return re.compile(rf"(?<!\w)(?:{'|'.join(spellings)})s?(?!\w)", re.IGNORECASE)
