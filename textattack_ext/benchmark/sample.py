"""The seeded sample and the victim's clean predictions, checked before any attack."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from textattack_ext.benchmark.settings import BenchmarkSettings
from textattack_ext.data import Example, LabelledData, Table, Text
from textattack_ext.data.labels import class_index, class_key
from textattack_ext.errors import InputError, UnusableAnswer, VictimError
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import predicted_class
from textattack_ext.victims.answers import Answer, log_odds, on_both_sides, single_number_error
from textattack_ext.victims.chat import NO_CLASS, TRIES_FOR_AN_ORIGINAL
from textattack_ext.victims.classes import (
    check_label_order,
    find_direction,
    names_are_guessed,
    resolve_classes,
)
from textattack_ext.victims.model import LoadedModel

_TRIES_FOR_A_FIRST_ANSWER = 5


@dataclass(frozen=True)
class Sample:
    data: LabelledData
    examples: list[Example]
    # Rows that repeat an earlier row's text.
    duplicates: int
    # By text: the victim's probabilities, or else why it gave none.
    clean: dict[Text, list[float]]
    failures: dict[Text, str]


def draw_sample(
    settings: BenchmarkSettings,
    table: Table,
    victim: LoadedModel,
    earlier: Manifest | None,
    progress: bool,
) -> Sample:
    """`earlier` is the manifest of a run to resume, whose answers are not asked for again."""
    answers: dict[Text, Answer] = {}
    failures: dict[Text, str] = {}
    if earlier:
        data, guessed = settings.reading.labelled(table, earlier.classes), False
    else:
        first = _first_answer(settings, table, victim, answers, failures)
        data = _labelled(settings, table, victim, first)
        guessed = names_are_guessed(victim, first, table)
    victim.reader.classes, victim.reader.width = data.classes, len(data.classes)
    wanted = _in_direction(settings, data)
    distinct = {example.text: example for example in reversed(wanted)}.values()
    examples = shuffled(distinct, settings.seed)[: settings.sample_size]

    stored = {row.id: row.probabilities for row in earlier.clean} if earlier else {}
    clean = {e.text: known for e in examples if (known := stored.get(e.id))}
    waiting = [e.text for e in examples if not any(e.text in d for d in (clean, answers, failures))]
    _ask(settings, victim, waiting, answers, failures, progress)
    # Only all of them together show whether a single score of 0.3 is a probability or a logit.
    victim.reader.kind = victim.reader.kind or victim.reader.infer_kind(list(answers.values()))
    for text in (example.text for example in examples if example.text in answers):
        try:
            clean[text] = victim.reader([answers[text]])[0].tolist()
        except VictimError as error:
            failures[text] = str(error)
    if not clean:
        raise InputError(failures[examples[0].text])

    if victim.may_be_regression:
        if not on_both_sides(log_odds(np.array(list(clean.values())))[:, 1]):
            raise single_number_error(None)
        victim.may_be_regression = False
    predictions = {e.id: predicted_class(clean[e.text]) for e in examples if e.text in clean}
    if not (earlier or victim.reader.kind == "tags"):
        check_label_order(data.examples, predictions, data.classes, settings.label_map, guessed)
    clean = {e.text: clean[e.text] for e in examples if e.text in clean}
    return Sample(data, examples, len(wanted) - len(distinct), clean, failures)


def shuffled(examples: Iterable[Example], seed: int) -> list[Example]:
    return sorted(examples, key=lambda example: _draw(seed, example.id))


def _draw(seed: int, row: int) -> bytes:
    """A row's place in the shuffle: a larger sample extends a smaller, with any NumPy version."""
    return hashlib.sha256(f"{seed}:{row}".encode()).digest()


def _in_direction(settings: BenchmarkSettings, data: LabelledData) -> list[Example]:
    classes = data.classes
    source, target = find_direction(settings.source_class, settings.target_class, classes)
    in_file = {class_key(example.file_label): example.label for example in data.examples}
    for given, index in ((settings.source_class, source), (settings.target_class, target)):
        if index is None or class_key(given) == class_key(classes[index]):
            continue
        if (other := in_file.get(class_key(given), index)) != index:
            raise InputError(
                f"{given} is the data's label for {classes[other]}, but the victim's index "
                f"of {classes[index]}. Give --source-class and --target-class by name."
            )
    examples = [e for e in data.examples if source in (None, e.label) and e.label != target]
    if not examples:
        wanted = f"outside {classes[target or 0]}" if source is None else f"of {classes[source]}"
        raise InputError(f"{settings.data} has no example {wanted} to attack.")
    return examples


def _labelled(
    settings: BenchmarkSettings, table: Table, victim: LoadedModel, first: Answer
) -> LabelledData:
    try:
        classes = resolve_classes(victim, first, table, settings.classes)
        return settings.reading.labelled(table, classes)
    except InputError:
        # Ratings match no classes, but the cause is then the model and not the labels.
        number = first[0] if isinstance(first, list) and len(first) == 1 else 0
        if number % 1 and not (0 < number < 1 or victim.reader.kind):
            raise single_number_error(number) from None
        raise


def _first_answer(
    settings: BenchmarkSettings,
    table: Table,
    victim: LoadedModel,
    answers: dict[Text, Answer],
    failures: dict[Text, str],
) -> Answer:
    """A function shows its classes only by answering, so ask about a row that will be sampled."""
    counts = Counter(class_key(row.label) for row in table.rows)
    names = settings.classes or victim.own_classes or table.declared_classes or sorted(counts)
    renamed = {class_key(old): new for old, new in settings.label_map.items()}
    indices = {label: class_index(renamed.get(label, label), names) for label in counts}
    source, target = (class_index(c, names) for c in (settings.source_class, settings.target_class))
    # Until the classes are known, a label that is negative or that stands alone may be no class.
    doubtful = {label for label, count in counts.items() if label.startswith("-") or count == 1}
    unwanted = {
        label for label, at in indices.items() if source not in (None, at) or at in (None, target)
    }
    distinct = {row.text: row for row in reversed(table.rows)}.values()
    rows = sorted(
        distinct, key=lambda row: (class_key(row.label) in unwanted, _draw(settings.seed, row.id))
    )
    size = settings.sample_size or len(rows)
    rows[:size] = sorted(rows[:size], key=lambda row: class_key(row.label) in doubtful | unwanted)
    for row in rows[:_TRIES_FOR_A_FIRST_ANSWER]:
        _ask(settings, victim, [row.text], answers, failures)
        if row.text in answers:
            return answers[row.text]
    raise InputError(failures[row.text])


def _ask(
    settings: BenchmarkSettings,
    victim: LoadedModel,
    texts: Sequence[Text],
    answers: dict[Text, Answer],
    failures: dict[Text, str],
    progress: bool = False,
) -> None:
    asked = victim.ask_each(texts, min(TRIES_FOR_AN_ORIGINAL, settings.query_budget))
    bar = tqdm(
        asked, "clean predictions", len(texts), leave=False, disable=not (progress and texts)
    )
    for text, answer in zip(texts, bar, strict=True):
        if isinstance(answer, UnusableAnswer):
            failures[text] = f"{NO_CLASS} {answer}"
        elif isinstance(answer, VictimError):
            failures[text] = str(answer)
        else:
            answers[text] = answer
