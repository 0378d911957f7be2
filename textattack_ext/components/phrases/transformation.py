"""Adding a stock phrase to a sentence, or an intensifier to an adjective."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from textattack.shared import AttackedText
from textattack.transformations import Transformation

from textattack_ext.components.text import ExactText
from textattack_ext.lexicon import fillers, phrases, wordnet
from textattack_ext.lexicon.fillers import Filler
from textattack_ext.lexicon.polarity import sentiment, valence
from textattack_ext.text.edits import Edit, Span
from textattack_ext.text.sentences import trailing_breaks
from textattack_ext.text.spelling import suits_article
from textattack_ext.text.words import TOKEN

PHRASE, INTENSIFIER = "phrase", "intensifier"
_ADJECTIVES_A_SENTENCE = 3
# From this VADER score on, a sentence counts as praise or criticism.
_CLEAR_TONE = 0.4
_ENGLISH_WORD = re.compile(r"\b[A-Za-z]{2,}\b")
_QUESTION = re.compile(
    r".*\?\W*|(?:how|what|when|where|which|who|why|can|could|do|does|is) [^.!]*(?<=\w)",
    re.IGNORECASE | re.DOTALL,
)
_LINKING_VERBS = {"is", "are", "was", "were", "be", "been", "it's", "feels", "seems", "looks"}
_BEFORE_AN_ADJECTIVE = {*_LINKING_VERBS, "a", "an", "the", "this", "and", "but", "yet", "some", ","}


class Addition(NamedTuple):
    edit: Edit
    source: str
    filler: Filler
    closes: bool = False


class PhraseInsertion(Transformation):
    """One phrase at either end of a sentence, or one intensifier. No word is replaced.

    Of a longer text it takes the first sentence, the last, and the most opinionated.
    """

    def __init__(self) -> None:
        wordnet.is_gradable("quick")  # read the corpus now, not during the first example

    def additions(
        self, text: ExactText, indices: Iterable[int], polarity: int = 0
    ) -> list[Addition]:
        """`polarity` is 1 for a text known to be positive, and -1 for one known to be negative."""
        allowed = set(indices)
        found: list[Addition] = []
        spans = [
            span
            for span in text.sentences
            if not allowed.isdisjoint(text.words_in(span))
            and _ENGLISH_WORD.search(text.text, *span)
        ]
        scores = {span: sentiment(text.text[slice(*span)]) for span in spans}
        strongest = sorted(spans, key=lambda span: -abs(scores[span]))
        for span in dict.fromkeys([*spans[:1], *spans[-1:], *strongest[:1]]):
            tone = int(np.sign(scores[span])) if abs(scores[span]) >= _CLEAR_TONE else 0
            if polarity and len(spans) == 1:
                tone = polarity
            found += _phrases(text, span, allowed, tone)
            found += _intensifiers(text, span, allowed, polarity)
        return found

    def _get_transformations(
        self, current_text: AttackedText, indices_to_modify: Iterable[int]
    ) -> list[ExactText]:
        text = ExactText.of(current_text)
        return [text.edited([added.edit]) for added in self.additions(text, indices_to_modify)]


def _phrases(text: ExactText, span: Span, allowed: set[int], tone: int) -> Iterator[Addition]:
    whole, words = text.text[slice(*span)], text.words_in(span)
    sentence = whole.removesuffix(trailing_breaks(whole)).lstrip()
    offset = span[0] + whole.index(sentence)
    question = bool(_QUESTION.fullmatch(sentence))
    for filler in fillers.phrases(question=question):
        if filler.tone not in (0, tone) or filler.text.lower() in sentence.lower():
            continue
        edits = [phrases.opening(sentence, filler.text) if words[0] in allowed else None]
        if filler.may_close and not question and words[-1] in allowed:
            edits.append(phrases.closing(sentence, filler.text))
        for start, end, new in filter(None, edits):
            yield Addition(Edit(offset + start, offset + end, new), PHRASE, filler, start > 0)


def _intensifiers(
    text: ExactText, span: Span, allowed: set[int], polarity: int
) -> Iterator[Addition]:
    sentence = text.text[slice(*span)]
    starts = (
        text.word_spans[index][0]
        for index in text.words_in(span)
        if index in allowed
        and _takes_degree(text.text[span[0] : text.word_spans[index][0]], text.words[index])
        # Stressing a word that speaks against the label could really change it.
        and (valence(text.words[index]) or 0) * polarity >= 0
    )
    for start in islice(starts, _ADJECTIVES_A_SENTENCE):
        for filler in fillers.intensifiers():
            if (
                suits_article(text.text[span[0] : start], filler.text)
                and filler.text not in sentence
            ):
                yield Addition(Edit(start, start, f"{filler.text} "), INTENSIFIER, filler)


def _takes_degree(before: str, word: str) -> bool:
    """A gradable adjective that is not negated: `not terribly good` says less than `not good`."""
    clause = re.split(r"[.;:!?]|\bbut\b(?= .)", before.lower().replace("’", "'"))[-1]
    *earlier, last = ["", *TOKEN.findall(clause)]
    if not (before.endswith(" ") and word.islower() and last in _BEFORE_AN_ADJECTIVE):
        return False
    negated = any(w in phrases.NEGATIONS or w.endswith("n't") for w in earlier)
    # Before a noun, an adjective without an opinion is often of the kind of `main` or `whole`.
    opinion = last in _LINKING_VERBS or valence(word) is not None
    # In `terribly acted` the adverb would be the opinion.
    return opinion and not negated and not word.endswith("ed") and wordnet.is_gradable(word)
