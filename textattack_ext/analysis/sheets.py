"""A blind sheet of a run's texts for people to label, and their filled sheets read back."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from textattack_ext.analysis.candidates import FEWEST_REPRESENTATIVES, TextModel, representatives
from textattack_ext.analysis.invariance import label_invariance
from textattack_ext.analysis.terminal import format_votes
from textattack_ext.data.labels import class_index
from textattack_ext.data.tables import Row, read_rows
from textattack_ext.errors import InputError, require_count
from textattack_ext.report.exporting import write_csv
from textattack_ext.results.folder import RunFolder, replacing
from textattack_ext.results.records import Record, StoredText, fields_of, successes_of, text_id

__all__ = ["format_votes", "read_votes", "write_sheet"]

_ID, _CLASSES, _LABEL = "id", "classes", "label"
# Not a comma, semicolon or bar, which a reader might take for the file's delimiter.
_BETWEEN_CLASSES = " / "


def write_sheet(
    folder: str | Path, out: str | Path, *, seed: int = 0, overwrite: bool = False
) -> int:
    """Write a run's successes and their originals as a shuffled CSV, and return their number."""
    require_count("--seed", seed, minimum=0)
    run, out = RunFolder(folder), Path(out).expanduser()
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise InputError(f"--out must name a .csv file, not {out}.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists. Choose another --out, or pass --overwrite.")
    manifest = run.manifest().model_dump()
    texts = _texts_to_label(_successful_records(run), manifest, seed)
    classes = _BETWEEN_CLASSES.join(manifest["classes"])
    rows = [[key, *fields_of(texts[key]).values(), classes, ""] for key in sorted(texts)]
    random.Random(seed).shuffle(rows)
    header = [_ID, *_text_headings(manifest["columns"]), _CLASSES, _LABEL]
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as temporary:
            # Without the byte order mark Excel garbles accents, and people judge another text.
            write_csv(temporary, header, rows, encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error}") from error
    return len(rows)


def read_votes(folder: str | Path, sheets: Iterable[str | Path] | str | Path) -> dict[str, Any]:
    """Label invariance by majority vote, where each sheet is one person's vote on each text."""
    run = RunFolder(folder)
    classes, records = run.manifest().classes, _successful_records(run)
    known = {text_id(text) for r in records for text in (r.original, *successes_of(r))}
    paths = _distinct_paths([sheets] if isinstance(sheets, str | Path) else sheets)
    votes: dict[str, list[int]] = defaultdict(list)
    for path in paths:
        for key, choice in _read_sheet(path, known, classes).items():
            votes[key] += [] if choice is None else [choice]
    return {"sheets": len(paths), **label_invariance(records, votes)}


def _successful_records(run: RunFolder) -> list[Record]:
    records = [record for record in run.records() if record.succeeded]
    if not records:
        raise InputError(f"{run.path} holds no successful attack, so there is nothing to label.")
    return records


def _texts_to_label(
    records: Sequence[Record], manifest: dict[str, Any], seed: int
) -> dict[str, StoredText]:
    encoder, texts = None, []
    for record in records:
        successes = successes_of(record)
        if len(successes) > FEWEST_REPRESENTATIVES:
            if encoder is None:
                encoder = _load_run_encoder(manifest)
            successes = _thinned(successes, encoder, seed)
        texts += [record.original, *successes]
    return {text_id(text): text for text in texts}


def _load_run_encoder(manifest: dict[str, Any]) -> TextModel:
    from textattack_ext.models.encoder import load_encoder

    return load_encoder(manifest["settings"]["gates"]["similarity_model"])


def _thinned(successes: list[StoredText], encoder: TextModel, seed: int) -> list[StoredText]:
    """The first success always stays: the rate with an interval is taken over those."""
    fields = [fields_of(text) for text in successes]
    # A long field that all of them share could fill the encoder's window.
    varied = [name for name in fields[0] if len({text[name] for text in fields}) > 1]
    joined = {
        "\n".join(text[name] for name in varied): success
        for text, success in zip(fields, successes, strict=True)
    }
    return [successes[0], *(joined[text] for text in representatives(list(joined), encoder, seed))]


def _text_headings(columns: Sequence[str]) -> list[str]:
    if len(columns) == 1:
        return ["text"]
    taken = (_ID, _CLASSES, _LABEL)
    return [f"text_{name}" if _tidy(name) in taken else name for name in columns]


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


def _read_sheet(
    path: Path, known: Collection[str], classes: Sequence[str]
) -> dict[str, int | None]:
    """The class chosen for each id on the sheet, or None where the label is blank."""
    rows = read_rows(path)
    header = _find_header(path, rows)
    headings = [_tidy(cell) for cell in header.cells]
    choices: dict[str, int | None] = {}
    for row in rows:
        if row.cells == header.cells:
            continue
        # Some programs leave out a row's empty last cells.
        cells = dict(zip(headings, row.cells, strict=False))
        key, label = _tidy(cells.get(_ID, "")), cells.get(_LABEL, "").strip()
        where = f"{path}, line {row.line}"
        if key not in known:
            raise InputError(
                f"{where}: no text of this run has the id {key[:40]!r}. "
                "Restore the id, or name the run that the sheet was written from."
            )
        if not label:
            choices.setdefault(key, None)
        elif (choice := class_index(label, classes)) is None:
            raise InputError(
                f"{where}: the label {label[:40]!r} is not one of: {', '.join(classes)}. "
                "Correct it, or leave it blank."
            )
        elif choices.get(key) not in (None, choice):
            raise InputError(f"{where}: {key} has another label on an earlier line. Keep one.")
        else:
            choices[key] = choice
    return choices


def _find_header(path: Path, rows: Sequence[Row]) -> Row:
    # Sorting a whole sheet can carry its header away from the top.
    for row in rows:
        headings = [_tidy(cell) for cell in row.cells]
        if headings.count(_ID) == headings.count(_LABEL) == 1:
            return row
    raise InputError(
        f"{path}, line {rows[0].line}: expected a header with one column named {_ID} "
        f"and one named {_LABEL}."
    )


def _tidy(cell: str) -> str:
    return cell.strip().casefold()
