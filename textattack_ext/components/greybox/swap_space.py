"""Sets of word swaps in one text, gated only when a search is about to use them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from textattack.search_methods import SearchMethod

from textattack_ext.components.constraints import SharedConstraints
from textattack_ext.components.text import ExactText
from textattack_ext.plugin.internals import attack_of, unchecked_candidates
from textattack_ext.text.edits import Edit, Span


class Swap(NamedTuple):
    edit: Edit
    # The index of the word that it replaces.
    position: int
    source: str
    # From 0 to 1: the chance that a reader refuses it, where the transformation says.
    doubt: float = 0.0

    @property
    def new_word(self) -> str:
        return self.edit.text.lower()


Swaps = frozenset[Swap]


class SwapSpace:
    def __init__(self, search: SearchMethod, original: ExactText) -> None:
        self._search, self._attack = search, attack_of(search)
        self._original = original
        self._shared = [c for c in self._attack.constraints if isinstance(c, SharedConstraints)]
        self._others = [c for c in self._attack.constraints if c not in self._shared]
        self.positions: list[int] = sorted(self._attack.get_indices_to_order(original)[1])
        self.max_growth = min(
            (c.gates.settings.max_length_difference for c in self._shared), default=math.inf
        )
        self._makers: dict[Swap, Any] = {}
        self._texts: dict[Swaps, ExactText] = {}
        self._refused: set[Swaps] = set()

    def swaps_at(self, positions: list[int]) -> list[Swap]:
        """The transformation's swaps of one word, in the order of `positions`, then its own."""
        found = {}
        for text in unchecked_candidates(self._search, self._original, indices_to_modify=positions):
            if swap := self._swap_in(text):
                found[swap] = text.attack_attrs["last_transformation"]
        self._makers |= found
        return sorted(found, key=lambda swap: positions.index(swap.position))

    def valid(self, candidates: Sequence[Swaps]) -> list[Swaps]:
        """Those that all of the attack's constraints allow, in the same order."""
        unknown = [s for s in candidates if s not in self._texts and s not in self._refused]
        steps = {s: step for s in unknown if self._each_passes(s) and (step := self._last_step(s))}
        # Judging them in one batch fills the gates' cache for the one-by-one filter below.
        for constraint in self._shared:
            constraint.verdicts([text for _, text in steps.values()], self._original)
        for swaps, (parent, text) in steps.items():
            if self._attack.filter_transformations([text], parent, self._original):
                self._texts[swaps] = text
        self._refused.update(swaps for swaps in candidates if swaps not in self._texts)
        return [swaps for swaps in candidates if swaps in self._texts]

    def has_passed(self, swaps: Swaps) -> bool:
        return swaps in self._texts

    def text(self, swaps: Swaps) -> ExactText:
        """The text of a candidate that `valid` has passed."""
        return self._texts[swaps]

    def draft(self, swaps: Swaps) -> ExactText:
        """The text of a candidate, whether valid or not."""
        return self._original.edited(self.edits(swaps))

    def edits(self, swaps: Swaps) -> list[Edit]:
        return [swap.edit for swap in swaps]

    def word_at(self, position: int) -> str:
        return self._original.words[position].lower()

    def sentence_of(self, swap: Swap) -> Span:
        return self._original.word_sentences[swap.position]

    def describe(self, text: ExactText) -> list[dict[str, str]]:
        """The swaps that made a valid text, each with its source."""
        while text.attack_attrs.get("homoglyphs"):
            text = text.attack_attrs["previous_attacked_text"]
        swaps = next((swaps for swaps, made in self._texts.items() if made == text), ())
        return [self._original.describe(swap.edit, swap.source) for swap in sorted(swaps)]

    def _swap_in(self, text: ExactText) -> Swap | None:
        if substitute := text.attack_attrs.get("substitute"):
            position, (word, source, doubt) = text.attack_attrs["swapped_index"], substitute
            return Swap(self._replacing(position, word), position, source, doubt)
        changed = text.all_words_diff(self._original)
        if text.num_words != self._original.num_words or len(changed) != 1:
            return None
        position, maker = changed.pop(), text.attack_attrs["last_transformation"]
        source = getattr(maker, "source", type(maker).__name__)
        return Swap(self._replacing(position, text.words[position]), position, source)

    def _replacing(self, position: int, word: str) -> Edit:
        return Edit(*self._original.word_spans[position], word)

    def _each_passes(self, swaps: Swaps) -> bool:
        """A stock constraint sees only the last step, so it must also see each swap alone."""
        singles = [frozenset([swap]) for swap in sorted(swaps)]
        return not self._others or len(swaps) == 1 or self.valid(singles) == singles

    def _last_step(self, swaps: Swaps) -> tuple[ExactText, ExactText] | None:
        """The text before and after one of its swaps: some constraints judge only a single step."""
        # The others lie after it, and so leave its place as it was.
        first = min(swaps)
        parent = self._original.edited(self.edits(swaps - {first}))
        changeable = self._attack.get_indices_to_order(parent)[1]
        if first.position not in changeable:
            return None
        text = parent.edited([first.edit])
        maker = self._makers.get(first, self._attack.transformation)
        text.attack_attrs["last_transformation"] = maker
        return parent, text
