"""A labelled file as a TextAttack data set, for `--dataset-from-file`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from textattack.datasets import Dataset

from textattack_ext.data import read_examples


def load_dataset(
    path: str | Path,
    *,
    classes: Sequence[str],
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    label_map: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Dataset:
    """`classes` names the victim's classes in its own order; labels match by name or index."""
    data = read_examples(
        path,
        classes=classes,
        text_columns=text_columns,
        label_column=label_column,
        label_map=label_map,
        encoding=encoding,
    )
    return Dataset(
        [(example.text, example.label) for example in data.examples],
        # TextAttack's trainer adds a tuple to these.
        input_columns=tuple(data.columns),
        label_names=list(data.classes),
    )
