"""A run's successes with their true labels, for retraining."""

import csv
import json
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_ext.errors import InputError
from textattack_ext.results.faults import given_grade, standing_successes
from textattack_ext.results.folder import RunFolder, replacing
from textattack_ext.results.records import Record, StoredText, fields_of, pair_id, successes_of

logger = logging.getLogger(__name__)

_FORMULA_STARTS = ("=", "+", "-", "@")


def export(
    folder: str | Path, out: str | Path, *, overwrite: bool = False, keep_changed: bool = False
) -> int:
    """Write each distinct success to a CSV, JSON Lines or Parquet file, and return their number.

    Unless `keep_changed`, those that were not graded valid are left out, and so are
    ungraded ones whose label the run's judge saw change.
    """
    run, out = RunFolder(folder), Path(out).expanduser()
    writers = {".csv": write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet}
    if out.suffix.lower() not in writers:
        raise InputError(f"--out must end in one of {', '.join(writers)}, not {out.name}.")
    # Releases 0.3.0 and 0.4.0 could move rows to the second file.
    if out.resolve() in (run.results_file.resolve(), (run.path / "set-aside.jsonl").resolve()):
        raise InputError(f"{out} holds the run's own results. Choose another --out.")
    refuse_to_overwrite(out, overwrite)
    columns = run.manifest().columns
    header = [*columns, "label", *headings("original", columns), "attack", "example_id"]
    distinct: dict[tuple[Any, ...], list[Any]] = {}
    for record, text in _successes(run, keep_changed):
        fields = [*fields_of(text).values(), record.file_label]
        about = [*fields_of(record.original).values(), record.attack, record.example_id]
        distinct.setdefault(tuple(fields), fields + about)
    rows = list(distinct.values())
    if all(row[len(columns)].removeprefix("-").isdecimal() for row in rows):
        for row in rows:
            row[len(columns)] = int(row[len(columns)])
    with replacing(out) as temporary:
        writers[out.suffix.lower()](temporary, header, rows)
    return len(rows)


def _successes(run: RunFolder, keep_changed: bool) -> list[tuple[Record, StoredText]]:
    """Those to write. The log says what was left out, and what nobody has checked."""
    records = list(run.records())
    found = [(record, text) for record in records for text in successes_of(record)]
    if keep_changed or not found:
        return found
    judgement, grades = run.judgement(), run.grades()
    if judgement.reads_labels and (why := judgement.why_no_rate(records)):
        logger.warning("The judge could not check every text. %s", why)
    kept, left_out = standing_successes(records, judgement, grades)
    if left_out:
        reasons = ", ".join(f"{n} {why}" for why, n in Counter(left_out.values()).most_common())
        logger.warning("Left out %s. --keep-changed takes them too.", reasons)
    ungraded = {pair_id(r, text) for r, text in kept if not given_grade(r, judgement, grades, text)}
    if (grades.sheets or judgement.grades) and ungraded:
        logger.warning("Kept %d that nobody has graded.", len(ungraded))
    return kept


def headings(side: str, columns: Sequence[str]) -> list[str]:
    return [side] if len(columns) == 1 else [f"{side}_{name}" for name in columns]


def refuse_to_overwrite(out: Path, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists. Choose another --out, or pass --overwrite.")


def write_csv(
    path: Path, header: list[str], rows: list[list[Any]], encoding: str = "utf-8"
) -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_as_text(cell) for cell in row] for row in [header, *rows])


def _as_text(cell: Any) -> Any:
    """An apostrophe stops a spreadsheet from running the cell as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def _write_json_lines(path: Path, header: list[str], rows: list[list[Any]]) -> None:
    lines = (json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


def _write_parquet(path: Path, header: list[str], rows: list[list[Any]]) -> None:
    import pandas as pd

    pd.DataFrame(rows, columns=header).to_parquet(path, index=False)
