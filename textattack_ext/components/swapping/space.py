"""Sets of swaps in one text, gated only when a search is about to use them."""

import math
from collections.abc import Sequence
from typing import Any

from textattack.search_methods import SearchMethod

from textattack_ext.components.constraints import RewriteGuard, SharedConstraints
from textattack_ext.components.kept_words import KeepWords
from textattack_ext.components.swapping.swaps import Swap, Swaps, edits_of
from textattack_ext.components.text import ExactText
from textattack_ext.plugin.internals import attack_of
from textattack_ext.text.edits import Edit, Span


class SwapSpace:
    def __init__(self, search: SearchMethod, original: ExactText) -> None:
        self._search, self._attack = search, attack_of(search)
        self.original = original
        self._shared = [c for c in self._attack.constraints if isinstance(c, SharedConstraints)]
        self._rules = [
            c for c in self._attack.constraints if isinstance(c, KeepWords | RewriteGuard)
        ]
        whole_text = SharedConstraints, KeepWords, RewriteGuard
        self._others = [c for c in self._attack.constraints if not isinstance(c, whole_text)]
        self.positions: list[int] = sorted(self._attack.get_indices_to_order(original)[1])
        self.max_growth = min(
            (c.gates.settings.max_length_difference for c in self._shared), default=math.inf
        )
        self.meaning = next((c.gates.meaning for c in self._shared), None)
        self._makers: dict[Swap, Any] = {}
        self._texts: dict[Swaps, ExactText] = {}
        self._refused: set[Swaps] = set()

    def allowed_by_rules(self, swaps: Sequence[Swap]) -> list[Swap]:
        """Those that pass, alone, the constraints that need no model."""
        changeable = set(self.positions)
        swaps = [swap for swap in swaps if swap.position in changeable]
        for rule in self._rules:
            drafts = [self.draft(frozenset([swap])) for swap in swaps]
            for draft in drafts:
                draft.attack_attrs["last_transformation"] = self._attack.transformation
            passed = set(rule.call_many(drafts, self.original))
            swaps = [swap for swap, draft in zip(swaps, drafts, strict=True) if draft in passed]
        return swaps

    def valid(self, candidates: Sequence[Swaps]) -> list[Swaps]:
        """Those that all of the attack's constraints allow, in the same order."""
        unknown = [s for s in candidates if s not in self._texts and s not in self._refused]
        steps = {s: step for s in unknown if self._each_passes(s) and (step := self._last_step(s))}
        # Judging them in one batch fills the gates' cache for the one-by-one filter below.
        for constraint in self._shared:
            constraint.verdicts([text for _, text in steps.values()], self.original)
        for swaps, (parent, text) in steps.items():
            if self._attack.filter_transformations([text], parent, self.original):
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
        return self.original.edited(self.edits(swaps))

    def edits(self, swaps: Swaps) -> list[Edit]:
        return edits_of(self.original.text, swaps)

    def word_at(self, position: int) -> str:
        return self.original.words[position].lower()

    def sentence_of(self, swap: Swap) -> Span:
        return self.original.word_sentences[swap.position]

    def describe(self, text: ExactText) -> list[dict[str, str]]:
        """The swaps that made a valid text, each with its source."""
        while text.attack_attrs.get("homoglyphs"):
            text = text.attack_attrs["previous_attacked_text"]
        swaps = next((swaps for swaps, made in self._texts.items() if made == text), ())
        return [self.original.describe(swap.edit, swap.source) for swap in sorted(swaps)]

    def _each_passes(self, swaps: Swaps) -> bool:
        """A stock constraint sees only the last step, so it must also see each swap alone."""
        singles = [frozenset([swap]) for swap in sorted(swaps)]
        return not self._others or len(swaps) == 1 or self.valid(singles) == singles

    def _last_step(self, swaps: Swaps) -> tuple[ExactText, ExactText] | None:
        """The text before and after one of its swaps: some constraints judge only a single step."""
        # The others lie after it, and so leave its place as it was.
        first, edits = min(swaps), self.edits(swaps)
        later = [edit for edit in edits if edit.start >= first.edit.end]
        parent = self.original.edited(later)
        changeable = self._attack.get_indices_to_order(parent)[1]
        if first.position not in changeable:
            return None
        text = parent.edited([edit for edit in edits if edit not in later])
        maker = self._makers.get(first, self._attack.transformation)
        text.attack_attrs["last_transformation"] = maker
        return parent, text
