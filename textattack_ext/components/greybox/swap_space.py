"""Sets of word swaps in one text, gated only when a search is about to use them."""

import math
from collections.abc import Sequence
from typing import Any

from textattack.search_methods import SearchMethod

from textattack_ext.components.constraints import SharedConstraints
from textattack_ext.components.greybox.swaps import Swap, Swaps, edits_of
from textattack_ext.components.greybox.transformations import WordSwapGuarded
from textattack_ext.components.kept_words import KeepWords
from textattack_ext.components.text import ExactText
from textattack_ext.plugin.internals import attack_of, unchecked_candidates
from textattack_ext.text.edits import Edit, Span


class SwapSpace:
    def __init__(self, search: SearchMethod, original: ExactText) -> None:
        self._search, self._attack = search, attack_of(search)
        self._original = original
        self._shared = [c for c in self._attack.constraints if isinstance(c, SharedConstraints)]
        whole_text = SharedConstraints, KeepWords
        self._others = [c for c in self._attack.constraints if not isinstance(c, whole_text)]
        self.positions: list[int] = sorted(self._attack.get_indices_to_order(original)[1])
        self.max_growth = min(
            (c.gates.settings.max_length_difference for c in self._shared), default=math.inf
        )
        self._makers: dict[Swap, Any] = {}
        self._texts: dict[Swaps, ExactText] = {}
        self._refused: set[Swaps] = set()

    def swaps_at(self, positions: list[int]) -> list[Swap]:
        """The transformation's swaps, in the order of `positions`, then its own."""
        if isinstance(transformation := self._attack.transformation, WordSwapGuarded):
            # Asked directly, it also finds the phrases that reach beyond these words.
            swaps = transformation.swaps(self._original, positions, self.positions)
        else:
            texts = unchecked_candidates(self._search, self._original, indices_to_modify=positions)
            found = {self._swap_in(t): t.attack_attrs["last_transformation"] for t in texts}
            self._makers |= (made := {swap: maker for swap, maker in found.items() if swap})
            swaps = list(made)
        if self._others:
            # Stock constraints compare the two texts word by word.
            swaps = [s for s in swaps if s.length == 1 and " " not in s.edit.text]
        turn = {position: turn for turn, position in enumerate(positions)}
        return sorted(swaps, key=lambda s: min(turn.get(p, len(turn)) for p in s.positions))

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
        return edits_of(self._original.text, swaps)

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
        if swap := text.attack_attrs.get("swap"):
            return swap
        changed = text.all_words_diff(self._original)
        if text.num_words != self._original.num_words or len(changed) != 1:
            return None
        position, maker = changed.pop(), text.attack_attrs["last_transformation"]
        source = getattr(maker, "source", type(maker).__name__)
        start, end = self._original.word_spans[position]
        return Swap(Edit(start, end, text.words[position]), position, source)

    def _each_passes(self, swaps: Swaps) -> bool:
        """A stock constraint sees only the last step, so it must also see each swap alone."""
        singles = [frozenset([swap]) for swap in sorted(swaps)]
        return not self._others or len(swaps) == 1 or self.valid(singles) == singles

    def _last_step(self, swaps: Swaps) -> tuple[ExactText, ExactText] | None:
        """The text before and after one of its swaps: some constraints judge only a single step."""
        # The others lie after it, and so leave its place as it was.
        first, edits = min(swaps), self.edits(swaps)
        later = [edit for edit in edits if edit.start >= first.edit.end]
        parent = self._original.edited(later)
        changeable = self._attack.get_indices_to_order(parent)[1]
        if first.position not in changeable:
            return None
        text = parent.edited([edit for edit in edits if edit not in later])
        maker = self._makers.get(first, self._attack.transformation)
        text.attack_attrs["last_transformation"] = maker
        return parent, text
