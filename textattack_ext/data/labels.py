"""Class names, and matching labels to them."""

import re
from collections.abc import Iterable, Sequence

from textattack_ext.errors import InputError

_ALIASES = {"neg": "negative", "pos": "positive", "neu": "neutral"}
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:[.,]0+)?")


def class_key(label: object) -> str:
    """One spelling for `Positive`, `positive ` and `POS`, and one for `1` and `1.0`."""
    key = " ".join(str(label).split()).casefold()
    if number := _WHOLE_NUMBER.fullmatch(key):
        return str(int(number[1]))
    return _ALIASES.get(key, key)


def unnamed_classes(count: int) -> tuple[str, ...]:
    return tuple(f"LABEL_{index}" for index in range(count))


def are_named(classes: Sequence[str]) -> bool:
    """False for placeholders such as `LABEL_0` or `0`, which say nothing about meaning."""
    return not all(re.fullmatch(r"(label_|-)?\d+", class_key(name)) for name in classes)


def are_indices(classes: Sequence[str]) -> bool:
    """True for `0, 1, …` and `LABEL_0, LABEL_1, …`, in any order."""
    keys = {class_key(name).removeprefix("label_") for name in classes}
    return keys == set(map(str, range(len(classes))))


def checked_classes(classes: Sequence[str]) -> tuple[str, ...]:
    keys = {class_key(name) for name in classes}
    if isinstance(classes, str) or len(classes) < 2 or len(keys) < len(classes) or "" in keys:
        raise InputError(f"classes must list two or more different names, not {classes!r}.")
    return tuple(str(name).strip() for name in classes)


def class_index(label: object, classes: Sequence[str]) -> int | None:
    """Match by name, or by index unless the names are numbers themselves."""
    key, keys = class_key(label), [class_key(name) for name in classes]
    if key in keys:
        return keys.index(key)
    key = {"false": "0", "true": "1"}.get(key, key) if len(keys) == 2 else key
    numbered = any(_WHOLE_NUMBER.fullmatch(name) for name in keys)
    index = key.removeprefix("label_")
    if index.isdecimal() and int(index) < len(keys) and not numbered:
        return int(index)
    return None


def infer_classes(labels: Iterable[str]) -> tuple[str, ...]:
    """The classes of a file that came without a list of them, in sorted order."""
    keys = sorted({class_key(label) for label in labels})
    if len(keys) < 2:
        raise InputError(f"A classifier needs two or more classes; the labels are: {keys}.")
    numbers = sorted(int(key) for key in keys if _WHOLE_NUMBER.fullmatch(key))
    if are_indices(keys):
        return unnamed_classes(len(keys))
    if not numbers:
        return tuple(keys)
    if numbers == list(range(1, len(keys) + 1)):
        return tuple(map(str, numbers))
    # -1 may be a class or mean "no label", and a gap may be a typing error.
    raise InputError(
        f"Cannot tell which of the labels {', '.join(keys[:20])} are classes. "
        "List the classes in order with --classes; rows with other labels are left out."
    )
