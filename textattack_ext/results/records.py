"""One row of `results.jsonl`."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from textattack_ext.results.migrations import migrate_row

# What a victim returns. With "tags", each class has an independent probability.
Answers = Literal["probabilities", "logits", "labels", "tags"]
Outcome = Literal["success", "failure", "budget_spent", "skipped", "error"]
# A string, or for a pair task an object by column.
StoredText = str | dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Record:
    attack: str
    example_id: int
    original: StoredText
    # The index of the true class among the victim's, and the label as the data file wrote it.
    label: int
    file_label: str = ""
    outcome: Outcome
    # Attacked, but no candidate reached the victim. None where an earlier release did not say.
    untried: bool | None = False
    adversarial: StoredText | None = None
    victim_queries: int
    # How often a success was confirmed by asking again. None for a victim known to be consistent.
    repeats: int | None = None
    seconds: float = 0.0
    reason: str | None = None
    notes: list[str] = field(default_factory=list)
    original_probabilities: list[float] | None = None
    adversarial_probabilities: list[float] | None = None
    gates: dict[str, float] = field(default_factory=dict)
    # In words.
    edit_distance: int | None = None
    # For a search that knows them: each swap's `old` and `new` word, and its `source`.
    swaps: list[dict[str, str]] = field(default_factory=list)
    further_successes: list[StoredText] = field(default_factory=list)
    # Start, end and weight of each ranked word, in the original's fields joined by newlines.
    word_weights: list[list[float]] = field(default_factory=list)
    surrogate_queries: int = 0
    # By surrogate: `candidates` shown, how many `fooled` it, and its summed `confidence` on those.
    surrogates: dict[str, dict[str, float]] = field(default_factory=dict)
    surrogates_fooled: int | None = None
    # By unseen model: whether the success fools it too; null if it gets the original wrong.
    transfer: dict[str, bool | None] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, int]:
        return self.attack, self.example_id

    @property
    def succeeded(self) -> bool:
        return self.outcome == "success"

    @property
    def attacked(self) -> bool:
        """Skipped rows and errors count neither for the model nor against it."""
        return self.outcome not in ("skipped", "error")

    def to_json(self) -> str:
        # ASCII escapes keep a row on one line for readers that also split at U+2028.
        return json.dumps(asdict(self), allow_nan=False)

    @classmethod
    def from_json(cls, line: str | bytes) -> "Record":
        return cls(**migrate_row(json.loads(line)))


def predicted_class(probabilities: Sequence[float]) -> int:
    return max(range(len(probabilities)), key=probabilities.__getitem__)


def is_right(probabilities: Sequence[float], label: int, answers: Answers) -> bool:
    """Whether an answer gives a text its label. A tag is on above one half."""
    if answers == "tags":
        return bool(probabilities[label] > 0.5)
    return predicted_class(probabilities) == label


def repeats_needed(answers: Answers | None) -> int:
    """Equal answers that rule out chance. A random label comes back every other time."""
    return 5 if answers == "labels" else 1


def fields_of(text: StoredText) -> dict[str, str]:
    return {"text": text} if isinstance(text, str) else text


def model_input(text: StoredText) -> str | tuple[str, ...]:
    return text if isinstance(text, str) else tuple(text.values())


def text_id(text: StoredText) -> str:
    digest = hashlib.sha256(json.dumps(list(fields_of(text).values())).encode()).hexdigest()
    # The letter keeps a spreadsheet from reading the id as a number or a date.
    return f"t{digest[:12]}"


def pair_id(record: Record, text: StoredText | None = None) -> str:
    """Of a row's original with `text`, or else with the success that the row reports."""
    return text_id(record.original) + text_id(text or record.adversarial or "")


def successes_of(record: Record) -> list[StoredText]:
    """A row's distinct successes, beginning with the one that the benchmark reports."""
    if record.adversarial is None:
        return []
    found = (record.adversarial, *record.further_successes)
    return list({text_id(text): text for text in found}.values())
