"""The word swaps that a transformation offers for one text."""

from textattack_ext.components.greybox.transformations import WordSwapGuarded
from textattack_ext.components.swapping.space import SwapSpace
from textattack_ext.components.swapping.swaps import Swap
from textattack_ext.components.text import ExactText
from textattack_ext.plugin.internals import unchecked_candidates
from textattack_ext.text.edits import Edit


class WordSwapSpace(SwapSpace):
    def swaps_at(self, positions: list[int]) -> list[Swap]:
        """The transformation's swaps, in the order of `positions`, then its own."""
        if isinstance(transformation := self._attack.transformation, WordSwapGuarded):
            # Asked directly, it also finds the phrases that reach beyond these words.
            swaps = transformation.swaps(self.original, positions, self.positions)
        else:
            texts = unchecked_candidates(self._search, self.original, indices_to_modify=positions)
            found = {self._swap_in(t): t.attack_attrs["last_transformation"] for t in texts}
            self._makers |= (made := {swap: maker for swap, maker in found.items() if swap})
            swaps = list(made)
        if self._others:
            # Stock constraints compare the two texts word by word.
            swaps = [s for s in swaps if s.length == 1 and " " not in s.edit.text]
        turn = {position: turn for turn, position in enumerate(positions)}
        return sorted(swaps, key=lambda s: min(turn.get(p, len(turn)) for p in s.positions))

    def _swap_in(self, text: ExactText) -> Swap | None:
        if swap := text.attack_attrs.get("swap"):
            return swap
        changed = text.all_words_diff(self.original)
        if text.num_words != self.original.num_words or len(changed) != 1:
            return None
        position, maker = changed.pop(), text.attack_attrs["last_transformation"]
        source = getattr(maker, "source", type(maker).__name__)
        start, end = self.original.word_spans[position]
        return Swap(Edit(start, end, text.words[position]), position, source)
