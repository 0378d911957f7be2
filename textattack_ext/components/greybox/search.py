"""The second paper's attack: rank words by an explainer, swap them, let surrogates vote."""

from collections.abc import Sequence

import numpy as np
from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import SearchMethod
from textattack.shared.validators import transformation_consists_of_word_swaps
from textattack.transformations import Transformation

from textattack_ext.components.greybox.passage import Passage
from textattack_ext.components.greybox.space import WordSwapSpace
from textattack_ext.components.greybox.transformations import WordSwapLookalike
from textattack_ext.components.greybox.vote import Votes, by_weight, vote_and_transfer
from textattack_ext.components.queries import VictimQueries
from textattack_ext.components.swapping.feedback import MAX_SWAPS, MIN_TRUST, Feedback
from textattack_ext.config import MODES
from textattack_ext.errors import require_choice, require_count, require_share
from textattack_ext.explain import Explainer, Lime
from textattack_ext.lexicon.polarity import STRONGEST_VALENCE, valence

# The most of the budget that goes to an explainer that runs on the victim, and to homoglyphs.
_EXPLAINER_SHARE = _HOMOGLYPH_SHARE = 1 / 4
# The default mode looks up this many words, or one for every two queries if that is more.
_FEWEST_WORDS = 16
# The memory of `EditEffects` grows with the square of this.
_MOST_SWAPS = 1500
# Single swaps that neural surrogates score in the default mode. Each costs as much time as a query,
# and is needed only as far as the victim's own scores will not take its place.
_FEWEST_SINGLES, _MOST_SINGLES = 10, 56


class GreyBoxSearch(SearchMethod):
    """Ranks words by an explainer, and swaps them.

    The default mode starts from the surrogates' view, and learns from each answer of the victim.
    The product of the transformation's trust in a candidate's swaps is at least `min_trust`.
    `mode="paper"` sends only what carries the vote, and learns nothing. Under a goal function
    without surrogates, the explainer runs on the victim, and its samples count as queries.
    """

    works_without_scores = True

    def __init__(
        self,
        explainer: Explainer | None = None,
        *,
        mode: str = "default",
        max_swaps: int | None = None,
        min_trust: float = MIN_TRUST,
        homoglyphs: bool = False,
    ) -> None:
        require_choice("mode", mode, MODES)
        if max_swaps is not None:
            require_count("max_swaps", max_swaps)
        require_share("min_trust", min_trust)
        self.explainer = explainer or Lime()
        self.mode = mode
        self.max_swaps = max_swaps
        self.min_trust = min_trust
        self.homoglyphs = homoglyphs

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        goal, paper = self.goal_function, self.mode == "paper"
        queries = VictimQueries(goal, initial_result)
        text = queries.original
        space = WordSwapSpace(self, text)
        surrogates = getattr(goal, "surrogates", ())
        votes = None
        if surrogates:
            votes = Votes(Passage(goal, text, space.positions, whole=paper), space)
        if self.homoglyphs:
            queries.reserved = max(1, int(queries.left * _HOMOGLYPH_SHARE))

        weights = self._word_weights(queries, space, votes)
        if paper and votes is not None:
            limit = self.max_swaps or MAX_SWAPS
            vote_and_transfer(queries, space, votes, by_weight(weights), limit)
        else:
            self._follow_victim(queries, space, votes, weights)
        if self.homoglyphs:
            queries.reserved = 0
            self._add_homoglyphs(queries, weights)

        return queries.conclude(
            swaps=space.describe(queries.final.attacked_text),
            word_weights=[(index, text.words[index], weight) for index, weight in weights.items()],
            votes={text.input_after(space.edits(s)): vote for s, vote in (votes or {}).items()},
            original_vote=None if votes is None else votes.original,
            surrogates=[surrogate.name for surrogate in surrogates],
            surrogate_queries=getattr(goal, "surrogate_queries", 0),
        )

    def _word_weights(
        self, queries: VictimQueries, space: WordSwapSpace, votes: Votes | None
    ) -> dict[int, float]:
        """The explainer's weight for each word, on the surrogates or else on the victim."""
        words = space.positions if votes is None else votes.passage.words

        def score(deletions: Sequence[frozenset[int]]) -> np.ndarray:
            edits = [queries.original.deletions(words[i] for i in gone) for gone in deletions]
            if votes is None:
                return queries.score_deletions(edits)
            answers = votes.passage.vote(edits)
            if self.mode == "paper":
                return np.array([np.mean([*v.true_class_probability.values()]) for v in answers])
            return np.array([vote.true_class_log_odds for vote in answers])

        # A bare label hardly ever moves when a word goes, so samples would teach nothing.
        share = 0 if queries.labels_only else _EXPLAINER_SHARE
        limit = int(queries.left * share) if votes is None else None
        seed = np.random.randint(2**31)
        weights = self.explainer(len(words), score, max_samples=limit, seed=seed)
        return dict(zip(words, map(float, weights), strict=True))

    def _follow_victim(
        self,
        queries: VictimQueries,
        space: WordSwapSpace,
        votes: Votes | None,
        weights: dict[int, float],
    ) -> None:
        """Start from the surrogates' view of single swaps, and go on from the victim's answers."""
        largest = max(map(abs, weights.values()), default=0)
        # From -1 to 1. A word that the explainer did not read is judged by its polarity.
        importance = {
            position: weights[position] / largest
            if largest and position in weights
            else abs(valence(space.word_at(position)) or 0) / STRONGEST_VALENCE
            for position in space.positions
        }
        words = by_weight(importance)[: max(_FEWEST_WORDS, queries.left // 2)]
        trusted = [s for s in space.swaps_at(words) if s.trust >= self.min_trust and s.trust > 0]
        if not (swaps := trusted[:_MOST_SWAPS]):
            return
        gains = np.zeros((len(swaps), 0))
        if votes is not None:
            cheap = all(surrogate.is_cheap for surrogate in self.goal_function.surrogates)
            scores = 0 if queries.labels_only else queries.left
            count = len(swaps) if cheap else max(_FEWEST_SINGLES, _MOST_SINGLES - scores)
            votes.ranked_singles(swaps, count)
            gains = votes.gains(swaps)
        promise = np.array([max((importance[p] for p in s.positions), key=abs) for s in swaps])
        Feedback(queries, space, swaps, promise, gains).run(self.min_trust, self.max_swaps)

    def _add_homoglyphs(self, queries: VictimQueries, weights: dict[int, float]) -> None:
        """The paper's §6-A: when swaps fail, disguise letters of the most important words."""
        lookalike = WordSwapLookalike()
        for index in sorted(weights, key=lambda index: -weights[index])[: 2 * queries.left]:
            if queries.over:
                return
            current = queries.best.attacked_text
            moved = int(current.attack_attrs["original_index_map"][index])
            disguised = lookalike(current, indices_to_modify=[moved] if moved >= 0 else [])
            for text in self.filter_transformations(disguised, current, queries.original)[:2]:
                text.attack_attrs["homoglyphs"] = True
                if not queries.over:
                    queries.submit(text)

    def check_transformation_compatibility(self, transformation: Transformation) -> bool:
        return bool(transformation_consists_of_word_swaps(transformation))

    @property
    def is_black_box(self) -> bool:
        return True

    def extra_repr_keys(self) -> list[str]:
        return ["explainer", "mode", "max_swaps", "min_trust", "homoglyphs"]
