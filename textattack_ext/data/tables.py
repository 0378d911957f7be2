"""A file or a hub data set as numbered rows of text cells."""

import codecs
import io
import json
import logging
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import charset_normalizer

from textattack_ext.data.delimited import Row, delimited_rows
from textattack_ext.errors import InputError, first_line

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 512 * 2**20
UTF_8 = "utf-8"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_FORMATS = (".csv", ".tsv", ".txt", ".parquet", *_JSON, *_WORKBOOKS)
_COMPRESSED = re.compile(r"(\.tar)?\.(gz|bz2|xz|zst|zip|tar)$", re.IGNORECASE)


def names_data_file(name: object) -> bool:
    """Whether the name ends as a table's does, and not as a model's."""
    if not isinstance(name, str | Path):
        return False
    suffix = _format(str(name))
    return suffix in _FORMATS or (not suffix and bool(_COMPRESSED.search(str(name))))


def names_hub_data_set(source: str | Path) -> bool:
    path = Path(source).expanduser()
    has_extension = names_data_file(path) or re.fullmatch(r"\.[A-Za-z]{3,7}", path.suffix)
    return not path.is_file() and not has_extension


def read_rows(path: Path, encoding: str | None = None) -> list[Row]:
    return read_file(path, encoding)[0]


def read_file(path: Path, encoding: str | None = None) -> tuple[list[Row], str]:
    """Every row that holds anything, and the encoding. Named fields come first, as line 0."""
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    try:
        rows, encoding = _parse(path, *_unpack(path), encoding)
    except InputError:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(
            f"Cannot read {path}. Save it as one plain CSV file. ({first_line(error)})"
        ) from error
    rows = [row for row in rows if any(cell.strip() for cell in row.cells)]
    if not rows:
        raise InputError(f"{path} is empty.")
    return rows, encoding


def read_hub_rows(source: str) -> tuple[list[Row], dict[str, list[str]]]:
    """The rows of `name`, `name:split` or `name:config:split`, and its columns' class names."""
    import datasets

    name, *rest = _hub_parts(source)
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


def validation_split(source: str) -> str:
    name, *rest = _hub_parts(source)
    return ":".join([name, *rest[:-1], "validation"])


def _hub_parts(source: str) -> list[str]:
    return re.split(r":(?![^\[]*\])", source)  # not the colon of test[:500]


def _format(name: str) -> str:
    return Path(_COMPRESSED.sub("", name)).suffix.lower()


def _unpack(path: Path) -> tuple[bytes, str]:
    """The file's content, and the extension that tells its format."""
    name = path.name
    if path.suffix.lower() == ".zip":
        # pandas would unpack it without a limit, and refuses the extra files that macOS adds.
        with zipfile.ZipFile(path) as archive:
            names = [n for n in archive.namelist() if "__MACOSX/" not in n]
            names = [n for n in names if names_data_file(n) or len(names) == 1]
            if len(names) != 1:
                raise InputError(f"{path} holds {len(names)} tables. Unpack it, and name one.")
            content = archive.open(name := names[0]).read(MAX_FILE_BYTES + 1)
    elif _COMPRESSED.search(name):
        from pandas.io.common import get_handle

        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            content = opened.handle.read(MAX_FILE_BYTES + 1)
    else:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Pass a sample of it."
        )
    return content, _format(name)


def _parse(path: Path, content: bytes, suffix: str, encoding: str | None) -> tuple[list[Row], str]:
    if suffix == ".parquet":
        import pandas as pd

        return _from_frame(pd.read_parquet(io.BytesIO(content))), UTF_8
    if suffix in _WORKBOOKS:
        return _workbook_rows(path, content), UTF_8
    text, encoding = _decode(path, content, encoding)
    if suffix not in _JSON:
        return delimited_rows(path, text), encoding
    # `datasets` writes JSON Lines to files named .json.
    if text.lstrip().startswith("[") or (suffix == ".json" and "\n{" not in text):
        import pandas as pd

        frame = pd.read_json(io.StringIO(text), dtype=False, convert_axes=False)
        return _from_frame(frame), encoding
    return _from_records(_json_lines(path, text)), encoding


def _decode(path: Path, content: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding:
        try:
            text = content.decode(encoding)
        except LookupError:
            raise InputError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from None
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{path}, line {line}: not {encoding}. Mend that line, or pass another --encoding."
            ) from None
    else:
        matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=10)
        # Valid UTF-8 is never an accident, however untidy it looks.
        is_utf_8 = any("utf_8" in match.could_be_from_charset for match in matches)
        match = matches["utf_8"] if is_utf_8 else matches.best()
        # A stray NUL is one thing; many are a sign of binary data, or of UTF-16 without its mark.
        if match is None or (text := str(match))[:200].count("\0") > (10 if is_utf_8 else 0):
            raise InputError(f"{path} is not a text file. Save it as UTF-8, or pass --encoding.")
        encoding = UTF_8 if is_utf_8 else match.encoding
        if not is_utf_8:
            logger.warning(
                "%s is not UTF-8, and is read as %s. If that is wrong, pass --encoding.",
                path,
                codecs.lookup(encoding).name,
            )
    # Files that were joined end to end have a byte order mark at each start.
    text = re.sub("(?m)^\ufeff", "", text)
    return text, codecs.lookup(encoding).name.removesuffix("-sig")


def _workbook_rows(path: Path, content: bytes) -> list[Row]:
    import pandas as pd

    sheets = pd.read_excel(
        io.BytesIO(content), sheet_name=None, header=None, dtype=object, keep_default_na=False
    )
    names = [name for name, sheet in sheets.items() if min(sheet.shape) > 1] or list(sheets)[:1]
    if names[1:]:
        logger.warning("%s has several sheets, of which only %r is read.", path, names[0])
    return _from_frame(sheets[names[0]])[1:]


def _json_lines(path: Path, text: str) -> Iterable[tuple[int, Mapping[str, object]]]:
    for line, content in enumerate(io.StringIO(text, newline=None), start=1):
        if not content.strip():
            continue
        try:
            record = json.loads(content)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {line}: not JSON ({error.msg}).") from error
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}: expected a JSON object.")
        yield line, record


def _from_frame(frame: Any) -> list[Row]:
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return _from_records(enumerate(records, start=1))


def _from_records(records: Iterable[tuple[int, Mapping[str, object]]]) -> list[Row]:
    numbered = list(records)
    names = list(dict.fromkeys(name for _, record in numbered for name in record))
    return [Row(0, list(map(str, names)))] + [
        Row(line, [_cell(record.get(name)) for name in names]) for line, record in numbered
    ]


def _cell(value: Any) -> str:
    """Blank for a missing value, and for several values in one."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list) and len(value) == 1:
        return _cell(value[0])
    is_missing = value is None or value != value
    return "" if is_missing or isinstance(value, list | dict) else str(value)
