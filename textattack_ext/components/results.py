"""Attack results that say why they ended, and that the stock loggers can print for any text.

The classes keep TextAttack's names, from which its CSV logger takes the result type.
"""

import html
from collections.abc import Sequence
from typing import Any, Literal

from textattack import attack_results
from textattack.goal_function_results import GoalFunctionResult
from textattack.shared.utils import color_text

from textattack_ext.components.text import ExactText

Outcome = Literal["success", "failure", "budget_spent", "skipped"]


class ExplainedResult(attack_results.AttackResult):
    outcome: Outcome
    # Why the attack did not succeed; None if it did.
    reason: str | None = None
    # What a reader must know to interpret it, such as the synonym source or an untrained policy.
    notes: Sequence[str] = ()
    # Whether no valid candidate reached the victim, so that a failure says nothing about it.
    untried = False
    # How often a success was confirmed by asking again. None for a victim known to be consistent.
    repeats: int | None = None

    @property
    def details(self) -> dict[str, Any]:
        """What the search and the constraints noted about the final text."""
        return self.perturbed_result.attacked_text.attack_attrs

    def __str__(self, color_method: str | None = None) -> str:
        remarks = [_escaped(line, color_method) for line in (self.reason, *self.notes) if line]
        return "\n\n".join([*self.str_lines(color_method), *filter(None, ["\n".join(remarks)])])

    def original_text(self, color_method: str | None = None) -> str:
        return _highlighted(self.original_result, [], color_method)

    def perturbed_text(self, color_method: str | None = None) -> str:
        return _highlighted(self.perturbed_result, [], color_method)

    def diff_color(self, color_method: str | None = None) -> tuple[str, str]:
        # The stock method guesses the language first, and crashes on a text without letters.
        old, new = self.original_result.attacked_text, self.perturbed_result.attacked_text
        kept = {
            at: to
            for at, to in enumerate(new.attack_attrs["original_index_map"])
            if to >= 0 and old.words[at] == new.words[to]
        }
        removed = sorted(set(range(old.num_words)) - set(kept))
        added = sorted(set(range(new.num_words)) - set(kept.values()))
        return (
            _highlighted(self.original_result, removed, color_method),
            _highlighted(self.perturbed_result, added, color_method),
        )


class SuccessfulAttackResult(ExplainedResult, attack_results.SuccessfulAttackResult):
    outcome: Outcome = "success"


class FailedAttackResult(ExplainedResult, attack_results.FailedAttackResult):
    outcome: Outcome = "failure"


class SkippedAttackResult(ExplainedResult, attack_results.SkippedAttackResult):
    outcome: Outcome = "skipped"


def _highlighted(result: GoalFunctionResult, words: list[int], method: str | None) -> str:
    text, color = ExactText.of(result.attacked_text), result.get_text_color_input()
    lines = []
    for column, (position, field_end) in zip(text.column_labels, text.field_spans, strict=True):
        parts = []
        if len(text.fields) > 1:
            key = _escaped(column.capitalize(), method)
            parts.append(color_text(key, ("bold", "underline"), method) + ": ")
        for start, end in (text.word_spans[index] for index in words):
            if position <= start < field_end:
                parts.append(_escaped(text.text[position:start], method))
                parts.append(color_text(_escaped(text.text[start:end], method), color, method))
                position = end
        lines.append("".join(parts) + _escaped(text.text[position:field_end], method))
    return "\n".join(lines)


def _escaped(text: str, method: str | None) -> str:
    return html.escape(text) if method == "html" else text
