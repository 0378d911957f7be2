"""The default search: every answer of the victim shapes the next query."""

import math
from collections import defaultdict

import numpy as np

from textattack_ext.components.edit_effects import EditEffects, Features
from textattack_ext.components.queries import VictimQueries, succeeded
from textattack_ext.components.swapping.space import SwapSpace
from textattack_ext.components.swapping.swaps import Swap, Swaps

MIN_TRUST = 0.55
# The second paper's limit, and ours for swaps that state no trust.
MAX_SWAPS = 6
# A success with this much trust ends the search. Below it, a better one is worth some queries.
_TRUST_ENOUGH = 0.8
_QUERIES_TO_IMPROVE = 20
# A better success must multiply the trust by this.
_IMPROVEMENT = 1.05
# In typical effects: what a swap must promise for each unit of cost. Every draw tries them all.
_PRICES = (0.0, 1.0, 2.5, 6.0)
# In typical effects: the spread of what a new word does wherever it goes.
_NEW_WORD = 0.35
# How far a draw strays from the expected effects, in standard deviations.
_EXPLORATION = 0.45
# Draws in a row that may give nothing new before the search ends.
_PATIENCE = 30
# A candidate is built from this many of the best swaps.
_SHORTLIST = 60
# In typical effects: the margin assumed of a victim that gives only labels.
_UNSEEN_MARGIN = 5.0


