"""An `Attack` that seeds each example, checks each success again, and explains each failure."""

import hashlib
import random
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
from textattack_ext.components.constraints import SharedConstraints
from textattack_ext.components.queries import gives_labels_only, succeeded
from textattack_ext.components.text import ExactText
from textattack_ext.errors import InputError, require_count


class CheckedAttack(Attack):
    """`seed=None` follows TextAttack's `--random-seed`."""

    def __init__(self, *components: Any, seed: int | None = None, **options: Any) -> None:
        super().__init__(*components, **options)
        self.seed = seed

    def attack(
        self, example: "str | OrderedDict[str, str] | AttackedText", ground_truth_output: int
    ) -> results.ExplainedResult:
        if self.goal_function.query_budget != float("inf"):
            require_count("The query budget", self.goal_function.query_budget)
        # A copy, so that what the search notes on it never reaches the caller's text.
        given = ExactText.of(example)
        names = {key: value for key, value in given.attack_attrs.items() if key == "label_names"}
        text = ExactText(given._text_input, names)
        label = (
            int(ground_truth_output)
            if isinstance(ground_truth_output, Integral)
            else ground_truth_output
        )
        try:
            initial, _ = self.goal_function.init_attack_example(text, label)
            if initial.goal_status == GoalFunctionResultStatus.SKIPPED:
                return results.SkippedAttackResult(initial)
            if gives_labels_only(self.goal_function):
                self.require_no_scores()
            changeable = self.get_indices_to_order(text)[0] > 0
            with self._seeded(text):
                final = self.search_method(initial) if changeable and not self._spent else initial
            return self._conclude(initial, final, changeable)
        finally:
            self.clear_cache()

    def require_no_scores(self) -> None:
        """A search that follows scores would wander, and make such a victim look robust."""
        if not getattr(self.search_method, "works_without_scores", False):
            raise InputError(
                "This search needs the victim's scores, and the victim returns labels only."
            )

    @property
    def _spent(self) -> bool:
        return bool(self.goal_function.num_queries >= self.goal_function.query_budget)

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
        shared = [c for c in self.constraints if isinstance(c, SharedConstraints)]
        details = final.attacked_text.attack_attrs
        valid = all(c.call_many([final.attacked_text], initial.attacked_text) for c in shared)
        result: results.ExplainedResult
        if succeeded(final) and valid:
            result = results.SuccessfulAttackResult(initial, final)
        else:
            initial.num_queries = initial.num_queries if valid else final.num_queries
            result = results.FailedAttackResult(initial, final if valid else initial)
            if changeable and self._spent:
                result.outcome = "budget_spent"
            result.reason = self._why_failed(shared, details, changeable, valid)
        result.notes = [note] if (note := getattr(self.transformation, "note", None)) else []
        if details.get("homoglyphs"):
            result.notes = [*result.notes, "Homoglyphs: this text holds look-alike letters."]
        if len(successes := details.get("successes", ())) > 1:
            result.notes = [*result.notes, *(f"Also succeeds: {text}" for text in successes[1:])]
        return result

    def _why_failed(
        self,
        shared: list[SharedConstraints],
        details: dict[str, Any],
        changeable: bool,
        valid: bool,
    ) -> str:
        if not changeable:
            return "The text has no word that may change."
        if not valid:
            return f"The search ended on a text that fails the {details['gates'].failed_gate} gate."
        if self._spent:
            return f"The victim held until the budget of {self.goal_function.query_budget} ran out."
        refusals = ", ".join(f"{gate} {n}" for c in shared for gate, n in c.refusals.most_common())
        refused = f" Refused by the gates: {refusals}." if refusals else ""
        if not any(passed for passed in self.constraints_cache.values()):
            return f"No valid candidate was found.{refused}"
        if details.get("votes") and self.goal_function.num_queries == 1:
            return f"No candidate carried the surrogates' vote.{refused}"
        return f"The victim held against every candidate that it was shown.{refused}"
