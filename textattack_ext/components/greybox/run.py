"""The stages of the grey-box search on one example."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from textattack.search_methods import SearchMethod

from textattack_ext.components.goals import Vote
from textattack_ext.components.greybox.feedback import Feedback
from textattack_ext.components.greybox.passage import Passage
from textattack_ext.components.greybox.swap_space import Swap, Swaps, SwapSpace
from textattack_ext.components.queries import VictimQueries
from textattack_ext.components.word_swaps import WordSwapLookalike
from textattack_ext.explain import Explainer
from textattack_ext.lexicon.polarity import STRONGEST_VALENCE, valence
from textattack_ext.lexicon.substitutes import INTENSIFIER

# Words whose swaps are looked up together, in the explainer's order.
_WORDS_AT_A_TIME = 8
# Single swaps that the surrogates score.
_SINGLES_SCORED, _PAPER_SINGLES_SCORED = 16, 44
_ASIDES_SCORED, _ASIDES_TRIED = 10, 30
# In the paper's mode, candidates put to the vote for each further number of swaps.
_PAPER_BEAM = 8
# At most this share of the budget goes to an explainer that has to run on the victim.
_EXPLAINER_SHARE = 1 / 4
# The default mode looks up this many words, or one for every two queries if that is more.
_FEWEST_WORDS = 16
# The belief's memory grows with the square of this.
_MOST_SWAPS = 1500


class GreyBoxRun:
    def __init__(self, search: SearchMethod, queries: VictimQueries, *, paper: bool) -> None:
        self._search, self._queries, self._paper = search, queries, paper
        self._space = SwapSpace(search, queries.original)
        goal = search.goal_function
        self.has_surrogates = bool(getattr(goal, "surrogates", ()))
        if self.has_surrogates:
            self._passage = Passage(goal, queries.original, self._space.positions, whole=paper)
        self._weights: dict[int, float] = {}
        self._waiting: list[int] = []
        # Each known swap, with the fall in the surrogates' support that it brings alone.
        self._gains: dict[Swap, float] = {}
        self._votes: dict[Swaps, Vote] = {}

    def rank_words(self, explainer: Explainer) -> None:
        text, allowed = self._queries.original, self._space.positions
        words = self._passage.words if self.has_surrogates else allowed

        def score(deletions: Sequence[frozenset[int]]) -> np.ndarray:
            edits = [text.deletions(words[index] for index in gone) for gone in deletions]
            if not self.has_surrogates:
                return self._queries.score_deletions(edits)
            votes = self._passage.vote(edits)
            if self._paper:
                return np.array([np.mean([*v.true_class_probability.values()]) for v in votes])
            return np.array([vote.support for vote in votes])

        # A bare label hardly ever moves when a word goes, so samples would teach nothing.
        share = 0 if self._queries.labels_only else _EXPLAINER_SHARE
        limit = None if self.has_surrogates else int(self._queries.left * share)
        weights = explainer(len(words), score, max_samples=limit, seed=np.random.randint(2**31))
        self._weights = dict(zip(words, map(float, weights), strict=True))
        self._waiting = _by_weight(self._weights)
        self._waiting += [index for index in allowed if index not in self._weights]

    def vote_and_transfer(self, max_swaps: int) -> None:
        """As published: 1, 2, … N swaps, and to the victim whatever carries the vote."""
        level = self._space.valid(self._singles_by_vote(_PAPER_SINGLES_SCORED))
        useful = [swap for (swap,) in level if self._gains[swap] > 0]
        for depth in range(1, max_swaps + 1):
            self._attempt(swaps for swaps in level if self._votes[swaps].carried)
            if self._queries.over or depth == max_swaps:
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

    def follow_victim(self, max_swaps: int, *, asides: bool) -> None:
        """Start from the surrogates' view of single swaps, and go on from the victim's answers."""
        importance = self._importance()
        words = _by_weight(importance)
        swaps = [
            swap
            for swap in self._space.swaps_at(words[: max(_FEWEST_WORDS, self._queries.left // 2)])
            # Stressing a word that speaks against the true class could really change the label.
            if self._weights.get(swap.position, 0) > 0 or swap.source != INTENSIFIER
        ][:_MOST_SWAPS]
        phrases = self._likeliest_asides(words[0]) if asides and words else []
        self._gains, swaps = dict.fromkeys(swaps, 0.0), swaps + phrases
        opinions = np.zeros((len(swaps), 0))
        if self.has_surrogates and swaps:
            cheap = all(surrogate.is_cheap for surrogate in self._search.goal_function.surrogates)
            self._score_singles(len(swaps) if cheap else _SINGLES_SCORED)
            self._by_vote([frozenset([a]) for a in phrases[: None if cheap else _ASIDES_SCORED]])
            before = self._passage.vote([[]])[0]
            votes = (self._votes.get(frozenset([swap]), before) for swap in swaps)
            opinions = np.array([before.log_odds - vote.log_odds for vote in votes])
        if swaps:
            Feedback(self._queries, self._space, swaps, importance, opinions).run(max_swaps)

    def add_homoglyphs(self) -> None:
        """The paper's §6-A: when swaps fail, disguise letters of the most important words."""
        queries, lookalike = self._queries, WordSwapLookalike()
        ranked = sorted(self._weights, key=lambda index: -self._weights[index])
        for index in ranked[: 2 * queries.left]:
            if queries.over:
                return
            current = queries.best.attacked_text
            moved = int(current.attack_attrs["original_index_map"][index])
            disguised = lookalike(current, indices_to_modify=[moved] if moved >= 0 else [])
            valid = self._search.filter_transformations(disguised, current, queries.original)
            for text in valid[:2]:
                text.attack_attrs["homoglyphs"] = True
                if not queries.over:
                    queries.submit(text)

    def details(self) -> dict[str, Any]:
        text, goal = self._queries.original, self._search.goal_function
        return {
            "swaps": self._space.describe(self._queries.final.attacked_text),
            "word_weights": [(i, text.words[i], weight) for i, weight in self._weights.items()],
            "votes": {text.input_after(self._space.edits(s)): v for s, v in self._votes.items()},
            "original_vote": self._passage.vote([[]])[0] if self.has_surrogates else None,
            "surrogates": [surrogate.name for surrogate in getattr(goal, "surrogates", ())],
            "surrogate_queries": getattr(goal, "surrogate_queries", 0),
        }

    def _likeliest_asides(self, position: int) -> list[Swap]:
        """Those whose wording alone the surrogates find least like the true class."""
        asides = self._space.asides_near(position)
        if self.has_surrogates and asides:
            support = self._search.goal_function.support_for_phrases([a.novelty for a in asides])
        else:
            support = np.random.random(len(asides))
        return [asides[index] for index in np.argsort(support, kind="stable")[:_ASIDES_TRIED]]

    def _importance(self) -> dict[int, float]:
        """From -1 to 1: the explainer's weight, or for a word that it did not read, a guess."""
        largest = max(map(abs, self._weights.values()), default=0)
        return {
            position: self._weights[position] / largest
            if largest and position in self._weights
            else abs(valence(self._space.word_at(position)) or 0) / STRONGEST_VALENCE
            for position in self._space.positions
        }

    def _look_up_next_words(self) -> None:
        positions = self._waiting[:_WORDS_AT_A_TIME]
        del self._waiting[:_WORDS_AT_A_TIME]
        self._gains |= dict.fromkeys(self._space.swaps_at(positions), 0.0)

    def _singles_by_vote(self, scored: int) -> list[Swaps]:
        """Score the top words' single swaps on the surrogates, and return them best first."""
        while len(self._gains) < scored and self._waiting and self._waiting[0] in self._weights:
            self._look_up_next_words()
        return self._score_singles(scored)

    def _score_singles(self, scored: int) -> list[Swaps]:
        # Each word's first swaps come before any word's later ones; the top words get more.
        seen: Counter[tuple[int, bool]] = Counter()
        words = list(dict.fromkeys(swap.position for swap in self._gains))
        order = {}
        for swap in self._gains:
            seen[kind := (swap.position, swap.source == INTENSIFIER)] += 1
            order[swap] = seen[kind] * (2 + words.index(swap.position))
        read = sorted((s for s in order if s.position in self._weights), key=order.__getitem__)
        singles = self._by_vote([frozenset([swap]) for swap in read[:scored]])
        baseline = self._passage.vote([[]])[0].support
        self._gains |= {min(single): baseline - self._votes[single].support for single in singles}
        return singles

    def _attempt(self, candidates: Iterable[Swaps]) -> None:
        for swaps in candidates:
            if not self._queries.over:
                self._queries.submit(self._space.text(swaps))

    def _by_vote(self, candidates: list[Swaps]) -> list[Swaps]:
        votes = self._passage.vote(map(self._space.edits, candidates))
        self._votes.update(zip(candidates, votes, strict=True))
        return sorted(
            candidates, key=lambda s: (not self._votes[s].carried, self._votes[s].support)
        )


def _by_weight(weights: dict[int, float]) -> list[int]:
    """Words against the true class count too: a swap can make them stronger."""
    return sorted(weights, key=lambda index: -max(weights[index], -weights[index] / 2))
