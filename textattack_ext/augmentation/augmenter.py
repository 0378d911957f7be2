"""An `Augmenter` that rewrites a text as one of the recipes would."""

import random
from collections.abc import Sequence
from typing import Any, NoReturn

from textattack.augmentation import Augmenter

from textattack_ext import recipes
from textattack_ext.components.text import ExactText
from textattack_ext.data import Text
from textattack_ext.errors import InputError, require_choice, require_count
from textattack_ext.plugin.registry import AUGMENTERS, RECIPES
from textattack_ext.text.edits import Span

# Candidates that the constraints see at once. Of those that pass, the most faithful is taken.
_BATCH = 6
# For each augmentation asked for, as in the stock class.
_ATTEMPTS = 3


class RecipeAugmenter(Augmenter):
    """Further keywords are the options of the `recipe`, such as `policy` or `min_meaning`.

    The stock method would return the original where nothing passes, and runs the transformation
    and every constraint over the whole text for each word that it changes.
    """

    def __init__(
        self,
        recipe: str,
        *,
        pct_words_to_swap: float = 0.1,
        transformations_per_example: int = 1,
        high_yield: bool = False,
        fast_augment: bool = False,
        enable_advanced_metrics: bool = False,
        **options: Any,
    ) -> None:
        require_choice("recipe", recipe, AUGMENTERS)
        require_count("transformations_per_example", transformations_per_example)
        if not isinstance(pct_words_to_swap, int | float) or not 0 <= pct_words_to_swap <= 1:
            raise InputError(f"pct_words_to_swap must be from 0 to 1, not {pct_words_to_swap!r}.")
        if enable_advanced_metrics:
            raise InputError(f"{recipe} gives no advanced metrics. Leave that option out.")
        # The recipe is the one place that assembles its transformation and constraints.
        attack = getattr(recipes, RECIPES[recipe]).build(_no_victim, **options)
        super().__init__(
            attack.transformation,
            attack.constraints + attack.pre_transformation_constraints,
            pct_words_to_swap,
            transformations_per_example,
            high_yield,
            fast_augment,
        )

    def augment(self, text: str) -> list[str]:
        """Distinct rewrites that pass the constraints. There may be fewer than asked, or none."""
        original, wanted = ExactText(text), self.transformations_per_example
        words = max(1, int(self.pct_words_to_swap * original.num_words))
        untried: dict[tuple[ExactText, Span], list[ExactText]] = {}
        found: dict[str, None] = {}
        for _ in range(_ATTEMPTS * wanted):
            current, last = original, []
            for _ in range(words):
                if not (passed := self._step(current, original, untried)):
                    break
                current, last = passed[0], passed
                if len(current.attack_attrs["modified_indices"]) >= words:
                    break
            found |= dict.fromkeys(new.text for new in (last if self.high_yield else last[:1]))
            if not last or len(found) >= wanted:
                break
        return list(found)

    def _step(
        self,
        current: ExactText,
        original: ExactText,
        untried: dict[tuple[ExactText, Span], list[ExactText]],
    ) -> list[ExactText]:
        """Valid texts with one more edit, in a sentence drawn at random; most faithful first."""
        for sentence in random.sample(current.sentences, len(current.sentences)):
            if (current, sentence) not in untried:
                offered = self.transformation(
                    current, self.pre_transformation_constraints, current.words_in(sentence)
                )
                untried[current, sentence] = random.sample(offered, len(offered))
            waiting = untried[current, sentence]
            while waiting:
                batch = [ExactText.of(new) for new in waiting[:_BATCH] if new.text != original.text]
                del waiting[:_BATCH]
                if passed := self._filter_transformations(batch, current, original):
                    passed.sort(key=lambda new: -new.attack_attrs["gates"].scores.get("meaning", 0))
                    waiting += passed[1:]
                    return passed
        return []


def _no_victim(texts: Sequence[Text]) -> NoReturn:
    raise AssertionError("Augmentation asks no victim.")
