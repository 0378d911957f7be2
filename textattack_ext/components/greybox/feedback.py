"""The default search: every answer of the victim shapes the next query."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from textattack_ext.components.edit_effects import EditEffects, Features
from textattack_ext.components.greybox.swap_space import Swap, Swaps, SwapSpace
from textattack_ext.components.queries import VictimQueries, succeeded, true_class_log_odds

# In typical effects: what a swap must promise for each unit of doubt about its meaning.
_PRICE_OF_DOUBT = 0.8
# In typical effects: the spread of what a new word does wherever it goes.
_NEW_WORD = 0.35
# How far a draw strays from the expected effects, in standard deviations.
_EXPLORATION = 0.7
# Draws in a row that may give nothing new before the search ends.
_PATIENCE = 30
# It also ends once a third of the budget, and at least 15 queries, has made this little progress.
_WINDOWS, _SHORTEST_WINDOW, _LEAST_PROGRESS = 3, 15, 0.3
# The first queries hold few swaps, so their progress is not judged.
_FIRST_QUERIES = 2
# The gates cost several times a query, so a candidate waits for them until it has fooled the
# victim. This many queries are gated first: the last ones, and those after a refused flip.
_GATED_FIRST = 9


class Feedback:
    def __init__(
        self,
        queries: VictimQueries,
        space: SwapSpace,
        swaps: list[Swap],
        importance: Mapping[int, float],
        surrogate_gains: np.ndarray,
    ) -> None:
        """`importance` is from -1 to 1 by word; `surrogate_gains` has a row for each swap."""
        self._queries, self._space, self._swaps = queries, space, swaps
        self._rows = {swap: row for row, swap in enumerate(swaps)}
        weights = np.array([importance[swap.position] for swap in swaps])
        spreads = 0.35 + 0.5 * np.abs(weights)
        features = [self._features(*pair) for pair in zip(swaps, spreads, strict=True)]
        self._margin = true_class_log_odds(queries.initial)
        self._effects = EditEffects(features, surrogate_gains, 0.2 + 0.4 * weights, self._margin)
        self._prices = _PRICE_OF_DOUBT * np.array([s.doubt for s in swaps])
        self._margins = [self._margin]
        self._asked: set[Swaps] = set()
        self._refused_with: dict[Swap, list[Swaps]] = defaultdict(list)

    def run(self, max_swaps: int) -> None:
        queries, idle, gated_first = self._queries, 0, 1
        window = max(_SHORTEST_WINDOW, queries.left // _WINDOWS)
        while not queries.over and idle < _PATIENCE and not self._has_stalled(window):
            # Small candidates come first, and a search that repeats itself strays further.
            size = min(max_swaps, 1 + 2 * len(self._asked) + idle // 3)
            exploration = _EXPLORATION * (bool(self._asked) + idle / 5)
            ranked = self._draw(size, exploration)
            if gated_first > 0 or queries.left <= _GATED_FIRST or queries.labels_only:
                ranked = self._valid_part(ranked)
            if not ranked or (swaps := frozenset(ranked)) in self._asked:
                idle += 1
                continue
            idle, gated_first = 0, gated_first - 1
            if self._ask(swaps):
                self._undo(swaps)
            elif succeeded(queries.score_unchecked(self._space.draft(swaps))):
                gated_first = _GATED_FIRST
                rest = frozenset(self._valid_part(ranked))
                if rest and rest not in self._asked and queries.left and self._ask(rest):
                    self._undo(rest)

    def _has_stalled(self, window: int) -> bool:
        """Whether the last queries closed only a small part of the margin that is left."""
        # A victim that has given only one score, as with labels alone, shows no progress to judge.
        if len(self._margins) <= window + _FIRST_QUERIES or len(set(self._margins)) == 1:
            return False
        before, now = min(self._margins[:-window]), min(self._margins)
        return before - now < _LEAST_PROGRESS * now

    def _features(self, swap: Swap, spread: float) -> Features:
        """An effect comes of the word that goes, the word that comes, and the two in this place."""
        goes = "goes", self._space.word_at(swap.position)
        return {swap: spread, goes: spread, ("comes", swap.new_word): _NEW_WORD}

    def _draw(self, size: int, exploration: float) -> list[Swap]:
        """The best swaps, one a word, under effects drawn at random from the model."""
        effects = self._effects
        noise = exploration * effects.uncertainty * np.random.standard_normal(len(self._swaps))
        worth = effects.expected + noise - effects.scale * self._prices
        chosen: list[Swap] = []
        for row in np.argsort(-worth, kind="stable"):
            if len(chosen) == size or (chosen and worth[row] <= 0):
                break
            swap = self._swaps[row]
            if self._suits(swap, chosen):
                chosen.append(swap)
        return chosen

    def _suits(self, swap: Swap, chosen: list[Swap]) -> bool:
        """One swap a word, no new word twice in a sentence, and nothing known to be refused."""
        sentence = self._space.sentence_of(swap)
        beside = [other for other in chosen if self._space.sentence_of(other) == sentence]
        clashes = any(o.position == swap.position or o.new_word == swap.new_word for o in beside)
        fits = abs(sum(s.edit.growth for s in (swap, *beside))) <= self._space.max_growth
        refused = any(known <= {swap, *chosen} for known in self._refused_with[swap])
        return fits and not clashes and not refused

    def _valid_part(self, ranked: list[Swap]) -> list[Swap]:
        """What the constraints leave of a candidate. Its weakest swaps go first."""
        sentences = defaultdict(list)
        for swap in ranked:
            sentences[self._space.sentence_of(swap)].append(swap)
        self._space.valid([frozenset(group) for group in sentences.values()])
        kept = {swap for group in sentences.values() for swap in self._trimmed(group)}
        return self._trimmed([swap for swap in ranked if swap in kept])

    def _trimmed(self, ranked: list[Swap]) -> list[Swap]:
        while ranked and not self._space.valid([frozenset(ranked)]):
            singles = [frozenset([swap]) for swap in ranked]
            fine = self._space.valid(singles)
            for refused in [s for s in singles if s not in fine] or [frozenset(ranked)]:
                for swap in refused:
                    self._refused_with[swap].append(refused)
            ranked = ranked[:-1] if len(fine) == len(singles) else [min(s) for s in fine]
        return ranked

    def _ask(self, swaps: Swaps) -> bool:
        """Spend a query, and tell whether it gave a success."""
        self._asked.add(swaps)
        result = self._queries.score_unchecked(self._space.draft(swaps))
        self._margins.append(true_class_log_odds(result))
        if not self._queries.labels_only:
            self._effects.observe(
                sorted(map(self._rows.__getitem__, swaps)),
                self._margin - true_class_log_odds(result),
            )
        if (succeeded(result) or self._space.has_passed(swaps)) and self._space.valid([swaps]):
            self._queries.submit(self._space.text(swaps))
            return succeeded(result)
        return False

    def _undo(self, swaps: Swaps) -> None:
        """Take back each swap that the success does not need, the least useful first."""
        worth = self._effects.expected - self._effects.scale * self._prices
        for swap in sorted(swaps, key=lambda swap: (worth[self._rows[swap]], swap)):
            fewer = swaps - {swap}
            if fewer and fewer not in self._asked and self._queries.left and self._ask(fewer):
                swaps = fewer
        del self._queries.successes[:-1]
