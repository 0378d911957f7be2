"""The surrogates' votes on swaps, and the published search that obeys them."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from textattack_ext.components.goals import Vote
from textattack_ext.components.greybox.passage import Passage
from textattack_ext.components.greybox.space import WordSwapSpace
from textattack_ext.components.queries import VictimQueries
from textattack_ext.components.swapping.swaps import Swap, Swaps

# Words whose swaps are looked up together, and single swaps that are put to the vote.
_WORDS_AT_A_TIME, _SINGLES_SCORED = 8, 44
# Candidates put to the vote for each further number of swaps.
_BEAM = 8


class Votes(dict[Swaps, Vote]):
    """Each candidate that the surrogates have scored."""

    def __init__(self, passage: Passage, space: WordSwapSpace) -> None:
        self.passage, self._space = passage, space

    @property
    def original(self) -> Vote:
        return self.passage.vote([[]])[0]

    def ranked(self, candidates: list[Swaps]) -> list[Swaps]:
        """Score the candidates, and return them best first."""
        votes = self.passage.vote(map(self._space.edits, candidates))
        self.update(zip(candidates, votes, strict=True))
        return sorted(candidates, key=lambda s: (not self[s].carried, self[s].true_class_log_odds))

    def ranked_singles(self, swaps: Sequence[Swap], count: int) -> list[Swaps]:
        """Score `count` of the swaps alone: each word's first ones, and more of the top words'."""
        words = list(dict.fromkeys(swap.position for swap in swaps))
        seen: Counter[int] = Counter()
        turn = {}
        for swap in (swap for swap in swaps if swap.position in self.passage.words):
            seen[swap.position] += 1
            turn[swap] = seen[swap.position] * (2 + words.index(swap.position))
        return self.ranked([frozenset([s]) for s in sorted(turn, key=turn.__getitem__)[:count]])

    def gains(self, swaps: Sequence[Swap]) -> np.ndarray:
        """How far each swap lowers each surrogate's log-odds; 0 where it was not scored."""
        before = self.original
        return np.array(
            [before.log_odds - self.get(frozenset([swap]), before).log_odds for swap in swaps]
        )


def by_weight(weights: Mapping[int, float]) -> list[int]:
    """Words against the true class count too: a swap can make them stronger."""
    return sorted(weights, key=lambda index: -max(weights[index], -weights[index] / 2))


def vote_and_transfer(
    queries: VictimQueries, space: WordSwapSpace, votes: Votes, words: list[int], max_swaps: int
) -> None:
    """As published: 1, 2, … N swaps, and to the victim whatever carries the vote."""
    swaps: list[Swap] = []
    for start in range(0, len(words), _WORDS_AT_A_TIME):
        if len(swaps) < _SINGLES_SCORED:
            swaps += space.swaps_at(words[start : start + _WORDS_AT_A_TIME])
    level = space.valid(votes.ranked_singles(swaps, _SINGLES_SCORED))
    gains = {
        min(single): votes.original.true_class_log_odds - votes[single].true_class_log_odds
        for single in level
    }
    for depth in range(1, max_swaps + 1):
        for candidate in level:
            if votes[candidate].carried and not queries.over:
                queries.submit(space.text(candidate))
        if queries.over or depth == max_swaps:
            return
        # Single swaps' gains are taken to add up, to choose which children to put to the vote.
        expected = {
            parent | {swap}: votes[parent].true_class_log_odds - gain
            for parent in level[:_BEAM]
            for swap, gain in gains.items()
            if gain > 0 and not any(map(swap.overlaps, parent))
        }
        level = votes.ranked(space.valid(sorted(expected, key=expected.__getitem__)[:_BEAM]))
