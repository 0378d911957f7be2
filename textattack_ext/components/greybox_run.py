"""The stages of the grey-box search on one example."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from textattack.search_methods import SearchMethod

from textattack_ext.components.goals import Vote
from textattack_ext.components.ledger import Ledger, support
from textattack_ext.components.passage import Passage
from textattack_ext.components.text import Edit, ExactText
from textattack_ext.components.word_swaps import WordSwapLookalike
from textattack_ext.explain import Explainer

# Words whose swaps are built and gated together, in the explainer's order.
_WORDS_AT_A_TIME = 10
# For each number of swaps: candidates scored, kept to build on, and sent to the victim.
_SCORED, _KEPT, _SENT = 10, 3, 2
# At most this share of the budget goes to an explainer that has to run on the victim.
_EXPLAINER_SHARE = 1 / 3


class Swap(NamedTuple):
    position: int
    word: str


@dataclass(frozen=True)
class Candidate:
    text: ExactText
    swaps: frozenset[Swap]


class GreyBoxRun:
    def __init__(self, search: SearchMethod, ledger: Ledger, *, paper: bool) -> None:
        self._search, self._ledger, self._paper = search, ledger, paper
        self._original = Candidate(ledger.original, frozenset())
        self._allowed = sorted(search.get_indices_to_order(ledger.original)[1])
        goal = search.goal_function
        self.has_surrogates = bool(getattr(goal, "surrogates", ()))
        if self.has_surrogates:
            self._passage = Passage(goal, ledger.original, self._allowed, whole=paper)
        self._weights: dict[int, float] = {}
        self._waiting: list[int] = []
        # Each valid single swap, with the fall in support that is expected of it.
        self._gains: dict[Swap, float] = {}
        self._sources: dict[Swap, Any] = {}
        self._votes: dict[Candidate, Vote] = {}
        self._answers: dict[Candidate, float] = {self._original: support(ledger.initial)}

    def rank_words(self, explainer: Explainer) -> None:
        text = self._ledger.original
        words = self._passage.words if self.has_surrogates else self._allowed

        def score(deletions: Sequence[frozenset[int]]) -> np.ndarray:
            edits = [text.deletions(words[index] for index in gone) for gone in deletions]
            if not self.has_surrogates:
                return self._ledger.probe(edits)
            votes = self._passage.vote(edits)
            if self._paper:
                return np.array([np.mean([*v.true_class_probability.values()]) for v in votes])
            return np.array([vote.support for vote in votes])

        limit = None if self.has_surrogates else int(self._ledger.left * _EXPLAINER_SHARE)
        weights = explainer(len(words), score, max_samples=limit, seed=np.random.randint(2**31))
        self._weights = dict(zip(words, map(float, weights), strict=True))
        self._waiting = sorted(words, key=lambda index: -self._weights[index])
        self._waiting += [index for index in self._allowed if index not in self._weights]

    def follow_surrogates(self, max_swaps: int) -> None:
        """A beam search on the surrogates, sending the best of each depth to the victim."""
        level: list[Candidate] = []
        while not level and self._waiting and self._waiting[0] in self._weights:
            level = self._swap_next_words()
        for depth in range(1, max_swaps + 1):
            level.sort(key=self._promise)
            carried = [candidate for candidate in level if self._votes[candidate].carried]
            # A short budget is saved for deeper candidates, unless these carry the vote.
            room = self._ledger.left - (max_swaps - depth)
            chosen = level[: min(_SENT, max(room, bool(carried)))]
            for candidate in carried if self._paper else chosen:
                self._attempt(candidate)
            if self._ledger.over or depth == max_swaps:
                return
            level = self._deepen(level[:_KEPT])

    def follow_victim(self, max_swaps: int) -> None:
        """Add one swap at a time to the text that weakens the victim most, keeping what helps."""
        tried: set[frozenset[Swap]] = set()
        # Refused candidates cost no query, so the budget bounds their number separately.
        for _ in range(4 * self._ledger.left):
            if self._ledger.over:
                return
            best = min(self._answers, key=lambda c: (self._answers[c], -self._expected(c.swaps)))
            tried.update(candidate.swaps for candidate in self._answers)
            moves = (move for move in self._moves(best, max_swaps) if move not in tried)
            if swaps := next(moves, None):
                tried.add(swaps)
                if candidate := self._build(swaps):
                    self._attempt(candidate)
            elif self._waiting:
                self._swap_next_words()
            elif rest := [c for c in self._votes if c not in self._answers]:
                self._attempt(min(rest, key=self._promise))
            else:
                return

    def add_homoglyphs(self) -> None:
        """The paper's §6-A: when swaps fail, disguise letters of the most important words."""
        ledger, lookalike = self._ledger, WordSwapLookalike()
        ranked = sorted(self._weights, key=lambda index: -self._weights[index])
        for index in ranked[: 2 * ledger.left]:
            if ledger.over:
                return
            current = ledger.best.attacked_text
            disguised = lookalike(current, indices_to_modify=[index])
            for text in self._search.filter_transformations(disguised, current, ledger.original)[
                :2
            ]:
                text.attack_attrs["homoglyphs"] = True
                if not ledger.over:
                    ledger.attempt(text)

    def details(self) -> dict[str, Any]:
        words = self._ledger.original.words
        return {
            "word_weights": [(i, words[i], weight) for i, weight in self._weights.items()],
            "votes": {c.text.tokenizer_input: vote for c, vote in self._votes.items()},
            "original_vote": self._passage.vote([[]])[0] if self.has_surrogates else None,
            "surrogates": [s.name for s in getattr(self._search.goal_function, "surrogates", ())],
            "surrogate_queries": getattr(self._search.goal_function, "surrogate_queries", 0),
        }

    def _swap_next_words(self) -> list[Candidate]:
        """Find the valid single swaps of the next words in the ranking."""
        original = self._ledger.original
        positions = self._waiting[:_WORDS_AT_A_TIME]
        del self._waiting[:_WORDS_AT_A_TIME]
        singles = []
        for text in self._search.get_transformations(
            original, original_text=original, indices_to_modify=positions
        ):
            changed = text.all_words_diff(original)
            if text.num_words == original.num_words and len(changed) == 1:
                swap = Swap(position := changed.pop(), text.words[position])
                self._sources[swap] = text.attack_attrs["last_transformation"]
                self._gains[swap] = 0.0
                singles.append(Candidate(ExactText.of(text), frozenset([swap])))
        if not self.has_surrogates:
            return singles
        read = [c for c in singles if min(c.swaps).position in self._weights]
        self._hold_vote(read)
        baseline = self._passage.vote([[]])[0].support
        self._gains |= {min(c.swaps): baseline - self._votes[c].support for c in read}
        return read

    def _deepen(self, parents: list[Candidate]) -> list[Candidate]:
        """The valid candidates with one swap more, taking single swaps' gains to add up."""
        expected = {
            parent.swaps | {swap}: self._votes[parent].support - gain
            for parent in parents
            for swap, gain in self._gains.items()
            if gain > 0 and swap.position not in {own.position for own in parent.swaps}
        }
        promising = sorted(expected, key=expected.__getitem__)[: 3 * _SCORED]
        children = list(islice(filter(None, map(self._build, promising)), _SCORED))
        self._hold_vote(children)
        return children

    def _moves(self, base: Candidate, max_swaps: int) -> Iterable[frozenset[Swap]]:
        """`base` with a swap added or exchanged: those least tried first, then the likeliest."""
        asked = Counter(swap for candidate in self._answers for swap in candidate.swaps)
        words_asked = Counter(swap.position for swap in asked)

        def order(swap: Swap) -> tuple[float, ...]:
            turn = 0 if self.has_surrogates else words_asked[swap.position]
            return asked[swap], -self._gains[swap], turn, -self._weights.get(swap.position, 0.0)

        for swap in sorted(self._gains, key=order):
            moved = frozenset(own for own in base.swaps if own.position != swap.position) | {swap}
            if len(moved) <= max_swaps:
                yield moved

    def _build(self, swaps: frozenset[Swap]) -> Candidate | None:
        """The text with these swaps, if the attack's constraints allow it."""
        search, original = self._search, self._ledger.original
        *earlier, last = sorted(swaps)
        parent = original.edited(self._edits(earlier))
        # Constraints such as a cap on changed words act only on the step that they can see.
        if last.position not in search.get_indices_to_order(parent)[1]:
            return None
        text = parent.replace_word_at_index(last.position, last.word)
        text.attack_attrs["last_transformation"] = self._sources[last]
        valid = search.filter_transformations([text], parent, original)
        return Candidate(text, swaps) if valid else None

    def _attempt(self, candidate: Candidate) -> None:
        if not self._ledger.over and (result := self._ledger.attempt(candidate.text)):
            self._answers[candidate] = support(result)

    def _hold_vote(self, candidates: list[Candidate]) -> None:
        votes = self._passage.vote(self._edits(candidate.swaps) for candidate in candidates)
        self._votes.update(zip(candidates, votes, strict=True))

    def _promise(self, candidate: Candidate) -> tuple[bool, float]:
        return not self._votes[candidate].carried, self._votes[candidate].support

    def _expected(self, swaps: Iterable[Swap]) -> float:
        return sum(self._gains[swap] for swap in sorted(swaps))

    def _edits(self, swaps: Iterable[Swap]) -> list[Edit]:
        return [(self._ledger.original.word_spans[position], word) for position, word in swaps]
