"""CSV, TSV, JSON Lines and Parquet files as numbered rows of text cells."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from textattack_ext.errors import InputError, first_line

MAX_FILE_BYTES = 512 * 2**20
_DELIMITERS = ",\t;|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_SAMPLE_CHARACTERS = 100_000


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path) -> list[Row]:
    """Every row that holds anything. Formats with named fields give their names first."""
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Pass a sample of it."
        )
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        rows = _from_records(_parquet_records(path))
    elif suffix in (".jsonl", ".ndjson"):
        rows = _from_records(_json_records(path))
    elif suffix in (".xlsx", ".xls", ".ods", ".json"):
        raise InputError(f"Cannot read {path}: save it as CSV, TSV, JSON Lines or Parquet.")
    else:
        rows = _delimited_rows(path)
    rows = [row for row in rows if any(cell.strip() for cell in row.cells)]
    if not rows:
        raise InputError(f"{path} is empty.")
    return rows


def names_hub_data_set(source: str | Path) -> bool:
    path = Path(source).expanduser()
    return not path.is_file() and not re.fullmatch(r"\.[A-Za-z]{3,7}", path.suffix)


def read_hub_rows(source: str) -> tuple[list[Row], dict[str, list[str]]]:
    """The rows of `name`, `name:split` or `name:config:split`, and its columns' class names."""
    import datasets

    name, *rest = re.split(r":(?![^\[]*\])", source)  # not the colon of test[:500]
    try:
        table = datasets.load_dataset(name, *rest[:-1], split=rest[-1] if rest else "test")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = first_line(error)
        raise InputError(
            f"{source} is neither a file nor a data set that loads. ({cause})"
        ) from error
    if table.data.nbytes > MAX_FILE_BYTES:
        raise InputError(
            f"{source} is over {MAX_FILE_BYTES >> 20} MiB. Name a part, as {name}:test[:5000]."
        )
    names = {
        key: list(kind.names) for key, kind in table.features.items() if hasattr(kind, "names")
    }
    return _from_records(enumerate(table, start=1)), names


def _read_text(path: Path) -> str:
    matches = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=10)
    # Valid UTF-8 is never an accident, however untidy it looks.
    match = min(matches, key=lambda found: "utf_8" not in found.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{path} is not a text file. Save it as UTF-8.")
    return str(match)


def _delimited_rows(path: Path) -> list[Row]:
    text = _read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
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
                if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                    raise csv.Error("a quotation mark runs over several rows")
                rows.append(Row(line, cells))
                line = reader.line_num + 1
        except csv.Error as error:
            problem = f"{path}, line {line}: broken quoting ({error})."
        else:
            return rows
    raise InputError(f'{problem} Quote the whole cell, and write each " inside it twice.')


def _regularity(sample: str, delimiter: str) -> tuple[int, bool]:
    """How many rows share one width. A tie goes against the comma, which prose also holds."""
    reader = csv.reader(io.StringIO(sample, newline=None), delimiter=delimiter)
    widths = Counter(len(cells) for cells in reader if len(cells) > 1)
    return max(widths.values(), default=0), delimiter != ","


def _json_records(path: Path) -> Iterable[tuple[int, Mapping[str, object]]]:
    for line, content in enumerate(io.StringIO(_read_text(path), newline=None), start=1):
        if not content.strip():
            continue
        try:
            record = json.loads(content)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {line}: not JSON ({error.msg}).") from error
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}: expected a JSON object.")
        yield line, record


def _parquet_records(path: Path) -> Iterable[tuple[int, Mapping[str, object]]]:
    import pandas as pd

    try:
        frame = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error
    return enumerate(frame.astype(object).where(frame.notna(), None).to_dict("records"), start=1)


def _from_records(records: Iterable[tuple[int, Mapping[str, object]]]) -> list[Row]:
    numbered = list(records)
    names = list(dict.fromkeys(name for _, record in numbered for name in record))
    return [Row(0, names)] + [
        Row(line, ["" if record.get(name) is None else str(record[name]) for name in names])
        for line, record in numbered
    ]
