"""Rows of a table as examples, with every unusable row named."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from textattack_ext.data import tables
from textattack_ext.data.columns import find_layout
from textattack_ext.data.labels import SKIP, checked_classes, class_key, infer_classes, match_labels
from textattack_ext.errors import InputError

logger = logging.getLogger(__name__)

# One text, or the fields of a pair task.
Text = str | tuple[str, ...]
MAX_TEXT_CHARACTERS = 100_000
_PROBLEMS_SHOWN = 20
# How pandas, databases and spreadsheets write a missing value. `NA` and `none` may be classes.
_NO_LABEL = {"", "nan", "<na>", "null", "#n/a"}
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def text_fields(text: Text) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else text


@dataclass(frozen=True)
class Example:
    # The row's position among the data rows, from 0.
    id: int
    text: Text
    label: int
    file_label: str


@dataclass(frozen=True)
class LabelledData:
    examples: tuple[Example, ...]
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    # One message for each row that was left out.
    problems: tuple[str, ...]


class TableRow(NamedTuple):
    id: int
    line: int
    text: Text
    label: str


@dataclass(frozen=True)
class Table:
    """A file's rows, before their labels are matched to any classes."""

    source: str
    rows: tuple[TableRow, ...]
    columns: tuple[str, ...]
    # The class names of a hub data set, whose labels are indices into them.
    declared_classes: tuple[str, ...] | None
    problems: dict[int, str]
    # Python's name for the encoding in which a text file was read; for other sources, "utf-8".
    encoding: str = tables.UTF_8

    def labelled(
        self, classes: Sequence[str], label_map: Mapping[str, str] | None = None
    ) -> LabelledData:
        """Labels match `classes` by name or index, after `label_map` has renamed them."""
        indices = match_labels((row.label for row in self.rows), classes, label_map or {})
        examples, problems = [], dict(self.problems)
        for row in self.rows:
            if (index := indices[class_key(row.label)]) is None:
                problems[row.line] = f"the label {row.label!r} is not one of {', '.join(classes)}"
            else:
                examples.append(Example(row.id, row.text, index, row.label))
        messages = _messages(self.source, problems)
        if not examples:
            raise InputError(f"No usable rows. {messages[0]} Check --label-column and --classes.")
        for message in messages[:_PROBLEMS_SHOWN]:
            logger.warning("Left out %s", message)
        if rest := sorted(problems)[_PROBLEMS_SHOWN:]:
            logger.warning("Also left out lines %s.", ", ".join(map(str, rest)))
        return LabelledData(tuple(examples), self.columns, tuple(classes), messages)


def read_table(
    source: str | Path,
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    encoding: str | None = None,
) -> Table:
    class_names: dict[str, list[str]] = {}
    if on_hub := tables.names_hub_data_set(source):
        (cells, class_names), encoding = tables.read_hub_rows(str(source)), tables.UTF_8
    else:
        cells, encoding = tables.read_file(Path(source).expanduser(), encoding)
    layout = find_layout(cells, text_columns, label_column)
    rows, problems = [], {}
    for position, (line, row) in enumerate(layout.rows):
        row = [cell.strip() for cell in row] + [""] * (layout.width - len(row))
        fields = tuple(row[column] for column in layout.text_columns.values())
        if any(row[layout.width :]):
            problems[line] = "it has more cells than there are columns; quote the text"
        elif not all(fields):
            problems[line] = "the text is blank, or is not one string"
        elif _HALF_A_CHARACTER.search("".join(row)):
            problems[line] = "it holds half of a character (a lone surrogate)"
        elif sum(map(len, fields)) > MAX_TEXT_CHARACTERS:
            problems[line] = f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters"
        elif class_key(row[layout.label_column]) in _NO_LABEL:
            problems[line] = "the label is blank, or is not one value"
        else:
            text = fields if fields[1:] else fields[0]
            rows.append(TableRow(position, line, text, row[layout.label_column]))
    if on_hub and {row.label for row in rows} <= {"-1"}:
        raise InputError(
            f"{source} has no labels: a test split often hides them. "
            f"Try {tables.validation_split(str(source))}."
        )
    if not rows:
        raise InputError(f"No usable rows. {_messages(str(source), problems)[0]}")
    declared = class_names.get(cells[0].cells[layout.label_column]) if class_names else None
    classes = tuple(declared) if declared else None
    return Table(str(source), tuple(rows), tuple(layout.text_columns), classes, problems, encoding)


def read_examples(
    path: str | Path,
    *,
    text_columns: Sequence[str] = (),
    label_column: str | None = None,
    classes: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> LabelledData:
    """Read a labelled file. Labels match `classes` by name or index; without it they define it."""
    table = read_table(path, text_columns, label_column, encoding)
    if classes:
        return table.labelled(checked_classes(classes), label_map)
    renamed = {class_key(old): new for old, new in (label_map or {}).items()}
    labels = (renamed.get(class_key(row.label), row.label) for row in table.rows)
    kept = (label for label in labels if label != SKIP or SKIP not in renamed.values())
    return table.labelled(table.declared_classes or infer_classes(kept), label_map)


def _messages(source: str, problems: dict[int, str]) -> tuple[str, ...]:
    return tuple(f"{source}, line {line}: {problems[line]}." for line in sorted(problems))
