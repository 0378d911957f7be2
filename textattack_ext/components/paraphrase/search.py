"""The first paper's attack: a policy writes a set of candidates, and the victim is tried on it."""

from collections.abc import Iterator, Sequence

import numpy as np
from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import SearchMethod

from textattack_ext.components.paraphrase.edits import surrogate_gains, swaps_in, trusted
from textattack_ext.components.queries import VictimQueries
from textattack_ext.components.swapping.feedback import MIN_TRUST, Feedback
from textattack_ext.components.swapping.space import SwapSpace
from textattack_ext.components.text import ExactText
from textattack_ext.errors import require_count, require_share
from textattack_ext.explain import LeaveOneOut
from textattack_ext.plugin.internals import unchecked_candidates
from textattack_ext.text.edits import Edit

# At most this share of the budget goes to finding the important sentences.
_RANKING_SHARE = 1 / 3
# The budget is shared by this many sentences at a time, if the text has them.
_SENTENCES_AT_A_TIME = 3
_GATED_AT_A_TIME = 12
# Each costs a neural surrogate as much time as a query does the victim.
_EDITS_SCORED = 24


class GenerativeSearch(SearchMethod):
    """Rewrites sentences in place, the most important first.

    With `feedback`, the candidates are taken apart into edits, which are combined as the surrogates
    and the victim's answers suggest. The product of the meaning gate's trust in them is at least
    `min_trust`. Without it, whole candidates go to the victim in the decoder's order.

    A later round rewrites the best text again. With `keep_all`, the search goes on after its first
    success, and `attack_attrs["successes"]` lists every text that fooled the victim.
    """

    works_without_scores = True

    def __init__(
        self,
        *,
        rounds: int = 1,
        keep_all: bool = False,
        feedback: bool = False,
        min_trust: float = MIN_TRUST,
    ) -> None:
        require_count("rounds", rounds)
        require_share("min_trust", min_trust)
        self.rounds = rounds
        self.keep_all = keep_all
        self.feedback = feedback
        self.min_trust = min_trust

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        queries = VictimQueries(self.goal_function, initial_result)
        # Generating costs time even when nothing valid comes of it, so the budget bounds it too.
        sentences = self._sentences_by_importance(queries)[: queries.left]
        if self.feedback:
            space = SwapSpace(self, queries.original)
            for start in range(0, len(sentences), _SENTENCES_AT_A_TIME):
                self._combine_edits(queries, space, sentences[start:][:_SENTENCES_AT_A_TIME])
        else:
            self._try_in_order(queries, sentences)
        successes = [result.attacked_text.tokenizer_input for result in queries.successes]
        return queries.conclude(
            successes=successes,
            surrogate_queries=getattr(self.goal_function, "surrogate_queries", 0),
        )

    def _combine_edits(
        self, queries: VictimQueries, space: SwapSpace, sentences: list[list[int]]
    ) -> None:
        original, words = queries.original, [word for words in sentences for word in words]
        spans = [original.word_sentences[words[0]] for words in sentences]
        candidates: list[ExactText] = []
        for done in range(self.rounds):
            if queries.over:
                return
            current = queries.best.attacked_text if done else original
            candidates += self._candidates(ExactText.of(current), words)
            if swaps := trusted(space, swaps_in(original, spans, candidates), self.min_trust):
                gains = surrogate_gains(self.goal_function, space, swaps, _EDITS_SCORED)
                # A trained policy writes first what it expects to do the most damage.
                promise = np.linspace(0.8, 0.2, len(swaps))
                queries.reserved = queries.left - max(1, queries.left // (self.rounds - done))
                search = Feedback(queries, space, swaps, promise, gains)
                search.run(self.min_trust, keep_all=self.keep_all)
                queries.reserved = 0
                if done + 1 < self.rounds and not queries.over:
                    search.submit_strongest()

    def _try_in_order(self, queries: VictimQueries, pending: list[list[int]]) -> None:
        """Each sentence on top of the best text so far. Only one that helped gets another round."""
        for _ in range(self.rounds):
            helped = []
            for position, words in enumerate(pending):
                if queries.over:
                    break
                before, sharing = queries.best, min(len(pending) - position, _SENTENCES_AT_A_TIME)
                self._rewrite(queries, words, max(1, queries.left // sharing))
                if queries.best is not before:
                    helped.append(words)
            pending = helped

    def _rewrite(self, queries: VictimQueries, original_words: list[int], share: int) -> None:
        for tried, candidate in enumerate(self._valid_rewrites(queries, original_words), start=1):
            queries.submit(candidate)
            if not (queries.successes and self.keep_all) and (queries.over or tried >= share):
                break

    def _valid_rewrites(
        self, queries: VictimQueries, original_words: list[int]
    ) -> Iterator[ExactText]:
        """The gates cost most, so they run only as far as the search."""
        current = ExactText.of(queries.best.attacked_text)
        candidates = self._candidates(current, original_words)
        for start in range(0, len(candidates), _GATED_AT_A_TIME):
            some = candidates[start : start + _GATED_AT_A_TIME]
            valid = set(self.filter_transformations(some, current, queries.original))
            yield from (ExactText.of(candidate) for candidate in some if candidate in valid)

    def _candidates(self, current: ExactText, original_words: list[int]) -> list[ExactText]:
        moved = current.attack_attrs["original_index_map"]
        indices = [int(moved[index]) for index in original_words if moved[index] >= 0]
        candidates = unchecked_candidates(self, current, indices_to_modify=indices)
        return sorted(candidates, key=lambda candidate: candidate.attack_attrs.get("rank", 0))

    def _sentences_by_importance(self, queries: VictimQueries) -> list[list[int]]:
        """The changeable words of each sentence, by how much the victim misses the sentence."""
        text = queries.original
        allowed = set(self.get_indices_to_order(text)[1])
        spans = [span for span in text.sentences if not allowed.isdisjoint(text.words_in(span))]

        def score(deletions: Sequence[frozenset[int]]) -> np.ndarray:
            return queries.score_deletions(
                [[Edit(*spans[index], "") for index in gone] for gone in deletions]
            )

        if len(spans) > 1 and (samples := int(queries.left * _RANKING_SHARE)) > 1:
            weights = LeaveOneOut()(len(spans), score, max_samples=samples)
            spans = [spans[index] for index in np.argsort(-weights, kind="stable")]
        return [sorted(allowed.intersection(text.words_in(span))) for span in spans]

    @property
    def is_black_box(self) -> bool:
        return True

    def extra_repr_keys(self) -> list[str]:
        return ["rounds", "keep_all", "feedback", "min_trust"]
