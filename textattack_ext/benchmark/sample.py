"""The seeded sample and the victim's clean predictions, checked before any attack."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from textattack_ext.benchmark.meter import MeteredVictim, VictimError
from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.data import Example, LabelledData, Table
from textattack_ext.data.labels import class_key
from textattack_ext.errors import InputError, describe
from textattack_ext.results.summary import predicted_class
from textattack_ext.victims.answers import are_bare_labels, named_answers
from textattack_ext.victims.classes import (
    check_label_order,
    declared_label_map,
    names_are_guessed,
    resolve_classes,
)

_TRIES_FOR_A_FIRST_ANSWER = 5


@dataclass(frozen=True)
class Sample:
    data: LabelledData
    examples: list[Example]
    # By example: the victim's probabilities, or why it gave none.
    clean: dict[int, list[float] | str]
    labels_only: bool


def draw_sample(
    settings: BenchmarkSettings,
    table: Table,
    victim: MeteredVictim,
    earlier: dict[str, Any] | None,
    progress: bool,
) -> Sample:
    """`earlier` is the manifest of a run to resume, whose answers are not asked for again."""
    clean: dict[int, list[float] | str] = {}
    first_id, first_answer, guessed = None, None, False
    if earlier:
        classes, labels_only = tuple(earlier["classes"]), earlier["labels_only"]
        victim.recall(earlier)
        clean = {
            row["id"]: row["probabilities"] for row in earlier["clean"] if row["probabilities"]
        }
    else:
        first_id, first_answer = _first_answer(settings, table, victim, clean)
        classes = resolve_classes(victim.classes, first_answer, table, settings.classes)
        labels_only = are_bare_labels(first_answer)
        guessed = names_are_guessed(victim.classes, first_answer, table)
    victim.classes = classes
    data = table.labelled(classes, settings.label_map or declared_label_map(table, classes))
    size = None if settings.num_examples == -1 else settings.num_examples
    examples = shuffled(data.examples, settings.seed)[:size]

    # One text a call: a failed batch would have to be sent again, and so be seen twice.
    waiting = [example for example in examples if example.id not in clean]
    raw = {}
    for example in tqdm(
        waiting, "clean predictions", disable=not (progress and waiting), leave=False
    ):
        try:
            is_first = example.id == first_id
            raw[example.id] = first_answer if is_first else victim.fetch([example.text])
            victim.convert(raw[example.id], 1)
        except VictimError as error:
            clean[example.id] = str(error)
    # Only now is it known whether a single score of 0.3 is a probability or a logit.
    clean |= {
        key: victim.convert(answer, 1)[0].tolist()
        for key, answer in raw.items()
        if key not in clean
    }
    predictions = {key: predicted_class(p) for key, p in clean.items() if not isinstance(p, str)}
    if not predictions:
        raise InputError(str(clean[examples[0].id]))
    if not (earlier or settings.label_map):
        check_label_order(data.examples, predictions, classes, guessed=guessed)
    return Sample(data, examples, clean, labels_only)


def shuffled(examples: Iterable[Example], seed: int) -> list[Example]:
    return sorted(examples, key=lambda example: _draw(seed, example.id))


def _draw(seed: int, row: int) -> bytes:
    """A row's place in the shuffle: a larger sample extends a smaller, with any NumPy version."""
    return hashlib.sha256(f"{seed}:{row}".encode()).digest()


def _first_answer(
    settings: BenchmarkSettings, table: Table, victim: MeteredVictim, failures: dict[int, Any]
) -> tuple[int, Any]:
    """A function shows its classes only by answering, so ask about a row that will be sampled."""
    counts = Counter(class_key(row.label) for row in table.rows)
    # Until the classes are known, a label that is negative or that stands alone may be no class.
    doubtful = {label for label, count in counts.items() if label.startswith("-") or count == 1}
    rows = sorted(table.rows, key=lambda row: _draw(settings.seed, row.id))
    size = len(rows) if settings.num_examples == -1 else settings.num_examples
    likely = sorted(rows[:size], key=lambda row: class_key(row.label) in doubtful) + rows[size:]
    for row in likely[:_TRIES_FOR_A_FIRST_ANSWER]:
        try:
            answer = victim.raw_answers([row.text])
            if named_answers(answer) is None:
                victim.read(answer, 1)
        except Exception as error:
            failures[row.id] = reason = f"The victim failed: {describe(error)}"
        else:
            return row.id, answer
    raise InputError(reason)
