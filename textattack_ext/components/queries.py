"""One example's dealings with the victim."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from textattack.goal_function_results import GoalFunctionResult, GoalFunctionResultStatus
from textattack.goal_functions import GoalFunction

from textattack_ext.components.goals import CANDIDATE, VictimGoal
from textattack_ext.components.text import Edit, ExactText
from textattack_ext.config import DEFAULT_QUERY_BUDGET
from textattack_ext.victims.answers import log_odds


def succeeded(result: GoalFunctionResult) -> bool:
    return bool(result.goal_status == GoalFunctionResultStatus.SUCCEEDED)


def true_class_log_odds(result: GoalFunctionResult) -> float:
    """The log-odds that the goal is not reached; for a classifier, those of the true class."""
    return -float(log_odds(np.array(result.score)))


def gives_labels_only(goal: GoalFunction) -> bool:
    return isinstance(goal, VictimGoal) and goal.model.loaded.reader.kind == "labels"


def queries_left(goal: GoalFunction) -> float:
    return goal.left if isinstance(goal, VictimGoal) else goal.query_budget - goal.num_queries


class VictimQueries:
    """Sends texts through the goal function, which counts them, and never the same text twice."""

    def __init__(self, goal: GoalFunction, initial: GoalFunctionResult) -> None:
        self._goal = goal
        # TextAttack sets the budget after the attack is built, so it is read here.
        self._unlimited = math.isinf(goal.query_budget)
        self.original = ExactText.of(initial.attacked_text)
        self._answers = {self.original: initial}
        self.initial = initial
        self.labels_only = gives_labels_only(goal)
        # The most damaging valid candidate so far, and every one that fooled the victim.
        self.best = initial
        self.successes: list[GoalFunctionResult] = []
        # Queries held back for a later stage.
        self.reserved = 0

    @property
    def left(self) -> int:
        goal = self._goal
        left = DEFAULT_QUERY_BUDGET - goal.num_queries if self._unlimited else queries_left(goal)
        return int(max(0, left - self.reserved))

    @property
    def over(self) -> bool:
        return bool(self.successes) or not self.left

    def margin(self, result: GoalFunctionResult) -> float:
        """Positive until the goal is reached."""
        if isinstance(self._goal, VictimGoal):
            return self._goal.margin(np.asarray(result.raw_output))
        return true_class_log_odds(result)

    def reserve_repeats(self) -> None:
        """Keep back the queries that will confirm a success. The goal itself keeps only one."""
        self.reserved += max(0, getattr(self._goal, "repeats", 0) - 1)

    def submit(self, candidate: ExactText) -> GoalFunctionResult | None:
        """The victim's answer to a candidate that passed the constraints; None past the budget."""
        candidate.attack_attrs[CANDIDATE] = True
        self._ask([candidate])
        if (known := self._answers.get(candidate)) is None:
            return None
        # An earlier probe may have had the same words, but not the candidate's history.
        result = copy.copy(known)
        result.attacked_text = candidate
        if succeeded(result) and all(s.attacked_text != candidate for s in self.successes):
            self.successes.append(result)
        if result.score > self.best.score:
            self.best = result
        return result

    def score_unchecked(self, text: ExactText) -> GoalFunctionResult:
        """The answer to a candidate that the constraints have not seen. It needs a query left."""
        text.attack_attrs[CANDIDATE] = True
        self._ask([text])
        return self._answers[text]

    def score_deletions(self, edit_lists: Sequence[Sequence[Edit]]) -> np.ndarray:
        """`true_class_log_odds` for edited copies of the original. A probe is never a success."""
        texts = [self.original.edited(edits) for edits in edit_lists]
        # Services often reject a blank text; one is scored as favouring no class.
        blank = {text for text in texts if not all(field.strip() for field in text.fields)}
        self._ask([text for text in texts if text not in blank])
        return np.array(
            [
                0.0 if text in blank else true_class_log_odds(self._answers.get(text, self.initial))
                for text in texts
            ]
        )

    @property
    def final(self) -> GoalFunctionResult:
        return self.successes[0] if self.successes else self.best

    def conclude(self, **details: Any) -> GoalFunctionResult:
        self.final.attacked_text.attack_attrs.update(details)
        return self.final

    def _ask(self, texts: list[ExactText]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self._answers][: self.left]:
            results, _ = self._goal.get_results(new)
            self._answers.update(zip(new, results, strict=True))
