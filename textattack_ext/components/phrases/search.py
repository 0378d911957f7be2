"""Try harmless phrases and intensifiers, best first, until one changes the victim's label."""

import numpy as np
from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import SearchMethod
from textattack.transformations import Transformation

from textattack_ext.components.constraints import SharedConstraints
from textattack_ext.components.phrases.ranking import Choice, Ranking
from textattack_ext.components.phrases.transformation import PhraseInsertion
from textattack_ext.components.queries import VictimQueries, succeeded, true_class_log_odds
from textattack_ext.components.text import ExactText
from textattack_ext.data.labels import class_key
from textattack_ext.lexicon.polarity import sentiment
from textattack_ext.plugin.internals import attack_of
from textattack_ext.validity import Gates

_POLARITIES = {"negative": -1, "positive": 1}
# How far VADER's reading of a text is trusted, where the class's name says nothing of sentiment.
_TRUST_IN_VADER = 0.4
# The gates cost several times a query, so a candidate waits for them until it has fooled the
# victim. Once a success looks near, so many last queries go only to candidates that have passed.
_SCARCE_QUERIES = 20
# A success looks near once an answer has left no more than this share of the victim's margin.
_NEAR = 0.6
# The search ends after so many refusals in a row.
_PATIENCE = 20
# After a refusal, more are likely, and so many further additions are graded in the same pass.
_GRADED_AHEAD = 6
# Scores of the meaning gate. There are phrases enough to pass over those that barely suit, and a
# success that does not suit well is compared with so many further candidates.
_SUITED, _WELL_SUITED, _RIVALS = 0.6, 0.8, 3


class PhraseSearch(SearchMethod):
    """Adds one phrase, one intensifier or both, and learns from each answer within an example."""

    works_without_scores = True

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        queries = VictimQueries(self.goal_function, initial_result)
        original, margin = queries.original, true_class_log_odds(initial_result)
        insertion, polarity = attack_of(self).transformation, self._polarity(initial_result)
        additions = insertion.additions(original, self.get_indices_to_order(original)[1], polarity)
        guess = polarity or _TRUST_IN_VADER * np.sign(sentiment(original.fields[-1][:2000]))
        ranking = Ranking(additions, guess, margin, scores=not queries.labels_only)

        def text_of(choice: Choice) -> ExactText:
            text = original.edited([additions[row].edit for row in choice])
            swaps = [
                original.describe(additions[row].edit, additions[row].source) for row in choice
            ]
            text.attack_attrs |= {"last_transformation": insertion, "swaps": swaps}
            return text

        meaning, graded = self._meaning_gate(), dict[ExactText, float]()

        def passes(text: ExactText, ahead: int = 0) -> bool:
            """The meaning gate goes first, and reads the sentence once for `ahead` more."""
            if meaning and text not in graded:
                texts = [text, *map(text_of, ranking.upcoming(ahead))]
                verdicts = meaning.check(
                    original.tokenizer_input, [t.tokenizer_input for t in texts]
                )
                scores = (verdict.scores["meaning"] for verdict in verdicts)
                graded.update(zip(texts, scores, strict=True))
            suits = graded.get(text, 1.0) >= _SUITED
            return suits and bool(self.filter_transformations([text], original, original))

        near, refusals, choice = queries.labels_only, 0, None
        while not queries.over and refusals < _PATIENCE and (choice := ranking.take_best()):
            text = text_of(choice)
            scarce = queries.left <= (_SCARCE_QUERIES if near else 1)
            # A pair is often too long, which the gates tell at no cost.
            gate_first = scarce or len(choice) > 1
            if gate_first and not passes(text, _GRADED_AHEAD if refusals else 0):
                ranking.refuse(choice)
                refusals += 1
                continue
            answer, refusals = queries.score_unchecked(text), 0
            ranking.observe(choice, true_class_log_odds(answer))
            near = near or succeeded(answer) or true_class_log_odds(answer) <= _NEAR * margin
            if gate_first or succeeded(answer):
                if passes(text):
                    queries.submit(text)
                else:
                    ranking.refuse(choice)

        if queries.successes and choice:
            # Prefer half of a pair, and then a phrase that suits the sentence better.
            rivals: list[Choice] = [(row,) for row in choice if len(choice) > 1]
            rivals += filter(None, (ranking.take_best() for _ in range(_RIVALS)))
            for text in map(text_of, rivals):
                best = _suitability(queries.successes[-1].attacked_text)
                if not queries.left or best >= (-1, _WELL_SUITED):
                    break
                if passes(text) and _suitability(text) > best:
                    queries.submit(text)
            del queries.successes[:-1]
        return queries.conclude()

    def _meaning_gate(self) -> Gates | None:
        for constraint in attack_of(self).constraints:
            if isinstance(constraint, SharedConstraints) and "meaning" in constraint.gates.names:
                gates = constraint.gates
                return Gates(gates.settings, [gates.members[gates.names.index("meaning")]])
        return None

    def _polarity(self, result: GoalFunctionResult) -> int:
        """1 or -1 where the true class is named positive or negative, and otherwise 0."""
        classes = getattr(self.goal_function, "classes", ())
        name = classes[result.ground_truth_output] if classes else ""
        return _POLARITIES.get(class_key(name), 0)

    def check_transformation_compatibility(self, transformation: Transformation) -> bool:
        return isinstance(transformation, PhraseInsertion)

    @property
    def is_black_box(self) -> bool:
        return True


def _suitability(text: ExactText) -> tuple[int, float]:
    """Fewer additions first, and then the meaning gate's score, where there is one."""
    verdict = text.attack_attrs.get("gates")
    return -len(text.attack_attrs["swaps"]), verdict.scores.get("meaning", 1.0) if verdict else 1.0
