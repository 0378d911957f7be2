"""An `Attack` that seeds each example, checks each success again, and explains each failure."""

import copy
import hashlib
import random
import traceback
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
import torch
from textattack import Attack
from textattack.goal_function_results import GoalFunctionResult, GoalFunctionResultStatus
from textattack.shared import AttackedText

from textattack_ext.components import results
from textattack_ext.components.constraints import (
    ColumnModification,
    VerdictConstraint,
    protected_columns,
)
from textattack_ext.components.goals import CANDIDATE, MISCLASSIFIED, VictimGoal, names_a_class
from textattack_ext.components.kept_words import KeepWords
from textattack_ext.components.queries import gives_labels_only, queries_left, succeeded
from textattack_ext.components.text import ExactText, by_column
from textattack_ext.components.victim import Victim
from textattack_ext.data import Text, text_fields
from textattack_ext.errors import InputError, require_count
from textattack_ext.victims.counter import BudgetSpent

INCONSISTENT = "The victim gave one text two different answers, so its verdict proves nothing."
UNREPEATED = "It was found with the last query, so the victim was not asked again."
# In probability. Half precision, and rounding to two places, stay within it.
_NOISE = 0.02
# A chat server's scores move with its load, even at temperature 0, and may cross the boundary.
_CHAT_NOISE = 0.25
_UNUSABLE_REPEATS = 5


