"""Which row of a table is its header, and which columns hold the text and the label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from textattack_ext.data.labels import class_key
from textattack_ext.data.tables import Row
from textattack_ext.errors import InputError

_PAIRS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("question", "answer"),
    ("text", "text_pair"),
    ("text1", "text2"),
    ("text_a", "text_b"),
)
_TEXT_NAMES = {"text", "sentence", "review", "content", "comment", "tweet", "message", "question"}
_LABEL_NAMES = {"label", "labels", "sentiment", "class", "category", "target", "polarity"}
_TITLE_ROWS = 10


@dataclass(frozen=True)
class Layout:
    rows: list[Row]
    width: int
    text_columns: dict[str, int]
    label_column: int


def find_layout(rows: list[Row], text_columns: Sequence[str], label_column: str | None) -> Layout:
    """Columns come from the options, from well-known names, or from a two-column table's shape."""
    wanted = [*text_columns, *([label_column] if label_column else [])]
    header_names = (
        _TEXT_NAMES | _LABEL_NAMES | {column_key(name) for name in wanted if not name.isdigit()}
    )
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    start = next((i for i, row in enumerate(rows[:_TITLE_ROWS]) if _filled(row) > 1), 0)
    first, rest = rows[start], rows[start + 1 :]
    for index, row in enumerate(rows[start:_TITLE_ROWS], start):
        named = header_names & {column_key(cell) for cell in row.cells}
        if len(named) > 1 or (named and index == start and not _repeats_below(row, rest)):
            first, rest = row, rows[index + 1 :]
            has_header = True
            break
    else:
        has_header = first.line == 0 or not _repeats_below(first, rest)
    if has_header:
        names, width = [column_key(cell) for cell in first.cells], len(first.cells)
        # Files that were joined end to end repeat their header.
        rest = [row for row in rest if row.cells != first.cells]
    else:
        names, rest = [str(number + 1) for number in range(width)], rows
    if not rest:
        raise InputError("The file has a header but no rows.")

    texts = [_find(name, names, "--text-column") for name in text_columns] or _known_texts(names)
    labels = [_find(label_column, names, "--label-column")] if label_column else []
    labels = labels or [i for i, name in enumerate(names) if name in _LABEL_NAMES]
    used = [i for i in range(width) if any(_cell(row, i) for row in rest)]
    if len(used) == 2:
        labels = labels or ([i for i in used if i not in texts] if texts else _short(rest, used))
        texts = texts or [i for i in used if labels and i not in labels]
    if not 1 <= len(texts) <= 2 or len(labels) != 1 or labels[0] in texts:
        missing = "--text-column" if len(labels) == 1 else "--label-column"
        if not texts and not labels:
            missing = "--text-column and --label-column"
        raise InputError(f"Cannot tell the columns apart ({', '.join(names)}). Pass {missing}.")
    fields = {"text": texts[0]} if len(texts) == 1 else {names[i]: i for i in texts}
    return Layout(rest, width, fields, labels[0])


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _cell(row: Row, column: int) -> str:
    return row.cells[column].strip() if column < len(row.cells) else ""


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _repeats_below(first: Row, rest: list[Row]) -> bool:
    """A label is a number or comes back further down; a column's name does neither."""
    return any(
        key and (key.isdecimal() or any(class_key(_cell(row, column)) == key for row in rest))
        for column, key in enumerate(map(class_key, first.cells))
    )


def _find(name: str, names: list[str], option: str) -> int:
    if names.count(column_key(name)) == 1:
        return names.index(column_key(name))
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise InputError(f"{option} {name!r} does not name one column of: {', '.join(names)}.")


def _known_texts(names: list[str]) -> list[int]:
    for pair in _PAIRS:
        if set(pair) <= set(names):
            return [names.index(name) for name in pair]
    known = [index for index, name in enumerate(names) if name in _TEXT_NAMES]
    return known if len(known) == 1 else []


def _short(rows: list[Row], columns: list[int]) -> list[int]:
    """The column that looks like labels: shorter, and with fewer different values."""
    cells = {column: [_cell(row, column) for row in rows] for column in columns}
    short, long = sorted(columns, key=lambda column: sum(map(len, cells[column])))
    return [short] if len(set(cells[short])) < len(set(cells[long])) else []
