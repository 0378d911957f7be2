"""Which row of a table is its header, and which columns hold the text and the label."""

import logging
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from textattack_ext.data.delimited import Row
from textattack_ext.data.labels import class_key
from textattack_ext.errors import InputError

logger = logging.getLogger(__name__)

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
_LABEL_NAMES = {
    *("label", "labels", "gold_label"),
    *("sentiment", "class", "category", "target", "polarity"),
}
_ID_NAME = re.compile(r"(.*_)?(id|idx|index|uuid)|row|#|unnamed:_0")
_TITLE_ROWS = 10
_WORDS_IN_A_NAME = 3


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
    if (place := _header_place(rows, header_names)) is None:
        names, rest = [str(number + 1) for number in range(width)], rows
    else:
        header = rows[place].cells
        names, width = [column_key(cell) for cell in header], len(header)
        # Files that were joined end to end repeat their header.
        rest = [row for row in rows[place + 1 :] if row.cells != header]
        if rows[place].line and header_names.isdisjoint(names):
            logger.warning(
                "Line %d is read as the header: %s. If it is an example, add a header above it.",
                rows[place].line,
                ", ".join(header),
            )
    if not rest:
        raise InputError("The file has a header but no rows.")

    texts = [_find(name, names, "--text-column") for name in text_columns] or _known_texts(names)
    labels = [_find(label_column, names, "--label-column")] if label_column else []
    labels = labels or [i for i, name in enumerate(names) if name in _LABEL_NAMES]
    used = [
        column
        for column, name in enumerate(names)
        # pandas writes its index first, without a name.
        if not _ID_NAME.fullmatch(name) and (name or column) and _length(rest, column)
    ]
    if len(used) == 2 and not labels:
        others = [column for column in used if column not in texts]
        labels = _label_like(rest, min(others, key=lambda i: _length(rest, i))) if others else []
    if len(used) == 2 and labels and not texts:
        texts = [column for column in used if column not in labels]
    if not labels:
        raise InputError(
            f"The file has no label column that can be recognised among: {', '.join(names)}. "
            "Add one, or name it with --label-column"
            f"{'' if texts else ' and the text with --text-column (twice for a pair)'}."
        )
    if not texts and set(used) <= set(labels):
        raise InputError(f"The file has no text column, only: {', '.join(names)}.")
    if len(texts) not in (1, 2) or labels[1:] or labels[0] in texts:
        missing = "--label-column" if labels[1:] else "--text-column"
        raise InputError(f"Cannot tell the columns apart ({', '.join(names)}). Pass {missing}.")
    fields = {"text": texts[0]} if len(texts) == 1 else {names[i]: i for i in texts}
    return Layout(rest, width, fields, labels[0])


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def _cell(row: Row, column: int) -> str:
    return row.cells[column].strip() if column < len(row.cells) else ""


def _length(rows: list[Row], column: int) -> int:
    return sum(len(_cell(row, column)) for row in rows)


def _header_place(rows: list[Row], known_names: set[str]) -> int | None:
    """The row with two well-known names; or else the last above the examples, below any title."""
    if rows[0].line == 0:
        return 0
    top = range(min(len(rows), _TITLE_ROWS))
    known = [len(known_names & set(map(column_key, rows[place].cells))) for place in top]
    if max(known) > 1:
        return next(place for place in top if known[place] > 1)
    above = takewhile(lambda place: not _is_example(rows, place, bool(known[place])), top)
    headers = [
        place
        for place in above
        if (known[place] or sum(bool(cell.strip()) for cell in rows[place].cells) > 1)
        and not any(class_key(cell).lstrip("-").isdecimal() for cell in rows[place].cells)
    ]
    return max(headers, key=lambda place: (known[place], place), default=None)


def _is_example(rows: list[Row], place: int, has_known_name: bool) -> bool:
    """Its label comes back further down; or it is written as the rows further down are."""
    row = rows[place]
    cells = {column: cell for column in range(len(row.cells)) if (cell := _cell(row, column))}
    below = [other for other in rows[place + 1 :] if other.cells != row.cells]
    keys = {column: class_key(cell) for column, cell in cells.items()}
    if len(cells) > 1 and any(
        class_key(_cell(other, column)) == key for other in below for column, key in keys.items()
    ):
        return True
    if has_known_name or len(cells) < 2 or not below:
        return not has_known_name and not below
    body = below[len(below) // 2 :]
    text = max(cells, key=lambda column: _length(body, column))
    usual_words = statistics.median(len(_cell(other, text).split()) for other in body)
    words = len(cells[text].split())
    if words <= _WORDS_IN_A_NAME and words < usual_words and cells[text][-1] not in ".!?":
        return False
    return all(
        _style(cell) in {_style(_cell(other, column)) for other in body}
        for column, cell in cells.items()
        if column != text
    )


def _style(cell: str) -> tuple[bool, bool, bool]:
    return any(map(str.isalpha, cell)), cell.islower(), cell.isupper()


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


def _label_like(rows: list[Row], column: int) -> list[int]:
    """The column, unless its values are all different, as numbers or dates of rows are."""
    values = {_cell(row, column) for row in rows}
    return [column] if len(values) < len(rows) or len(rows) <= 2 else []
