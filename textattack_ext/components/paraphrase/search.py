"""The first paper's attack: generate a set of candidates, and try the valid ones in order."""

from collections.abc import Iterator, Sequence

import numpy as np
from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import SearchMethod

from textattack_ext.components.constraints import RewriteGuard
from textattack_ext.components.paraphrase.order import likeliest_first
from textattack_ext.components.queries import VictimQueries
from textattack_ext.components.text import ExactText
from textattack_ext.errors import require_count
from textattack_ext.explain import LeaveOneOut
from textattack_ext.plugin.internals import attack_of, unchecked_candidates
from textattack_ext.text.edits import Edit

# At most this share of the budget goes to finding the important sentences.
_RANKING_SHARE = 1 / 3
# A sentence leaves queries for this many more, if the text has them.
_SENTENCES_IN_RESERVE = 2
_GATED_AT_A_TIME = 12


class GenerativeSearch(SearchMethod):
    """Rewrites sentences in place, most important first, each on top of the best text so far.

    A later round rewrites again the sentences whose last rewrite weakened the victim. With
    `keep_all`, the set that holds the first success is tried to its end, and
    `attack_attrs["successes"]` lists every text in it that fooled the victim. Candidates go
    in the decoder's order or, with `feedback`, as the surrogates and the victim's answers suggest.
    """

    works_without_scores = True

    def __init__(self, *, rounds: int = 1, keep_all: bool = False, feedback: bool = False) -> None:
        require_count("rounds", rounds)
        self.rounds = rounds
        self.keep_all = keep_all
        self.feedback = feedback

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        queries = VictimQueries(self.goal_function, initial_result)
        # Generating costs time even when nothing valid comes of it, so the budget bounds it too.
        pending = self._sentences_by_importance(queries)[: queries.left]
        for _ in range(self.rounds):
            helped = []
            for position, words in enumerate(pending):
                if queries.over:
                    break
                before, waiting = queries.best, len(pending) - position - 1
                share = max(1, queries.left // (1 + min(waiting, _SENTENCES_IN_RESERVE)))
                self._rewrite(queries, words, share)
                if queries.best is not before:
                    helped.append(words)
            pending = helped
        successes = [result.attacked_text.tokenizer_input for result in queries.successes]
        return queries.conclude(
            successes=successes,
            surrogate_queries=getattr(self.goal_function, "surrogate_queries", 0),
        )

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
        moved = current.attack_attrs["original_index_map"]
        indices = [int(moved[index]) for index in original_words if moved[index] >= 0]
        candidates = unchecked_candidates(self, current, indices_to_modify=indices)
        candidates.sort(key=lambda candidate: candidate.attack_attrs.get("rank", 0))

        def passing(some: list[ExactText]) -> list[ExactText]:
            valid = set(self.filter_transformations(some, current, queries.original))
            return [ExactText.of(candidate) for candidate in some if candidate in valid]

        if self.feedback:
            for guard in (c for c in attack_of(self).constraints if isinstance(c, RewriteGuard)):
                candidates = guard.call_many(candidates, queries.original)
            yield from likeliest_first(self.goal_function, queries, candidates, passing)
        else:
            for start in range(0, len(candidates), _GATED_AT_A_TIME):
                yield from passing(candidates[start : start + _GATED_AT_A_TIME])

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
        return ["rounds", "keep_all", "feedback"]
