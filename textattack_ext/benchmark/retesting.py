"""Send a run's successes and their originals to another version of the model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tqdm import tqdm

from textattack_ext.data import Table, Text
from textattack_ext.data.labels import class_index, class_key
from textattack_ext.errors import InputError, VictimError
from textattack_ext.results.manifest import Manifest
from textattack_ext.results.records import Record, StoredText, is_right, model_input, pair_id
from textattack_ext.results.retest import RetestRow, Status
from textattack_ext.victims.answers import Answer
from textattack_ext.victims.chat import TRIES_FOR_AN_ORIGINAL
from textattack_ext.victims.classes import resolve_classes
from textattack_ext.victims.model import LoadedModel

_BATCH_SIZE = 32
_TRIES_FOR_A_FIRST_ANSWER = 5


@dataclass
class _Replies:
    answers: dict[Text, Answer] = field(default_factory=dict)
    # By text: why the model gave no answer that can be read.
    failures: dict[Text, str] = field(default_factory=dict)
    queries: int = 0


def replay(
    successes: Sequence[tuple[Record, StoredText]],
    victim: LoadedModel,
    manifest: Manifest,
    classes: Sequence[str],
    label_map: Mapping[str, str],
    progress: bool,
) -> tuple[list[RetestRow], int]:
    """A row for each distinct success, and the queries spent. It sets up the victim's reader."""
    if not successes:
        return [], 0
    texts = [model_input(t) for record, text in successes for t in (record.original, text)]
    replies = _ask(victim, list(dict.fromkeys(texts)), progress)
    reader, first = victim.reader, next(iter(replies.answers.values()))
    reader.classes = _classes(victim, first, manifest, classes)
    reader.width = len(reader.classes)
    labels = _labels({r.label for r, _ in successes}, manifest, reader.classes, label_map)
    try:
        kind = reader.kind = reader.kind or reader.infer_kind(list(replies.answers.values()))
    except VictimError:
        # These few texts may not show that a score is a logit, where the run's sample did.
        if manifest.answers != "logits":
            raise
        kind = reader.kind = "logits"
    scores = {}
    for text, answer in replies.answers.items():
        try:
            scores[text] = reader([answer])[0].tolist()
        except VictimError as error:
            replies.failures[text] = str(error)
    if not scores:
        raise InputError(replies.failures[texts[0]])

    rows: dict[tuple[str, int], RetestRow] = {}
    for record, rewrite in successes:
        label, pair = labels[record.label], (model_input(record.original), model_input(rewrite))
        before, after = map(scores.get, pair)
        status: Status = "fixed" if before and after else "error"
        if before and not is_right(before, label, kind):
            status = "original_now_wrong"
        elif after and not is_right(after, label, kind):
            status = "still_failing"
        row = RetestRow(
            attacks=[],
            example_id=record.example_id,
            original=record.original,
            adversarial=rewrite,
            label=label,
            status=status,
            reason=replies.failures.get(pair[0]) or replies.failures.get(pair[1]),
            original_probabilities=before,
            adversarial_probabilities=after,
        )
        row = rows.setdefault((pair_id(record, rewrite), label), row)
        row.attacks = list(dict.fromkeys([*row.attacks, record.attack]))
    return list(rows.values()), replies.queries


def _ask(victim: LoadedModel, texts: list[Text], progress: bool) -> _Replies:
    replies = _Replies()

    def send(batch: list[Text]) -> None:
        # A batch is faster, but a chat model gets a request for each text in any case.
        if len(batch) > 1 and not victim.chat:
            replies.queries += len(batch)
            with suppress(VictimError):  # one bad text must not cost the others
                replies.answers.update(zip(batch, victim.ask(batch), strict=True))
                return
        replies.queries += len(batch)
        for text, answer in zip(batch, victim.ask_each(batch, TRIES_FOR_AN_ORIGINAL), strict=True):
            if isinstance(answer, VictimError):
                replies.failures[text] = str(answer)
            else:
                replies.answers[text] = answer

    with tqdm(desc="retesting", total=len(texts), disable=not progress, leave=False) as bar:
        waiting = list(texts)
        # One at a time until it answers, so that a model that is down is soon given up.
        while batch := waiting[: _BATCH_SIZE if replies.answers else 1]:
            send(batch)
            del waiting[: len(batch)]
            bar.update(len(batch))
            if not replies.answers and len(replies.failures) >= _TRIES_FOR_A_FIRST_ANSWER:
                break
    if not replies.answers:
        raise InputError(replies.failures[texts[0]])
    return replies


def _classes(
    victim: LoadedModel, first: Answer, manifest: Manifest, given: Sequence[str]
) -> tuple[str, ...]:
    """The new model's classes in its order. One that names none is taken to have the run's."""
    run = Table("the run", (), tuple(manifest.columns), tuple(manifest.classes), {})
    found = resolve_classes(victim, first, run, given)
    # The run's --classes may have renamed the model's own.
    renamed = getattr(manifest.settings, "classes", None) and not given
    shared = {*map(class_key, found)} & {*map(class_key, manifest.classes)}
    if renamed and not shared and len(found) == len(manifest.classes):
        return tuple(manifest.classes)
    return found


def _labels(
    needed: set[int], manifest: Manifest, classes: Sequence[str], label_map: Mapping[str, str]
) -> dict[int, int]:
    """For each of the run's classes, its index in the new model, which may order them otherwise."""
    renamed = {class_key(old): new for old, new in label_map.items()}
    labels = {}
    for label in sorted(needed):
        name = renamed.get(class_key(manifest.classes[label]), manifest.classes[label])
        if (index := class_index(name, classes)) is None:
            raise InputError(
                f"The run's class {name} is not one of the new model's: {', '.join(classes)}. "
                "List those in order with --classes, or rename one with --label-map OLD=NEW."
            )
        labels[label] = index
    return labels
