"""Agreeing on the classes: the victim's, the data's and the user's."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment

from textattack_ext.data import Example, Table
from textattack_ext.data.labels import (
    SKIP,
    are_indices,
    are_named,
    class_index,
    class_key,
    infer_classes,
    unnamed_classes,
)
from textattack_ext.errors import InputError
from textattack_ext.victims.answers import Answer, bare_label
from textattack_ext.victims.model import LoadedModel

_SIGNIFICANCE = 0.05


def find_direction(
    source_class: str | int | None, target_class: str | int | None, classes: Sequence[str]
) -> tuple[int | None, int | None]:
    """The indices of two classes that the user gave by name or by index, or not at all."""

    def find(option: str, name: str | int | None) -> int | None:
        if name is not None and class_index(name, classes) is None:
            raise InputError(f"{option} {name} is not one of the classes {', '.join(classes)}.")
        return None if name is None else class_index(name, classes)

    source, target = find("--source-class", source_class), find("--target-class", target_class)
    if source is not None and source == target:
        raise InputError("--source-class and --target-class name the same class.")
    return source, target


def names_are_guessed(model: LoadedModel, answer: Answer, table: Table) -> bool:
    """Whether only the data names the classes, which leaves their order in doubt."""
    keys = [answer] if isinstance(answer, str) else answer if isinstance(answer, dict) else ()
    by_name = any(are_named([key]) for key in keys)
    in_data = are_named([row.label for row in table.rows[:100]])
    return in_data and not (by_name or are_named(model.own_classes or ()))


def resolve_classes(
    model: LoadedModel, answer: Answer, table: Table, given: Sequence[str]
) -> tuple[str, ...]:
    """The victim's classes in order, from its own names and its answer to one text."""
    own: Sequence[str] | None = model.own_classes
    count, ordered = None, True
    is_label = bare_label(answer) is not None and model.reader.kind in (None, "labels")
    if isinstance(answer, list) and not is_label:
        count = max(2, len(answer))
    elif not own and isinstance(answer, dict) and len(answer) > 1:
        # A dict may come sorted by score.
        own, ordered = sorted(answer, key=class_key), False
    if own and len(own) == (count or len(own)):
        count = len(own)
    else:
        own = None

    if given:
        if count and len(given) != count:
            raise InputError(f"--classes names {len(given)} classes, but the victim has {count}.")
        own_keys, given_keys = [class_key(n) for n in own or ()], [class_key(n) for n in given]
        if ordered and own_keys != given_keys and set(own_keys) == set(given_keys):
            raise InputError(
                f"--classes must follow the victim's own order: {','.join(own or ())}. "
                "To say what the data's labels mean, use --label-map."
            )
        return tuple(given)
    if own and not are_indices(own):
        return tuple(own)
    labels = {class_key(row.label) for row in table.rows}
    names = table.declared_classes or sorted(label for label in labels if are_named([label]))
    if len(names) > 1 and len(names) == (count or len(names)):
        return tuple(names)
    return unnamed_classes(count) if count else infer_classes(labels)


def check_label_order(
    examples: Sequence[Example],
    predictions: Mapping[int, int],
    classes: Sequence[str],
    label_map: Mapping[str, str],
    guessed: bool,
) -> None:
    """Stop if another matching of labels to classes explains the victim's answers far better."""
    if any(class_key(name) != SKIP for name in label_map.values()):
        return  # the user has said what the labels mean
    answered = [example for example in examples if example.id in predictions]
    halves = np.zeros((2, len(classes), len(classes)))
    for at, example in enumerate(sorted(answered, key=lambda example: example.label)):
        halves[at % 2, example.label, predictions[example.id]] += 1
    # Among many classes some matching fits any errors, so each half tests the other's matching.
    gained = lost = 0
    for fitted, held_out in (halves, halves[::-1]):
        labels, matched = _best_matching(fitted)
        moved = labels != matched
        gained += held_out[labels, matched][moved].sum()
        lost += held_out.diagonal()[moved].sum()
    # A victim that always gives one answer is wrong under any matching.
    varies = len(set(predictions.values())) > 1
    if not varies or stats.binom.sf(gained - 1, gained + lost, 0.5) >= _SIGNIFICANCE:
        return
    labels, matched = _best_matching(confusion := halves.sum(axis=0))
    if guessed:
        fix = "--classes " + ",".join(classes[label] for label in np.argsort(matched))
    else:
        pairs = {class_key(e.file_label): classes[matched[e.label]] for e in examples}
        pairs |= label_map
        fix = "--label-map " + ",".join(f"{old}={new}" for old, new in sorted(pairs.items()))
    raise InputError(
        f"The labels seem to be in another order than the victim's classes: clean accuracy is "
        f"{confusion.trace() / len(answered):.0%} on {len(answered)} examples, and would be "
        f"{confusion[labels, matched].sum() / len(answered):.0%} with `{fix}`. Pass that, or "
        "confirm the present order with a --label-map of your own."
    )


def _best_matching(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # The small bonus leaves a class where it is unless moving it gains something.
    return linear_sum_assignment(confusion + 0.01 * np.eye(len(confusion)), maximize=True)
