"""Start with as much noise as the bound allows, move it to where it hurts, and then thin it out."""

from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import SearchMethod
from textattack.transformations import Transformation

from textattack_ext.components.noise.bound import NoiseBound
from textattack_ext.components.noise.choices import NoiseChoices
from textattack_ext.components.noise.sites import DISGUISES, Noise
from textattack_ext.components.noise.transformation import NoiseInsertion, noisy
from textattack_ext.components.queries import VictimQueries, succeeded, true_class_log_odds
from textattack_ext.errors import InputError
from textattack_ext.plugin.internals import attack_of

# The search ends after so many draws in a row that give nothing new.
_PATIENCE = 20
# The most queries that go to removing noise from a success.
_THINNING_QUERIES = 24


class NoiseSearch(SearchMethod):
    """It needs a `NoiseBound` among the attack's constraints."""

    works_without_scores = True

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        queries, attack = VictimQueries(self.goal_function, initial_result), attack_of(self)
        original, margin = queries.original, true_class_log_odds(initial_result)
        bound = next((c for c in attack.constraints if isinstance(c, NoiseBound)), None)
        if bound is None:
            raise InputError("NoiseSearch needs a NoiseBound among the attack's constraints.")
        allowed = set(self.get_indices_to_order(original)[1])
        choices = NoiseChoices(original, bound, allowed, margin)
        asked: set[frozenset[Noise]] = {frozenset()}

        def ask(noises: list[Noise]) -> GoalFunctionResult | None:
            """None for a text that was asked before, or that a constraint refuses."""
            if frozenset(noises) in asked:
                return None
            asked.add(frozenset(noises))
            text = noisy(original, noises)
            text.attack_attrs["last_transformation"] = attack.transformation
            passed = self.filter_transformations([text], original, original)
            return queries.submit(text) if passed else None

        # Each kind goes alone first, so that a success can be put down to one of them.
        alone = sorted(attack.transformation.kinds, key=lambda kind: kind not in DISGUISES)
        kinds, repeats, noises = list(alone), 0, list[Noise]()
        while not queries.over and repeats < _PATIENCE:
            noises = choices.draw([alone.pop(0)] if alone else kinds, exploration=1 + repeats / 4)
            answer = ask(noises)
            repeats = 0 if answer else repeats + 1
            if answer and not queries.labels_only:
                choices.observe(noises, margin - true_class_log_odds(answer))
        if not queries.successes:
            return queries.conclude()

        # Enough queries stay to confirm the success, for a victim that may answer at random.
        stop_at = max(queries.left - _THINNING_QUERIES, getattr(self.goal_function, "repeats", 0))

        def without(dropped: list[Noise]) -> list[Noise]:
            rest = [noise for noise in noises if noise not in dropped]
            answer = ask(rest) if queries.left > stop_at else None
            return rest if answer and succeeded(answer) else noises

        for kind in reversed(kinds):
            noises = without([noise for noise in noises if noise.kind == kind])
        size = len(noises)
        while size > 1 and queries.left > stop_at:
            size = (min(size, len(noises)) + 1) // 2
            weakest_first = sorted(noises, key=choices.expected)
            for start in range(0, len(weakest_first), size):
                noises = without(weakest_first[start : start + size])
        del queries.successes[:-1]
        return queries.conclude()

    def check_transformation_compatibility(self, transformation: Transformation) -> bool:
        return isinstance(transformation, NoiseInsertion)

    @property
    def is_black_box(self) -> bool:
        return True
