"""The stages of the grey-box search on one example."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from textattack.search_methods import SearchMethod

from textattack_ext.components.goals import Vote
from textattack_ext.components.ledger import Ledger, support
from textattack_ext.components.passage import Passage
from textattack_ext.components.swap_space import Swap, Swaps, SwapSpace
from textattack_ext.components.word_swaps import WordSwapLookalike
from textattack_ext.explain import Explainer

# Words whose swaps are looked up together, in the explainer's order.
_WORDS_AT_A_TIME = 8
# Single swaps that the surrogates score; the paper's mode takes twice as many.
_SINGLES_SCORED = 22
_LEAST_SHARE_OF_BEST_GAIN = 0.2
# In the paper's mode, candidates put to the vote for each further number of swaps.
_PAPER_BEAM = 8
# Candidates with fewer swaps that are tried before the one with the most.
_SHORTER_CHAINS_SENT = 2
# Candidates gated together while following the victim: a batch costs half as much a text.
_MOVES_AT_A_TIME = 3
# At most this share of the budget goes to an explainer that has to run on the victim.
_EXPLAINER_SHARE = 1 / 3
# The search gives up once this share of its queries has closed less than this share of the gap.
_PATIENCE, _PROGRESS = 1 / 4, 0.1

NO_SWAPS: Swaps = frozenset()


class GreyBoxRun:
    def __init__(self, search: SearchMethod, ledger: Ledger, *, paper: bool) -> None:
        self._search, self._ledger, self._paper = search, ledger, paper
        self._space = SwapSpace(search, ledger.original)
        goal = search.goal_function
        self.has_surrogates = bool(getattr(goal, "surrogates", ()))
        if self.has_surrogates:
            self._passage = Passage(goal, ledger.original, self._space.positions, whole=paper)
        self._weights: dict[int, float] = {}
        self._waiting: list[int] = []
        # Each known swap, with the fall in the surrogates' support that it brings alone.
        self._gains: dict[Swap, float] = {}
        self._votes: dict[Swaps, Vote] = {}
        self._answers: dict[Swaps, float] = {NO_SWAPS: support(ledger.initial)}

    def rank_words(self, explainer: Explainer) -> None:
        text, allowed = self._ledger.original, self._space.positions
        words = self._passage.words if self.has_surrogates else allowed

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
        # Words against the true class count too: a swap can make them stronger.
        self._waiting = sorted(words, key=lambda i: -max(self._weights[i], -self._weights[i] / 2))
        self._waiting += [index for index in allowed if index not in self._weights]

    def vote_and_transfer(self, max_swaps: int) -> None:
        """As published: 1, 2, … N swaps, and to the victim whatever carries the vote."""
        level = self._space.valid(self._singles_by_vote(2 * _SINGLES_SCORED))
        useful = [swap for (swap,) in level if self._gains[swap] > 0]
        for depth in range(1, max_swaps + 1):
            self._attempt(swaps for swaps in level if self._votes[swaps].carried)
            if self._ledger.over or depth == max_swaps:
                return
            # Single swaps' gains are taken to add up, to choose which children to put to the vote.
            expected = {
                parent | {swap}: self._votes[parent].support - self._gains[swap]
                for parent in level[:_PAPER_BEAM]
                for swap in useful
                if swap.position not in {own.position for own in parent}
            }
            level = self._by_vote(
                self._space.valid(sorted(expected, key=expected.__getitem__)[:_PAPER_BEAM])
            )

    def follow_surrogates(self, max_swaps: int) -> None:
        """Send the surrogates' best single swaps, then their best 2, 3, … N swaps together."""
        singles = self._singles_by_vote(_SINGLES_SCORED)
        valid = self._space.valid(singles[:_MOVES_AT_A_TIME])
        # The last query is saved for a deeper candidate, unless this one carries the vote.
        self._attempt(
            s
            for rank, s in enumerate(valid[:2])
            if self._votes[s].carried or (rank == 0 and self._ledger.left > 1)
        )
        if self._ledger.over:
            return
        # A swap that hardly matters would only make the text worse.
        least = _LEAST_SHARE_OF_BEST_GAIN * max(self._gains.values(), default=0)
        useful = [swap for (swap,) in singles if self._gains[swap] > least]
        chain = self._space.longest_chain(useful, max_swaps)
        self._by_vote(chain)
        carried = [s for s in chain[:-1] if self._votes[s].carried and s not in self._answers]
        self._attempt(carried[: min(_SHORTER_CHAINS_SENT, self._ledger.left - 1)] + chain[-1:])

    def follow_victim(self, max_swaps: int) -> None:
        """Add or exchange one swap at a time in the text that weakens the victim most."""
        patience = max(10, int(self._ledger.left * _PATIENCE))
        gaps: list[float] = []
        tried: set[Swaps] = set(self._answers)
        # Refused candidates cost no query, so the budget bounds their number separately.
        for _ in range(2 * self._ledger.left):
            # Of texts that the victim scores alike, the one that the surrogates doubt most.
            best = min(self._answers, key=lambda s: (self._answers[s], -self._expected(s)))
            if self._ledger.over or self._has_stalled(gaps, patience):
                return
            moves = [move for move in self._moves(best, max_swaps) if move not in tried]
            if not moves and not self._waiting:
                return
            if not moves:
                self._look_up_next_words()
            tried.update(moves := moves[:_MOVES_AT_A_TIME])
            valid = self._space.valid(moves)
            self._attempt(valid)
            # Swaps that each helped are likely to help together.
            better = [s for s in valid if self._answers.get(s, np.inf) < self._answers[best]]
            joined = best
            for swaps in sorted(better, key=self._answers.__getitem__, reverse=True):
                joined = _with(joined, min(swaps - best)) if swaps - best else joined
            if len(better) > 1 and len(joined) <= max_swaps and joined not in tried:
                tried.add(joined)
                self._attempt(self._space.valid([joined]))
            gaps += [min(self._answers.values())] * len(valid)

    def add_homoglyphs(self) -> None:
        """The paper's §6-A: when swaps fail, disguise letters of the most important words."""
        ledger, lookalike = self._ledger, WordSwapLookalike()
        ranked = sorted(self._weights, key=lambda index: -self._weights[index])
        for index in ranked[: 2 * ledger.left]:
            if ledger.over:
                return
            current = ledger.best.attacked_text
            disguised = lookalike(current, indices_to_modify=[index])
            valid = self._search.filter_transformations(disguised, current, ledger.original)
            for text in valid[:2]:
                text.attack_attrs["homoglyphs"] = True
                if not ledger.over:
                    ledger.attempt(text)

    def details(self) -> dict[str, Any]:
        text, goal = self._ledger.original, self._search.goal_function
        return {
            "word_weights": [(i, text.words[i], weight) for i, weight in self._weights.items()],
            "votes": {text.input_after(self._space.edits(s)): v for s, v in self._votes.items()},
            "original_vote": self._passage.vote([[]])[0] if self.has_surrogates else None,
            "surrogates": [surrogate.name for surrogate in getattr(goal, "surrogates", ())],
            "surrogate_queries": getattr(goal, "surrogate_queries", 0),
        }

    def _look_up_next_words(self) -> None:
        positions = self._waiting[:_WORDS_AT_A_TIME]
        del self._waiting[:_WORDS_AT_A_TIME]
        self._gains |= dict.fromkeys(self._space.swaps_at(positions), 0.0)

    def _singles_by_vote(self, scored: int) -> list[Swaps]:
        """Score the top words' single swaps on the surrogates, and return them best first."""
        while len(self._gains) < scored and self._waiting and self._waiting[0] in self._weights:
            self._look_up_next_words()
        # Each word's first swaps come before any word's later ones; the top words get more.
        seen: Counter[int] = Counter()
        words = list(dict.fromkeys(swap.position for swap in self._gains))
        order = {}
        for swap in self._gains:
            seen[swap.position] += 1
            order[swap] = seen[swap.position] * (2 + words.index(swap.position))
        read = sorted((s for s in order if s.position in self._weights), key=order.__getitem__)
        singles = self._by_vote([frozenset([swap]) for swap in read[:scored]])
        baseline = self._passage.vote([[]])[0].support
        self._gains |= {min(single): baseline - self._votes[single].support for single in singles}
        return singles

    def _moves(self, base: Swaps, max_swaps: int) -> Iterable[Swaps]:
        """`base` with a swap added or exchanged: those least tried first, then the likeliest."""
        asked = Counter(swap for swaps in self._answers for swap in swaps)
        words_asked = Counter(swap.position for swap in asked)

        def order(swap: Swap) -> tuple[float, ...]:
            # A swap on a weighty word can move the victim even where the surrogates shrug.
            stake = self._gains[swap] + abs(self._weights.get(swap.position, 0.0)) / 4
            return asked[swap], -stake / (1 + words_asked[swap.position])

        for swap in sorted(self._gains, key=order):
            moved = _with(base, swap)
            if len(moved) > max_swaps:
                moved -= {min(sorted(base), key=self._gains.__getitem__)}
            if not self._space.is_refused(frozenset([swap])):
                yield moved

    def _has_stalled(self, gaps: list[float], patience: int) -> bool:
        # A victim that has given only one score, as with labels alone, shows no progress to judge.
        informative = len(set(self._answers.values())) > 1
        return (
            informative
            and len(gaps) > patience
            and gaps[-1] > (1 - _PROGRESS) * gaps[-1 - patience] > 0
        )

    def _attempt(self, candidates: Iterable[Swaps]) -> None:
        for swaps in candidates:
            if not self._ledger.over and (result := self._ledger.attempt(self._space.text(swaps))):
                self._answers[swaps] = support(result)

    def _by_vote(self, candidates: list[Swaps]) -> list[Swaps]:
        votes = self._passage.vote(map(self._space.edits, candidates))
        self._votes.update(zip(candidates, votes, strict=True))
        return sorted(
            candidates, key=lambda s: (not self._votes[s].carried, self._votes[s].support)
        )

    def _expected(self, swaps: Swaps) -> float:
        return sum(self._gains[swap] for swap in sorted(swaps))


def _with(swaps: Swaps, new: Swap) -> Swaps:
    return frozenset(own for own in swaps if own.position != new.position) | {new}
