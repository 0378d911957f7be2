"""TextAttack's own searches, without the work that the budget would discard."""

import math
from typing import Any

from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import (
    BeamSearch,
    GreedyWordSwapWIR,
    ImprovedGeneticAlgorithm,
    PopulationMember,
)
from textattack.shared import AttackedText

from textattack_ext.plugin.internals import candidates_from, unchecked_candidates

_WORDS_ALWAYS_SEARCHED = 40
_FEWEST_GATED = 4


class BoundedWordSwapWIR(GreedyWordSwapWIR):
    """Ranks words by deletion, and neither builds nor gates more texts than can be sent."""

    def __init__(self) -> None:
        super().__init__(wir_method="delete")

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        budget = self.goal_function.query_budget
        self.truncate_words_to = None if math.isinf(budget) else budget
        with candidates_from(self, self._first_valid):
            return super().perform_search(initial_result)

    def _first_valid(
        self, text: AttackedText, original_text: AttackedText, **options: Any
    ) -> list[AttackedText]:
        """TextAttack sends valid candidates in alphabetical order, as far as the budget goes."""
        goal = self.goal_function
        candidates = unchecked_candidates(self, text, **options)
        candidates.sort(key=lambda candidate: candidate.text)
        valid: list[AttackedText] = []
        while candidates and (wanted := goal.query_budget - goal.num_queries - len(valid)) > 0:
            size = min(len(candidates), max(wanted, _FEWEST_GATED))
            valid += self.filter_transformations(candidates[:size], text, original_text)
            del candidates[:size]
        return valid


class BoundedIGA(ImprovedGeneticAlgorithm):
    """IGA with Table 8's settings. Crossover children must pass the constraints too."""

    def __init__(self) -> None:
        super().__init__(
            pop_size=60, max_iters=20, max_replace_times_per_index=5, post_crossover_check=True
        )

    def _perturb(
        self, pop_member: PopulationMember, original_result: GoalFunctionResult, index: Any = None
    ) -> PopulationMember:
        if self._search_over:
            return pop_member
        # The stock loop retries a fixed word that has no candidates once for each other word.
        if index and not self.get_transformations(
            pop_member.attacked_text,
            original_text=original_result.attacked_text,
            indices_to_modify=[index],
        ):
            return pop_member
        return super()._perturb(pop_member, original_result, index=index)


class BoundedBeamSearch(BeamSearch):
    """Each step builds candidates for every word. In a long text it takes only the first words,
    as many as there are queries, since the budget would end that step anyway."""

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        limit = max(self.goal_function.query_budget, _WORDS_ALWAYS_SEARCHED)
        unbounded = self.get_transformations

        def bounded(text: AttackedText, **options: Any) -> list[AttackedText]:
            positions = sorted(self.get_indices_to_order(text)[1])
            if len(positions) > limit:
                options["indices_to_modify"] = positions[:limit]
            return unbounded(text, **options)

        with candidates_from(self, bounded):
            return super().perform_search(initial_result)