class CheckedAttack(Attack):
    """`seed=None` follows TextAttack's `--random-seed`."""

    def __init__(self, *components: Any, seed: int | None = None, **options: Any) -> None:
        super().__init__(*components, **options)
        self.seed = seed

    def fork(self, victim: Victim) -> "CheckedAttack":
        """The same models with a search and caches of its own, for another example in flight."""
        goal = copy.copy(self.goal_function)
        goal.model = victim
        constraints = [
            c.fork() if isinstance(c, VerdictConstraint) else c
            for c in self.constraints + self.pre_transformation_constraints
        ]
        search = copy.copy(self.search_method)
        return CheckedAttack(goal, constraints, self.transformation, search, seed=self.seed)

    def attack(
        self, example: "str | OrderedDict[str, str] | AttackedText", ground_truth_output: int
    ) -> results.ExplainedResult:
        goal = self.goal_function
        if goal.query_budget != float("inf"):
            require_count("The query budget", goal.query_budget)
        # A copy, so that what the search notes on it never reaches the caller's text.
        given = ExactText.of(example)
        names = {key: value for key, value in given.attack_attrs.items() if key == "label_names"}
        text = ExactText(by_column(given), names)
        label = (
            int(ground_truth_output)
            if isinstance(ground_truth_output, Integral)
            else ground_truth_output
        )
        try:
            initial, _ = goal.init_attack_example(text, label)
            if initial.goal_status == GoalFunctionResultStatus.SKIPPED:
                skipped = results.SkippedAttackResult(initial)
                skipped.reason = getattr(goal, "skip_reason", MISCLASSIFIED)
                return skipped
            if gives_labels_only(goal):
                self.require_no_scores()
            changeable = self.get_indices_to_order(text)[0] > 0
            with self._seeded(text):
                final = self._search(initial) if changeable and queries_left(goal) else initial
            return self._conclude(initial, final, changeable)
        finally:
            self.clear_cache()

    def require_no_scores(self) -> None:
        """A search that follows scores would wander, and make such a victim look robust."""
        if not getattr(self.search_method, "works_without_scores", False):
            raise InputError(
                "This search needs the victim's scores, and the victim returns labels only. "
                "If its 0 and 1 are probabilities, pass --answers probabilities."
            )

    def filter_transformations(self, *texts: Any, **options: Any) -> list[AttackedText]:
        passed = super().filter_transformations(*texts, **options)
        for text in passed:
            text.attack_attrs[CANDIDATE] = True
        return passed

    def _search(self, initial: GoalFunctionResult) -> GoalFunctionResult:
        try:
            return self.search_method(copy.copy(initial))
        except BudgetSpent:
            self.goal_function.reserved = self.goal_function.counter.left
        except (IndexError, AttributeError, ValueError) as error:
            if not (getattr(self.goal_function, "cut_short", False) and _ran_dry(error)):
                raise
        return initial

    @contextmanager
    def _seeded(self, text: ExactText) -> Iterator[None]:
        """The same example gives the same result, alone or in any position of a run."""
        seed = torch.initial_seed() if self.seed is None else self.seed
        digest = hashlib.sha256(ascii((seed, text.fields)).encode()).digest()
        numpy_state, python_state = np.random.get_state(), random.getstate()
        np.random.seed(int.from_bytes(digest[:4]))
        random.seed(digest)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)
            random.setstate(python_state)

    def _conclude(
        self, initial: GoalFunctionResult, final: GoalFunctionResult, changeable: bool
    ) -> results.ExplainedResult:
        goal, original = self.goal_function, ExactText.of(initial.attacked_text)
        spent = changeable and not queries_left(goal)
        found = final.attacked_text = ExactText.of(final.attacked_text)
        notes = [note] if (note := getattr(self.transformation, "note", None)) else []
        objection = self._last_check(original, found, claimed=succeeded(final))
        repeats = None
        if succeeded(final) and not objection and isinstance(goal, VictimGoal) and goal.repeats:
            repeats, objection = self._repeat_check(goal, found.tokenizer_input)
        initial.num_queries = final.num_queries = goal.num_queries

        result: results.ExplainedResult
        if succeeded(final) and not objection:
            result = results.SuccessfulAttackResult(initial, final)
            result.repeats = repeats
            notes += [UNREPEATED] * (repeats == 0)
            if found.attack_attrs.get("homoglyphs"):
                notes.append("Homoglyphs: this text holds look-alike letters.")
            notes += [f"Also succeeds: {text}" for text in self._further(original, found)]
        else:
            result = results.FailedAttackResult(initial, initial if objection else final)
            result.outcome = "budget_spent" if spent else "failure"
            result.untried = objection != INCONSISTENT and self._is_untried(original)
            result.reason = objection or self._why_failed(result, changeable)
            if result.untried:
                valid = "valid " if goal.candidates_sent else ""
                result.reason = f"No {valid}candidate reached the victim. {result.reason}"
        result.notes = notes
        return result

    @property
    def _checks(self) -> list[VerdictConstraint]:
        return [c for c in self.constraints if isinstance(c, VerdictConstraint)]

    def _is_untried(self, original: ExactText) -> bool:
        """A search may ask the victim first and the gates later, so they may not have spoken."""
        if not isinstance(self.goal_function, VictimGoal):
            return False
        # Those that have a verdict go first, since the gates then need not run.
        sent = sorted(
            self.goal_function.candidates_sent, key=lambda t: "gates" not in t.attack_attrs
        )
        return not any(all(c.call_many([text], original) for c in self._checks) for text in sent)

    def _further(self, original: ExactText, found: ExactText) -> list[Text]:
        """The other successes that the search lists. Those that fail the check leave its list."""
        further = [
            text
            for text in found.attack_attrs.get("successes", ())
            if text != found.tokenizer_input
            and not self._last_check(original, _like(original, text), claimed=True)
        ]
        if "successes" in found.attack_attrs:
            found.attack_attrs["successes"] = [found.tokenizer_input, *further]
        return further

    def _last_check(self, original: ExactText, text: ExactText, *, claimed: bool) -> str | None:
        """Why `text` cannot stand. A `claimed` success needs the victim's recorded answer too."""
        goal = self.goal_function
        if claimed and isinstance(goal, VictimGoal):
            answer = goal.counter.answers.get(text.tokenizer_input)
            if answer is None or not goal.reached(answer):
                return "Refused at the last check: the victim did not give this text another label."
        for constraint in self.pre_transformation_constraints:
            if isinstance(constraint, ColumnModification):
                for column in protected_columns(original.column_labels, constraint.protect):
                    if by_column(text).get(column) != by_column(original)[column]:
                        return f"Refused at the last check: the protected column {column} changed."
        for constraint in self.constraints:
            if isinstance(constraint, KeepWords) and not constraint.call_many([text], original):
                return "Refused at the last check: the text changes one of the words to keep."
        for constraint in self._checks:
            if not constraint.call_many([text], original):
                gate = text.attack_attrs["gates"].failed_gate
                return f"Refused at the last check: the text fails the {gate} gate."
        return None

    def _repeat_check(self, goal: VictimGoal, text: Text) -> tuple[int, str | None]:
        """A victim that we cannot see into must give a success the same answer again."""
        repeats = unusable = 0
        while repeats < goal.repeats and goal.counter.left:
            (again,) = goal.counter.ask_afresh([text])
            if not names_a_class(again) and (unusable := unusable + 1) <= _UNUSABLE_REPEATS:
                continue
            noise = _NOISE
            if goal.model.loaded.chat:
                noise = 1 if goal.reached(again) else _CHAT_NOISE
            if abs(goal.counter.answers[text] - again).max() > noise:
                return repeats, INCONSISTENT
            if not goal.reached(again):
                return repeats, "The victim's new label did not repeat."
            repeats += 1
        return repeats, None

    def _why_failed(self, result: results.ExplainedResult, changeable: bool) -> str:
        if not changeable:
            return "The text has no word that may change."
        counts = ", ".join(f"{g} {n}" for c in self._checks for g, n in c.refusals.most_common())
        refused = f" Refused by the gates: {counts}." if counts else ""
        budget = f"budget of {self.goal_function.query_budget} ran out"
        if result.outcome == "budget_spent":
            why = (
                f"The {budget} first." if result.untried else f"The victim held until the {budget}."
            )
        elif not result.untried:
            why = "The victim held against every candidate that it was shown."
        elif result.details.get("votes") and any(self.constraints_cache.values()):
            why = "No candidate carried the surrogates' vote."
        else:
            why = "No valid candidate was found."
        return why + refused


def _like(original: ExactText, text: Text) -> ExactText:
    return ExactText(OrderedDict(zip(original.column_labels, text_fields(text), strict=True)))


def _ran_dry(error: Exception) -> bool:
    """Whether a search tripped over the short or empty batch that a spent budget leaves it."""
    modules = [frame.f_globals["__name__"] for frame, _ in traceback.walk_tb(error.__traceback__)]
    raised_in = [name for name in modules if not name.startswith(("numpy", "torch"))][-1]
    return raised_in.startswith("textattack.search_methods") or not isinstance(error, ValueError)
