"""Filled sheets read back: grades are stored with the run, and older sheets' labels tallied."""

import hashlib
import io
import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from textattack_ext.analysis.invariance import label_invariance
from textattack_ext.analysis.sheets import GRADE, ID, successful_records
from textattack_ext.data.labels import class_index, class_key
from textattack_ext.data.tables import Row, read_rows
from textattack_ext.errors import InputError
from textattack_ext.report import report, terminal, wording
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.grades import GRADE_NAMES, GradedSheet
from textattack_ext.results.records import pair_id, successes_of, text_id

logger = logging.getLogger(__name__)

# What the sheets of releases 0.2.0 to 0.4.0 ask for.
_LABEL = "label"
_SPELLINGS = {word.lower(): grade for grade, name in GRADE_NAMES.items() for word in (grade, name)}
_WIDTH = 100

Choice = TypeVar("Choice")


def read_votes(folder: str | Path, sheets: Iterable[str | Path] | str | Path) -> dict[str, Any]:
    """Store each reader's grades, write the report again, and return the valid rates."""
    run = RunFolder(folder)
    classes, records = run.manifest().classes, successful_records(run)
    pairs = {pair_id(r, text) for r in records for text in successes_of(r)}
    texts = {text_id(text) for r in records for text in (r.original, *successes_of(r))}
    paths = _distinct_paths([sheets] if isinstance(sheets, str | Path) else sheets)
    graded, labelled = {}, []
    for path in paths:
        rows = read_rows(path)
        header, asked = _find_header(path, rows)
        sheet = path, rows, header, asked
        if asked == _LABEL:
            labelled.append(_read_sheet(*sheet, texts, classes, lambda c: class_index(c, classes)))
            continue
        cells = _read_sheet(*sheet, pairs, GRADE_NAMES, lambda c: _SPELLINGS.get(class_key(c)))
        if not (grades := {key: grade for key, grade in cells.items() if grade}):
            raise InputError(f"{path} holds no grade. Fill its {GRADE} column with F, C, A or V.")
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        graded[str(path.resolve())] = GradedSheet(digest=digest, grades=grades)
    result: dict[str, Any] = {"sheets": len(paths)}
    if labelled:
        result |= label_invariance(records, labelled)
    if graded:
        result["graded"] = _store(run, graded)
    return result


def _store(run: RunFolder, sheets: dict[str, GradedSheet]) -> dict[str, Any]:
    with run.locked():
        grades = run.grades()
        expected = len(grades.sheets) + len(sheets)
        grades.add(sheets)
        run.save_grades(grades)
        summary = report(run.path)
    if repeated := expected - len(grades.sheets):
        logger.warning("Read before, and so not counted twice: %d of these sheets.", repeated)
    return {
        "readers": summary["readers"],
        "attacks": {n: row["graded"] for n, row in summary["attacks"].items() if not row["error"]},
        "all_attacks": summary["all_attacks"]["graded"],
    }


def _distinct_paths(sheets: Iterable[str | Path]) -> list[Path]:
    paths: list[Path] = []
    for path in (Path(sheet).expanduser() for sheet in sheets):
        if not path.is_file():
            raise InputError(f"{path} is not a file.")
        if any(map(path.samefile, paths)):
            raise InputError(f"{path} is given twice. Pass each person's sheet once.")
        paths.append(path)
    if not paths:
        raise InputError("Pass at least one filled sheet.")
    return paths


def _find_header(path: Path, rows: Sequence[Row]) -> tuple[Row, str]:
    """The header, which sorting may have moved, and the column that the reader filled."""
    for row in rows:
        headings = [_tidy(cell) for cell in row.cells]
        asked = GRADE if GRADE in headings else _LABEL
        if headings.count(ID) == headings.count(asked) == 1:
            return row, asked
    raise InputError(
        f"{path}, line {rows[0].line}: expected a header with one column named {ID} "
        f"and one named {GRADE}."
    )


def _read_sheet(
    path: Path,
    rows: Sequence[Row],
    header: Row,
    asked: str,
    ids: Collection[str],
    allowed: Iterable[str],
    parse: Callable[[str], Choice | None],
) -> dict[str, Choice | None]:
    """The choice for each id on the sheet, or None where it is blank."""
    headings = [_tidy(cell) for cell in header.cells]
    choices: dict[str, Choice | None] = {}
    for row in rows:
        if row.cells == header.cells:
            continue
        # Some programs leave out a row's empty last cells.
        cells = dict(zip(headings, row.cells, strict=False))
        key, written = _tidy(cells.get(ID, "")), cells.get(asked, "").strip()
        where = f"{path}, line {row.line}"
        if key not in ids:
            raise InputError(
                f"{where}: no text of this run has the id {key[:40]!r}. "
                "Restore the id, or name the run that the sheet was written from."
            )
        if not written:
            choices.setdefault(key, None)
        elif (choice := parse(written)) is None:
            raise InputError(
                f"{where}: the {asked} {written[:40]!r} is not one of: {', '.join(allowed)}. "
                "Correct it, or leave it blank."
            )
        elif choices.get(key) not in (None, choice):
            raise InputError(f"{where}: {key} has another {asked} on an earlier line. Keep one.")
        else:
            choices[key] = choice
    return choices


def _tidy(cell: str) -> str:
    return cell.strip().casefold()


def format_votes(result: dict[str, Any]) -> str:
    """What `read_votes` returned, as text."""
    parts: list[Any] = []
    if graded := result.get("graded"):
        rows = list(graded["attacks"].items())
        rows += [(wording.ALL_ATTACKS, graded["all_attacks"])] if len(rows) > 1 else []
        readers = wording.counted(graded["readers"], "reader")
        parts += [
            f"The run now holds the grades of {readers}, and its report is up to date.",
            terminal.graded_table(rows),
            wording.about_grades(graded["all_attacks"]),
        ]
    if "originals" in result:
        sheets = wording.counted(result["label_sheets"], "sheet")
        parts += [
            f"Texts that kept the true label, by majority vote of {sheets}.",
            _label_table(result),
            "Ties and unlabelled texts are left out of each rate.\n"
            "All texts have no interval, since the texts of one example are not independent.\n"
            "A label does not say whether a rewrite is valid, so labels are not stored.",
        ]
    drawn = io.StringIO()
    console = terminal.plain_console(
        file=drawn, width=_WIDTH, color_system=None, force_jupyter=False
    )
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str))
        console.line()
    return "\n".join(map(str.rstrip, drawn.getvalue().rstrip().splitlines()))


def _label_table(result: dict[str, Any]) -> Any:
    def cells(tally: dict[str, Any]) -> list[str]:
        return [*terminal.share_cells(tally), str(tally["ties"]), str(tally["unlabelled"])]

    table = terminal.table("Texts", "Kept", "Rate", "95% interval", "Ties", "Unlabelled")
    table.add_row("Originals", *cells(result["originals"]))
    for name, tallies in result["attacks"].items():
        table.add_row(name)
        table.add_row("  first successes", *cells(tallies["first_successes"]))
        table.add_row("  all texts", *cells(tallies["all_texts"]))
    return table
