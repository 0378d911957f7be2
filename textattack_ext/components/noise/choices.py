"""The noise on offer for one text, and what the victim's answers have shown of it."""

import random
from collections import defaultdict
from collections.abc import Collection, Hashable

import numpy as np

from textattack_ext.components.edit_effects import EditEffects
from textattack_ext.components.noise.bound import NoiseBound
from textattack_ext.components.noise.sites import Noise
from textattack_ext.components.text import ExactText
from textattack_ext.lexicon.dictionary import stop_words
from textattack_ext.lexicon.polarity import STRONGEST_VALENCE, valence
from textattack_ext.text.edits import Span
from textattack_ext.text.words import WORD

# Distinct words, and the edits of each kind for one of them. They bound the cost of a long text.
_MOST_WORDS, _EDITS_OF_A_KIND = 150, 2


class NoiseChoices:
    """A choice is one edit of a word, made wherever that word stands and the bound has room."""

    def __init__(
        self, original: ExactText, bound: NoiseBound, allowed: set[int], margin: float
    ) -> None:
        self._sites, self._max_share = bound.sites(original), bound.max_share
        text = original.text
        places: dict[str, list[Span]] = defaultdict(list)
        for span in self._sites.words:
            if allowed.issuperset(original.words_in(span)):
                places[text[slice(*span)]].append(span)

        choices: list[list[Noise]] = []
        for word in sorted(places, key=self._promise, reverse=True)[:_MOST_WORDS]:
            by_kind: dict[str, dict[Hashable, list[Noise]]] = defaultdict(lambda: defaultdict(list))
            for span in places[word]:
                for noise in self._sites.at(span):
                    start, end, new = noise.edit
                    if end == span[1] or allowed.issuperset(original.words_in((start, end))):
                        by_kind[noise.kind][text[start:end], new].append(noise)
            for edits in by_kind.values():
                choices += random.sample(list(edits.values()), min(len(edits), _EDITS_OF_A_KIND))
        self._choices = choices
        self._row_of = {noise: row for row, choice in enumerate(choices) for noise in choice}

        features: list[dict[Hashable, float]] = []
        prior = np.zeros(len(choices))
        for row, (((start, end, new), kind), *_) in enumerate(choices):
            old = text[start:end].lower()
            # Most models feel the loss of a word alike, whichever noise hides it.
            lost = sorted(set(WORD.findall(old)) - set(WORD.findall(new.lower())))
            promise = sum(map(self._promise, lost)) or 0.2 * self._promise(old.split()[0])
            features.append(
                {("lost", word): 1.5 * self._promise(word) for word in lost}
                | {("kind", kind, bool(lost)): 0.3, (kind, old): 0.3, row: 0.3}
            )
            prior[row] = promise
        self._effects = EditEffects(features, np.zeros((len(choices), 0)), prior, margin)

    def draw(self, kinds: Collection[str], exploration: float) -> list[Noise]:
        """The edits that look best under a random draw from what is known, as many as fit."""
        gains = self._effects.draw(exploration)
        ranked = [row for row in np.argsort(-gains) if self._choices[row][0].kind in kinds]
        useful = [row for row in ranked if gains[row] > 0] or ranked[:1]
        noises = (noise for row in useful for noise in self._choices[row])
        return self._sites.within_share(noises, self._max_share)

    def observe(self, noises: list[Noise], gain: float) -> None:
        self._effects.observe(sorted({self._row_of[noise] for noise in noises}), gain)

    def expected(self, noise: Noise) -> float:
        return float(self._effects.expected[self._row_of[noise]])

    def _promise(self, word: str) -> float:
        """A guess at how much a model leans on a word, where 1 is a usual content word."""
        if (word := word.lower()) in stop_words():
            return 0.3
        return min(len(word), 6) / 6 + 2 * abs(valence(word) or 0) / STRONGEST_VALENCE
