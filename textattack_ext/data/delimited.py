"""Plain text as rows of cells: CSV, TSV, or a label and a text on each line."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from textattack_ext.errors import InputError

_DELIMITERS = ",\t;|"
_SAMPLE_CHARACTERS = 100_000
_LABEL_THEN_TEXT = re.compile(r"((?:__label__\S+ +)+|[^\s,;|\"]+ +(?![ ,;|\t]))(?:, )?(.*)")


class Row(NamedTuple):
    line: int
    cells: list[str]


def delimited_rows(path: Path, text: str) -> list[Row]:
    if rows := _labels_then_texts(text):
        return rows
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # csv.Sniffer is misled by title rows, and by the commas and apostrophes of prose.
    delimiter = max(_DELIMITERS, key=lambda mark: _regularity(text[:_SAMPLE_CHARACTERS], mark))
    # TSV writers often leave quotation marks unescaped, which only QUOTE_NONE can read.
    for quoting in (
        (csv.QUOTE_MINIMAL, csv.QUOTE_NONE) if delimiter == "\t" else (csv.QUOTE_MINIMAL,)
    ):
        reader = csv.reader(
            io.StringIO(text, newline=None),
            delimiter=delimiter,
            quoting=quoting,
            skipinitialspace=True,
            strict=True,
        )
        rows, line = [], 1
        try:
            for cells in reader:
                if delimiter == "\t" and _swallows_rows(cells):
                    raise csv.Error("a quotation mark runs over several rows")
                rows.append(Row(line, cells))
                line = reader.line_num + 1
        except csv.Error as error:
            problem = f"{path}, line {line}: broken quoting ({error})."
        else:
            return rows
    raise InputError(f'{problem} Quote the whole cell, and write each " inside it twice.')


def _labels_then_texts(text: str) -> list[Row]:
    """The rows of a file in fastText's format, with or without `__label__`; else none."""
    rows = []
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if found := _LABEL_THEN_TEXT.match(line.lstrip(" ")):
            label, *others = found[1].split()
            rows.append(Row(number, ["" if others else label, found[2]]))
        elif line.strip():
            return []
    counts = Counter(row.cells[0] for row in rows)
    is_marked = all(re.fullmatch(r"(__label__.+|[+-]?\d+)?", label) for label in counts)
    # A plain word is a label only if each comes back, and the lines have no other separator.
    is_delimited = any(all(mark in row.cells[1] for row in rows) for mark in _DELIMITERS)
    repeat = len(counts) > 1 and min(counts.values()) > 1 and not is_delimited
    return [Row(0, ["label", "text"]), *rows] if rows and (is_marked or repeat) else []


def _regularity(sample: str, delimiter: str) -> tuple[int, bool]:
    """How many rows share one width. A tie goes against the comma, which prose also holds."""
    reader = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter)
    widths = Counter(len(cells) for cells in reader if len(cells) > 1)
    return max(widths.values(), default=0), delimiter != ","


def _swallows_rows(cells: list[str]) -> bool:
    """Whether the lines of a quoted cell are whole rows themselves."""
    lines = [line for line in "\t".join(cells).split("\n") if line]
    return len(lines) > 1 and all(line.count("\t") >= len(cells) - 1 > 0 for line in lines)
