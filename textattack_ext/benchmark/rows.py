"""One attack on one example, checked once more and turned into a record."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from textattack_ext.benchmark.meter import BudgetSpent, MeteredVictim, VictimError
from textattack_ext.components import CheckedAttack, ColumnModification
from textattack_ext.components.constraints import protected_columns
from textattack_ext.components.text import ExactText
from textattack_ext.data import Example, Text, text_fields
from textattack_ext.errors import describe
from textattack_ext.models.runtime.scheduler import clock
from textattack_ext.results.records import Record, StoredText
from textattack_ext.results.summary import predicted_class
from textattack_ext.text.alignment import word_edit_distance
from textattack_ext.validity import Gates
from textattack_ext.victims.surrogates import Surrogate


@dataclass(frozen=True)
class RowMaker:
    victim: MeteredVictim
    gates: Gates
    columns: tuple[str, ...]
    unseen_models: Sequence[Surrogate]

    def error(self, name: str, example: Example, reason: str | None = None) -> Record:
        return Record(
            attack=name,
            example_id=example.id,
            original=self._stored(example.text),
            label=example.label,
            file_label=example.file_label,
            outcome="error",
            victim_queries=1,
            reason=reason,
        )

    def row(
        self, name: str, attack: CheckedAttack, example: Example, clean: list[float] | str
    ) -> Record:
        record = self.error(name, example)
        if isinstance(clean, str):
            return replace(record, reason=clean)
        record = replace(record, original_probabilities=clean)
        if predicted_class(clean) != example.label:
            return replace(
                record, outcome="skipped", reason="The victim misclassifies the original."
            )

        self.victim.begin(example.text, clean)
        text = ExactText(OrderedDict(zip(self.columns, text_fields(example.text), strict=True)))
        result, failure, started = None, None, clock()
        try:
            result = attack.attack(text, example.label)
        except Exception as error:
            failure = error
        # TextAttack also counts repeats that its cache answered; the meter, calls that bypass it.
        queries = max(attack.goal_function.num_queries, self.victim.queries)
        record = replace(record, victim_queries=queries, seconds=clock() - started)
        if result is None:
            return replace(record, **self._after_exception(failure, queries))
        record = replace(
            record,
            outcome=result.outcome,
            reason=result.reason,
            **_search_details(text, example.label, result.details),
        )
        if not record.succeeded:
            return record
        try:
            return replace(record, **self._confirm(attack, example, result))
        except Exception as error:
            return replace(record, outcome="error", reason=describe(error))

    def _after_exception(self, error: Any, queries: int) -> dict[str, Any]:
        if isinstance(error, VictimError):
            return {"reason": str(error)}
        # Several stock searches index into the empty batch that a spent budget leaves them.
        ran_dry = queries >= self.victim.budget and isinstance(
            error, IndexError | AttributeError | ValueError
        )
        if isinstance(error, BudgetSpent) or ran_dry:
            reason = f"The victim held until the budget of {self.victim.budget} ran out."
            return {"outcome": "budget_spent", "reason": reason}
        return {"reason": f"The attack failed: {describe(error)}"}

    def _confirm(self, attack: CheckedAttack, example: Example, result: Any) -> dict[str, Any]:
        """Believe a success only on the victim's recorded answer and the run's own gates."""
        found = result.perturbed_result.attacked_text.tokenizer_input
        if objection := self._objection(attack, example, found):
            return {"outcome": "failure", "reason": f"Refused at the last check: {objection}."}
        further = [text for text in result.details.get("successes", ()) if text != found]
        voters = getattr(attack.goal_function, "surrogates", ())
        return {
            "adversarial": self._stored(found),
            "adversarial_probabilities": self.victim.answers[found].tolist(),
            "gates": self.gates.check(example.text, [found])[0].scores,
            "edit_distance": sum(
                map(word_edit_distance, text_fields(example.text), text_fields(found))
            ),
            "swaps": result.details.get("swaps", []),
            "further_successes": [
                self._stored(t) for t in further if not self._objection(attack, example, t)
            ],
            "notes": ["Holds homoglyphs."] if result.details.get("homoglyphs") else [],
            "surrogates_fooled": attack.goal_function.vote([found])[0].fooled if voters else None,
            "transfer": {m.name: _transfers(m, example, found) for m in self.unseen_models},
        }

    def _objection(self, attack: CheckedAttack, example: Example, text: Text) -> str | None:
        answer = self.victim.answers.get(text)
        if answer is None or answer.argmax() == example.label:
            return "the victim did not give this text another label"
        protected = {
            column
            for constraint in attack.pre_transformation_constraints
            if isinstance(constraint, ColumnModification)
            for column in protected_columns(self.columns, constraint.protect)
        }
        for column, old, new in zip(
            self.columns, text_fields(example.text), text_fields(text), strict=True
        ):
            if column in protected and old != new:
                return f"the protected column {column} changed"
        gate = self.gates.check(example.text, [text])[0].failed_gate
        return f"the text fails the {gate} gate" if gate else None

    def _stored(self, text: Text) -> StoredText:
        return text if isinstance(text, str) else dict(zip(self.columns, text, strict=True))


def _transfers(model: Surrogate, example: Example, adversarial: Text) -> bool | None:
    before, after = model([example.text, adversarial]).argmax(axis=1).tolist()
    return after != example.label if before == example.label else None


def _search_details(text: ExactText, label: int, details: dict[str, Any]) -> dict[str, Any]:
    votes, original = list(details.get("votes", {}).values()), details.get("original_vote")
    tallies = {}
    for name, first_label in original.labels.items() if original else ():
        # A surrogate that is wrong from the start would seem fooled by everything.
        if first_label == label:
            fooled = [vote.confidence[name] for vote in votes if vote.labels[name] != label]
            tallies[name] = {
                "candidates": len(votes),
                "fooled": len(fooled),
                "confidence": sum(fooled),
            }
    return {
        "word_weights": [
            [*text.word_spans[i], round(w, 4)] for i, _, w in details.get("word_weights", ())
        ],
        "surrogate_queries": details.get("surrogate_queries", 0),
        "surrogates": tallies,
    }
