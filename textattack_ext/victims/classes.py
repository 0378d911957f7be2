"""Agreeing on the classes: the victim's, the data's and the user's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment

from textattack_ext.data import Example, Table
from textattack_ext.data.labels import (
    are_indices,
    are_named,
    class_key,
    infer_classes,
    unnamed_classes,
)
from textattack_ext.errors import InputError
from textattack_ext.victims.answers import ScoreReader, named_answers

_SIGNIFICANCE = 0.05


def own_classes(model: Any) -> tuple[str, ...] | None:
    """The class names that a transformers or scikit-learn model holds, if any."""
    if len(labels := getattr(getattr(model, "config", None), "id2label", None) or ()) > 1:
        return tuple(str(labels[index]) for index in range(len(labels)))
    names = getattr(model, "classes_", None)
    return None if names is None else tuple(map(str, names))


def names_are_guessed(own: Sequence[str] | None, answer: Any, table: Table) -> bool:
    """Whether only the data names the classes, which leaves their order in doubt."""
    by_name = any(are_named([str(key)]) for key in (named_answers(answer) or [{}])[0])
    in_data = are_named([row.label for row in table.rows[:100]])
    return in_data and not (by_name or are_named(own or ()))


def resolve_classes(
    own: Sequence[str] | None, answer: Any, table: Table, given: Sequence[str]
) -> tuple[str, ...]:
    """The victim's classes in order, from its own names and its answer to one text."""
    count, ordered = None, True
    if (named := named_answers(answer)) is None:
        count = ScoreReader()(answer, 1).shape[1]
    elif not own:
        # A bare label shows one class only, and a dict may come sorted by score.
        own, ordered = (
            (sorted(map(str, named[0]), key=class_key) if len(named[0]) > 1 else None),
            False,
        )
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


def declared_label_map(table: Table, classes: Sequence[str]) -> dict[str, str]:
    """A hub data set's indices stand for its own names, whose order may not be the victim's."""
    declared = table.declared_classes or ()
    if not {class_key(name) for name in declared} <= {class_key(name) for name in classes}:
        return {}
    return {str(index): name for index, name in enumerate(declared)}


def check_label_order(
    examples: Sequence[Example],
    predictions: Mapping[int, int],
    classes: Sequence[str],
    *,
    guessed: bool,
) -> None:
    """Stop if another matching of labels to classes explains the victim's answers far better."""
    answered = [example for example in examples if example.id in predictions]
    confusion = np.zeros((len(classes), len(classes)))
    for example in answered:
        confusion[example.label, predictions[example.id]] += 1
    # The small bonus leaves a class where it is unless moving it gains something.
    labels, matched = linear_sum_assignment(confusion + 0.01 * np.eye(len(classes)), maximize=True)
    moved = labels != matched
    gained, lost = confusion[labels, matched][moved].sum(), confusion.diagonal()[moved].sum()
    # A victim that always gives one answer is wrong under any matching.
    if len(set(predictions.values())) < 2 or not moved.any():
        return
    if (
        stats.binomtest(int(gained), int(gained + lost), alternative="greater").pvalue
        >= _SIGNIFICANCE
    ):
        return
    if guessed:
        fix = "--classes " + ",".join(classes[label] for label in np.argsort(matched))
    else:
        pairs = {class_key(e.file_label): classes[matched[e.label]] for e in examples}
        fix = "--label-map " + ",".join(f"{old}={new}" for old, new in sorted(pairs.items()))
    raise InputError(
        f"The labels seem to be in another order than the victim's classes: clean accuracy is "
        f"{confusion.trace() / len(answered):.0%} on {len(answered)} examples, and would be "
        f"{confusion[labels, matched].sum() / len(answered):.0%} with `{fix}`. Pass that, or "
        "confirm the present order with a --label-map of your own."
    )