class Feedback:
    """Thompson sampling for the most trusted set of swaps that fools the victim.

    A set's trust is the product of its swaps', so its cost, the negative logarithm, adds up.
    """

    def __init__(
        self,
        queries: VictimQueries,
        space: SwapSpace,
        swaps: list[Swap],
        promise: np.ndarray,
        surrogate_gains: np.ndarray,
    ) -> None:
        """For each swap: its `promise`, from -1 to 1, and a row of `surrogate_gains`."""
        self._queries, self._space, self._swaps = queries, space, swaps
        self._rows = {swap: row for row, swap in enumerate(swaps)}
        spreads = 0.35 + 0.5 * np.abs(promise)
        features = [self._features(*pair) for pair in zip(swaps, spreads, strict=True)]
        self._margin = queries.margin(queries.initial)
        prior = 0.2 + 0.4 * promise
        self._effects = EditEffects(features, surrogate_gains, prior, self._margin)
        if queries.labels_only:
            self._margin = _UNSEEN_MARGIN * self._effects.scale
        self._costs = -np.log([swap.trust for swap in swaps])
        # With the margin that each left.
        self._asked: dict[Swaps, float] = {}
        self._refused_with: dict[Swap, list[Swaps]] = defaultdict(list)

    def run(self, min_trust: float, size: int | None = None, *, keep_all: bool = False) -> None:
        """Candidates have at most `size` swaps. `keep_all` seeks more, not better, ones."""
        queries, max_cost = self._queries, -math.log(min_trust or 1e-300)
        size = size or (len(self._swaps) if self._costs.all() else MAX_SWAPS)
        if best := self._find(max_cost, size, until_left=0):
            queries.reserve_repeats()
        if keep_all:
            while best:
                best = self._find(max_cost, size, until_left=0)
            return
        until_left = max(0, queries.left - _QUERIES_TO_IMPROVE)
        while best:
            cost = self._cost(self._undo(best))
            if cost <= -math.log(_TRUST_ENOUGH):
                break
            best = self._find(cost - math.log(_IMPROVEMENT), size, until_left)
        del queries.successes[:-1]

    def submit_strongest(self) -> None:
        """Make the most damaging valid candidate the best text. Its answer is already known."""
        if valid := next(
            filter(self._passes, sorted(self._asked, key=self._asked.__getitem__)), None
        ):
            self._queries.submit(self._space.text(valid))

    def _find(self, max_cost: float, size: int, until_left: int) -> Swaps | None:
        idle = 0
        while self._queries.left > until_left and idle < _PATIENCE:
            # Small candidates come first, and a search that repeats itself strays further.
            exploration = _EXPLORATION * (bool(self._asked) + idle / 5)
            swaps = self._draw(max_cost, min(size, 1 + 2 * len(self._asked)), exploration)
            # The gates cost several queries' time, so later candidates meet them only after a flip.
            if not swaps or swaps in self._asked or not (self._asked or self._passes(swaps)):
                idle += 1
            elif self._ask(swaps):
                return swaps
            else:
                idle = 0
        return None

    def _features(self, swap: Swap, spread: float) -> Features:
        """An effect comes of the words that go, those that come, and the two in this place."""
        goes = [("goes", self._space.word_at(position)) for position in swap.positions]
        comes = [("comes", word) for word in swap.new_wording.split()]
        return (
            {swap: spread}
            | dict.fromkeys(goes, spread / math.sqrt(len(goes)))
            | dict.fromkeys(comes, _NEW_WORD / math.sqrt(len(comes)))
        )

    def _draw(self, max_cost: float, size: int, exploration: float) -> Swaps:
        """Under effects drawn at random: the cheapest set that succeeds, or else the strongest."""
        gains = self._effects.draw(exploration)
        options: dict[Swaps, tuple[float, float]] = {}
        for price in _PRICES:
            worth = gains - price * self._effects.scale * self._costs
            chosen: list[Swap] = []
            gain = cost = 0.0
            for row in np.argsort(-worth, kind="stable")[:_SHORTLIST]:
                if len(chosen) == size or (chosen and (worth[row] <= 0 or gain > self._margin)):
                    break
                swap = self._swaps[row]
                if cost + self._costs[row] <= max_cost and self._suits(swap, chosen):
                    chosen.append(swap)
                    gain, cost = gain + gains[row], cost + self._costs[row]
            if chosen and frozenset(chosen) not in self._asked:
                options[frozenset(chosen)] = min(gain, self._margin), -cost
        return max(options, key=options.__getitem__, default=frozenset())

    def _suits(self, swap: Swap, chosen: list[Swap]) -> bool:
        """No overlap, no new wording twice in a sentence, and nothing known to be refused."""
        sentence = self._space.sentence_of(swap)
        beside = [other for other in chosen if self._space.sentence_of(other) == sentence]
        if any(swap.overlaps(o) or o.new_wording == swap.new_wording for o in beside):
            return False
        fits = abs(sum(s.edit.growth for s in (swap, *beside))) <= self._space.max_growth
        return fits and not any(known <= {swap, *chosen} for known in self._refused_with[swap])

    def _passes(self, swaps: Swaps) -> bool:
        """Whether the constraints allow it. If not, the swaps at fault are not drawn again."""
        if self._space.valid([swaps]):
            return True
        singles = [frozenset([swap]) for swap in sorted(swaps)]
        fine = self._space.valid(singles)
        for refused in [single for single in singles if single not in fine] or [swaps]:
            for swap in refused:
                self._refused_with[swap].append(refused)
        return False

    def _ask(self, swaps: Swaps) -> bool:
        """Spend a query, and tell whether it gave a success."""
        result = self._queries.score_unchecked(self._space.draft(swaps))
        self._asked[swaps] = self._queries.margin(result)
        rows = sorted(map(self._rows.__getitem__, swaps))
        if self._queries.labels_only:
            self._effects.observe_side(rows, self._margin, above=succeeded(result))
        else:
            self._effects.observe(rows, self._margin - self._asked[swaps])
        if (succeeded(result) or self._space.has_passed(swaps)) and self._passes(swaps):
            self._queries.submit(self._space.text(swaps))
            return succeeded(result)
        return False

    def _undo(self, swaps: Swaps) -> Swaps:
        """Take back each swap that the success does not need, the least useful first."""
        worth = self._effects.expected - self._effects.scale * self._costs
        for swap in sorted(swaps, key=lambda swap: (worth[self._rows[swap]], swap)):
            fewer = swaps - {swap}
            if fewer and fewer not in self._asked and self._queries.left and self._ask(fewer):
                swaps = fewer
        return swaps

    def _cost(self, swaps: Swaps) -> float:
        return float(sum(self._costs[self._rows[swap]] for swap in swaps))
