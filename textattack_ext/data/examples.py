"""Rows of a table as examples, with every unusable row named."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textattack_ext.data.columns import find_layout
from textattack_ext.data.labels import checked_classes, class_index, infer_classes
from textattack_ext.data.tables import read_rows
from textattack_ext.errors import InputError

logger = logging.getLogger(__name__)

# One text, or the fields of a pair task.
Text = str | tuple[str, ...]
_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Example:
    line: int
    text: Text
    label: int


@dataclass(frozen=True)
class LabelledData:
    examples: tuple[Example, ...]
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    # One message for each row that was left out.
    problems: tuple[str, ...]


def read_examples(
    path: str | Path,
    *,
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    classes: Sequence[str] | None = None,
) -> LabelledData:
    """Read a labelled file. Labels match `classes` by name or index; without it they define it."""
    layout = find_layout(read_rows(Path(path)), text_columns, label_column)
    problems: dict[int, str] = {}
    usable: list[tuple[int, Text, str]] = []
    for line, cells in layout.rows:
        cells = [cell.strip() for cell in cells] + [""] * (layout.width - len(cells))
        fields = tuple(cells[column] for column in layout.text_columns.values())
        if any(cells[layout.width :]):
            problems[line] = "it has more cells than there are columns; quote the text"
        elif not all(fields):
            problems[line] = "the text is blank"
        elif not cells[layout.label_column]:
            problems[line] = "the label is blank"
        else:
            usable.append((line, fields if fields[1:] else fields[0], cells[layout.label_column]))

    labels = {label for _, _, label in usable}
    names = checked_classes(classes) if classes else infer_classes(labels) if usable else ()
    indices = {label: class_index(label, names) for label in labels}
    examples = []
    for line, text, label in usable:
        if (index := indices[label]) is None:
            problems[line] = f"the label {label!r} is not one of {', '.join(names)}"
        else:
            examples.append(Example(line, text, index))

    messages = tuple(f"{path}, line {line}: {problems[line]}." for line in sorted(problems))
    if not examples:
        raise InputError(f"No usable rows. {messages[0]}")
    for message in messages[:_PROBLEMS_SHOWN]:
        logger.warning("Left out %s", message)
    if rest := sorted(problems)[_PROBLEMS_SHOWN:]:
        logger.warning("Also left out lines %s.", ", ".join(map(str, rest)))
    return LabelledData(tuple(examples), tuple(layout.text_columns), names, messages)
