"""Which phrase or intensifier the victim should see next."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from textattack_ext.components.edit_effects import EditEffects, Features
from textattack_ext.components.phrases.transformation import INTENSIFIER, PHRASE, Addition
from textattack_ext.lexicon.phrases import FUNCTION_WORDS
from textattack_ext.text.words import WORD

# One addition, or a phrase and an intensifier, by their rows.
Choice = tuple[int, ...]

# In typical effects, the spreads of what comes of: the literal sense of the added words, the
# wording, each of its words, the place, and all else.
_LEANING, _WORDING, _EACH_WORD, _PLACE, _REST = 0.7, 0.5, 0.25, 0.3, 0.25
# Only a large effect is a success, so an addition gets the benefit of so many standard deviations.
_EXPLORATION = 2.0
# A verdict tends to come last, so wording anywhere else should have this share of its effect.
_NOT_LAST = 0.6
# In typical effects: what a second addition must promise, since it reads less well than one.
_PRICE_OF_A_PAIR = 0.7
# Pairs are made of this many phrases and intensifiers, those with the best expected effects.
_PAIRED = 3


class Ranking:
    """Additions by what they promise, less their misfit. Each answer of the victim reorders them.

    `polarity`, from -1 to 1, is how surely the text is negative or positive. Words that lean the
    other way start ahead.
    """

    def __init__(
        self, additions: Sequence[Addition], polarity: float, margin: float, *, scores: bool
    ) -> None:
        self._additions, self._margin, self._scores = additions, margin, scores
        leanings = np.array([added.filler.leaning * _weight(added) for added in additions])
        self._effects = EditEffects(
            [self._features(added) for added in additions],
            np.zeros((len(additions), 0)),
            -polarity * leanings,
            margin,
        )
        self._misfits = np.array([added.filler.misfit for added in additions])
        self._usable = np.ones(len(additions), dtype=bool)
        self._taken: set[Choice] = set()
        self._answered: set[Choice] = set()

    def take_best(self) -> Choice | None:
        """The best choice that was not taken before."""
        effects, worth = self._effects, self._worth()
        rows = [
            int(row) for row in np.argsort(-effects.expected, kind="stable") if self._usable[row]
        ]
        best_of = (
            [row for row in rows if self._additions[row].source == source][:_PAIRED]
            for source in (PHRASE, INTENSIFIER)
        )
        choices: dict[Choice, float] = {(row,): worth[row] for row in rows}
        for a, b in product(*best_of):
            if self._answered & {(a,), (b,)}:
                choices[a, b] = worth[a] + worth[b] - _PRICE_OF_A_PAIR
        best = max(
            (c for c in choices if c not in self._taken), key=choices.__getitem__, default=()
        )
        self._taken.add(best)
        return best or None

    def upcoming(self, count: int) -> list[Choice]:
        """The single additions that would be taken next, if nothing more were learned."""
        order: list[Choice] = [(int(row),) for row in np.argsort(-self._worth(), kind="stable")]
        return [choice for choice in order if choice not in self._taken][:count]

    def _worth(self) -> np.ndarray:
        effects = self._effects
        promise = (effects.expected + _EXPLORATION * effects.uncertainty) / effects.scale
        return promise - self._misfits

    def observe(self, choice: Choice, margin: float) -> None:
        """Learn the victim's log-odds after these additions."""
        self._answered.add(choice)
        self._effects.observe(choice, self._margin - margin if self._scores else 0.0)

    def refuse(self, choice: Choice) -> None:
        """An addition that the constraints refuse alone joins no pair."""
        if len(choice) == 1:
            self._usable[choice] = False

    def _features(self, added: Addition) -> Features:
        filler = added.filler
        features: dict[object, float] = {added: _REST, filler: _WORDING}
        # A label that holds says which wording not to repeat, but not which way to lean.
        if self._scores:
            words = set(WORD.findall(filler.text.lower())) - FUNCTION_WORDS
            features |= {("word", word): _EACH_WORD for word in sorted(words)}
            features |= {"leaning": _LEANING * filler.leaning, added.edit.start: _PLACE}
        return {key: spread * _weight(added) for key, spread in features.items()}


def _weight(added: Addition) -> float:
    return 1.0 if added.closes else _NOT_LAST
