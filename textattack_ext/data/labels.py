"""Class names, and matching labels to them."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from textattack_ext.errors import InputError

# In a label map, leaves a label's rows out.
SKIP = "skip"
# Labels that name no class are stray rows up to this share of a file, and a mismatch above it.
_STRAY_SHARE = 0.1
_POLARITIES = {"negative", "neutral", "positive"}
_ALIASES = {"neg": "negative", "pos": "positive", "neu": "neutral"}
# The minus sign, and the invisible marks that come with pasted text.
_LOOK_ALIKES = str.maketrans("\u2212", "-", "\u200b\u200e\u200f\u2060\ufeff")
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:[.,]0+)?")


def class_key(label: object) -> str:
    """One spelling for `Positive`, `POS` and `__label__positive`, and one for `1` and `1.0`."""
    key = unicodedata.normalize("NFKC", str(label)).translate(_LOOK_ALIKES)
    key = " ".join(key.split()).casefold().removeprefix("__label__")
    key = key.rstrip(".") or key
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


def match_labels(
    labels: Iterable[str], classes: Sequence[str], label_map: Mapping[str, str]
) -> dict[str, int | None]:
    """By `class_key`, the class of each of a file's labels; None for those to leave out."""
    counts = Counter(map(class_key, labels))
    indices = {key: class_index(key, classes) for key in counts}
    renamed = {class_key(old): new for old, new in label_map.items() if class_key(old) in counts}
    last = str(len(classes))
    if not renamed and last in counts and indices[last] is None and "0" not in counts:
        from_one = {str(index + 1): index for index in range(len(classes))}
        indices |= {key: from_one[key] for key in counts if key in from_one}
    for key, new in renamed.items():
        indices[key] = class_index(new, classes)
        if indices[key] is None and class_key(new) != SKIP:
            raise InputError(
                f"--label-map {key}={new}: {new!r} is not one of {', '.join(classes)} or {SKIP}."
            )
    unknown = {key: n for key, n in counts.items() if indices[key] is None and key not in renamed}
    # In a small file even one stray row is a large share, so only labels that come back count.
    repeated = sum(count for count in unknown.values() if count > 1)
    if repeated > _STRAY_SHARE * counts.total() or sum(unknown.values()) > counts.total() / 2:
        cause = (
            f"{sum(unknown.values())} of {counts.total()} rows have a label that is not one of "
            f"{', '.join(classes)}: {', '.join(map(repr, list(unknown)[:10]))}."
        )
        if len(counts) > 20 + 2 * len(classes):
            raise InputError(f"{cause} Check --label-column and --classes.")
        guess = _guess_label_map(indices, classes, set(renamed))
        written = shlex.quote(",".join(f"{old}={new}" for old, new in guess.items()))
        raise InputError(
            f"{cause} Say what each label means, after checking this guess: "
            f"`--label-map {written}`. The word {SKIP} leaves a label's rows out."
        )
    return indices


def _guess_label_map(
    indices: dict[str, int | None], classes: Sequence[str], settled: set[str]
) -> dict[str, str]:
    """A class or `SKIP` for every label, since a partial map would leave the rest misread."""
    numbers = sorted(int(key) for key in indices if _WHOLE_NUMBER.fullmatch(key))
    is_polar = set(map(class_key, classes)) <= _POLARITIES
    scale = sorted(classes, key=class_key) if is_polar else list(classes)
    if len(numbers) == len(indices) and not settled:
        if len(numbers) == len(scale):
            return dict(zip(map(str, numbers), scale, strict=True))
        if len(numbers) > len(scale) and (is_polar or len(scale) == 2):
            # Ratings: the lower half, the middle, and the upper half.
            middle, between = (numbers[0] + numbers[-1]) / 2, scale[1] if scale[2:] else SKIP
            return {
                str(n): between if n == middle else scale[0 if n < middle else -1] for n in numbers
            }
    guess = {key: SKIP if at is None else classes[at] for key, at in sorted(indices.items())}
    unknown = [key for key in guess if indices[key] is None and key not in settled]
    unused = [name for name in scale if name not in guess.values()]
    return guess | dict(zip(unknown, unused, strict=False))


def infer_classes(labels: Iterable[str]) -> tuple[str, ...]:
    """The classes of a file that came without a list of them, in sorted order."""
    keys = sorted({class_key(label) for label in labels})
    if len(keys) < 2:
        raise InputError(
            f"A classifier needs two or more classes; the labels are: {keys}. "
            "If the model has others, list them all in order with --classes."
        )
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
