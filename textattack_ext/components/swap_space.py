"""Sets of word swaps on one text, gated only when a search is about to use them."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from textattack.search_methods import SearchMethod

from textattack_ext.components.constraints import SharedConstraints
from textattack_ext.components.text import Edit, ExactText


class Swap(NamedTuple):
    position: int
    word: str


Swaps = frozenset[Swap]
_LINKS_AT_A_TIME = 3


class SwapSpace:
    def __init__(self, search: SearchMethod, original: ExactText) -> None:
        # The search's own `get_transformations` gates every candidate, which is most of the cost.
        self._attack = search.get_transformations.__self__
        self._original = original
        self.positions: list[int] = sorted(self._attack.get_indices_to_order(original)[1])
        self._sources: dict[Swap, Any] = {}
        self._texts: dict[Swaps, ExactText] = {}
        self._refused: set[Swaps] = set()

    def swaps_at(self, positions: list[int]) -> list[Swap]:
        """The transformation's one-for-one swaps, in the order of `positions`, then its own."""
        found = []
        for text in self._attack.transformation(
            self._original,
            pre_transformation_constraints=self._attack.pre_transformation_constraints,
            indices_to_modify=positions,
        ):
            changed = text.all_words_diff(self._original)
            if text.num_words == self._original.num_words and len(changed) == 1:
                found.append(Swap(position := changed.pop(), text.words[position]))
                self._sources[found[-1]] = text.attack_attrs["last_transformation"]
        return sorted(found, key=lambda swap: positions.index(swap.position))

    def valid(self, candidates: Sequence[Swaps]) -> list[Swaps]:
        """Those that all of the attack's constraints allow, in the same order."""
        steps = {
            s: step for s in candidates if s not in self._texts and (step := self._last_step(s))
        }
        # Judging them in one batch fills the gates' cache for the one-by-one filter below.
        for constraint in self._attack.constraints:
            if isinstance(constraint, SharedConstraints):
                constraint.verdicts([text for _, text in steps.values()], self._original)
        for swaps, (parent, text) in steps.items():
            if self._attack.filter_transformations([text], parent, self._original):
                self._texts[swaps] = text
        self._refused.update(swaps for swaps in candidates if swaps not in self._texts)
        return [swaps for swaps in candidates if swaps in self._texts]

    def longest_chain(self, swaps: Sequence[Swap], length: int) -> list[Swaps]:
        """Valid candidates of 1, 2, … swaps, each the one before plus the next swap that fits."""
        chain: list[Swaps] = []
        waiting = [swap for swap in swaps if not self.is_refused(frozenset([swap]))]
        for _ in range(length):
            current = chain[-1] if chain else frozenset()
            added: dict[Swaps, Swap] = {}
            for swap in waiting:
                if len(current) < length and swap.position not in {s.position for s in current}:
                    current |= {swap}
                    added[current] = swap
            # Links after a refused one are wasted, so they are gated a few at a time.
            links = list(added)[:_LINKS_AT_A_TIME]
            valid = list(takewhile(self.valid(links).__contains__, links))
            chain += valid
            if len(valid) < len(links):
                waiting.remove(added[links[len(valid)]])
        return chain

    def is_refused(self, swaps: Swaps) -> bool:
        return swaps in self._refused

    def text(self, swaps: Swaps) -> ExactText:
        """The text of a candidate that `valid` has passed."""
        return self._texts[swaps]

    def edits(self, swaps: Swaps) -> list[Edit]:
        return [(self._original.word_spans[position], word) for position, word in swaps]

    def _last_step(self, swaps: Swaps) -> tuple[ExactText, ExactText] | None:
        """The text before and after its last swap: some constraints judge only a single step."""
        last = max(swaps)
        parent = self._original.edited(self.edits(swaps - {last}))
        if last.position not in self._attack.get_indices_to_order(parent)[1]:
            return None
        text = parent.replace_word_at_index(last.position, last.word)
        text.attack_attrs["last_transformation"] = self._sources[last]
        return parent, text
