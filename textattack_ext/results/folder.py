"""A benchmark's folder: written so that a kill at any moment loses at most the rows under way."""

import errno
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock
from pydantic import TypeAdapter

from textattack_ext.errors import InputError, first_line
from textattack_ext.results.grades import Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.manifest import FORMAT_VERSION, Manifest
from textattack_ext.results.migrations import migrate_manifest
from textattack_ext.results.records import Record

CHECK_FORMAT_VERSION = 1
_LOCK = ".lock"


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.manifest_file = self.path / "run.json"
        self.results_file = self.path / "results.jsonl"
        self.judge_file = self.path / "judge.json"
        self.grades_file = self.path / "grades.json"
        self.summary_file = self.path / "summary.json"
        self.report_file = self.path / "report.html"

    def locked(self) -> AbstractContextManager[None]:
        return claimed(self.path, self.manifest_file.name, {f".{self.manifest_file.name}.tmp"})

    def manifest(self) -> Manifest:
        if not self.manifest_file.is_file():
            raise InputError(f"{self.path} is not a benchmark's folder: it has no run.json.")
        with _reading(self.manifest_file, FORMAT_VERSION, "Restore it, or run again") as stored:
            return Manifest.model_validate(migrate_manifest(stored))

    def save_manifest(self, manifest: Manifest) -> None:
        write_json(self.manifest_file, manifest.model_dump(mode="json"))

    def refuse_other_release(self, manifest: Manifest) -> None:
        """Rows of two releases' searches never share a rate, so only its own finishes a run."""
        if manifest.of_this_release:
            return
        wanted = {(name, row.id) for name in manifest.settings.attacks for row in manifest.clean}
        if wanted - {record.key for record in self.records() if record.outcome != "error"}:
            raise InputError(
                f"{self.path} holds an unfinished run of textattack-ext {manifest.release}. "
                "Finish it with that release, or choose another --out. "
                "`textattack-ext report` still opens it."
            )

    def judgement(self) -> Judgement:
        if not self.judge_file.exists():
            return Judgement()
        fix = "Delete it, and run `textattack-ext judge` again"
        with _reading(self.judge_file, Judgement.format_version, fix) as stored:
            return TypeAdapter(Judgement).validate_python(stored)

    def save_judgement(self, judgement: Judgement) -> None:
        # An earlier release's file stays as it is, until there is something to add.
        if judgement != self.judgement():
            write_json(self.judge_file, asdict(judgement))

    def grades(self) -> Grades:
        if not self.grades_file.exists():
            return Grades()
        fix = "Delete it, and run `textattack-ext votes` on every sheet again"
        with _reading(self.grades_file, Grades().format_version, fix) as stored:
            return Grades.model_validate(stored)

    def save_grades(self, grades: Grades) -> None:
        write_json(self.grades_file, grades.model_dump())

    def records(self) -> Iterator[Record]:
        """Every finished row. A last line that a kill cut short is not one."""
        if not self.results_file.exists():
            return
        with self.results_file.open("rb") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    record = Record.from_json(line) if line.strip() else None
                except (ValueError, TypeError, LookupError) as error:
                    if not line.endswith(b"\n"):
                        return
                    raise InputError(
                        f"{self.results_file}, line {number}, is damaged. Delete that line, "
                        "and run the benchmark again to redo the row."
                    ) from error
                if record:
                    yield record

    def resume(self) -> set[tuple[str, int]]:
        """The attack and example of each row that stands. Errors are dropped, to be tried again."""
        standing = [record for record in self.records() if record.outcome != "error"]
        _write_rows(self.results_file, standing)
        return {record.key for record in standing}

    def put_in_order(self, keys: Sequence[tuple[str, int]]) -> None:
        """Sort rows that finished out of turn, by their attack and example's place in `keys`."""
        places = {key: place for place, key in enumerate(keys)}
        rows = sorted(self.records(), key=lambda r: places.get(r.key, -1))
        _write_rows(self.results_file, rows)

    def append(self, record: Record) -> None:
        with _writing(self.results_file), self.results_file.open("a", encoding="utf-8") as file:
            file.write(record.to_json() + "\n")
            file.flush()
            os.fsync(file.fileno())


class CheckFolder:
    """What `retest` or `compare` writes. The same check may replace it, and no other."""

    def __init__(self, path: str | Path, command: str, inputs: dict[str, str]) -> None:
        self.path = Path(path).expanduser()
        self.inputs_file = self.path / f"{command}.json"
        self.report_file = self.path / "report.html"
        self._inputs = {"format_version": CHECK_FORMAT_VERSION, **inputs}

    @contextmanager
    def locked(self) -> Iterator[None]:
        with claimed(self.path, self.inputs_file.name, {f".{self.inputs_file.name}.tmp"}):
            if self.inputs_file.exists():
                fix = "Choose another --out"
                with _reading(self.inputs_file, CHECK_FORMAT_VERSION, fix) as stored:
                    is_same = stored == self._inputs
                if not is_same:
                    raise InputError(f"{self.path} holds a check of another run or model. {fix}.")
            yield

    def save(self, summary: dict[str, Any], rows: Iterable[dict[str, Any]]) -> None:
        write_json(self.inputs_file, self._inputs)
        with replacing(self.path / "results.jsonl") as temporary:
            temporary.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        write_json(self.path / "summary.json", summary)


@contextmanager
def claimed(folder: Path, marker: str, leftovers: set[str]) -> Iterator[None]:
    """Lock a folder that is new, holds `marker`, or holds only what an early kill leaves.

    The system drops the lock when a process dies.
    """
    if folder.exists() and not (folder / marker).exists():  # noqa: SIM102
        if not folder.is_dir() or {entry.name for entry in folder.iterdir()} - leftovers - {_LOCK}:
            raise InputError(f"{folder} holds other files. Choose another --out.")
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"Another process is writing to {folder}.") from None
    with held:
        yield


@contextmanager
def _reading(path: Path, known_version: int, fix: str) -> Iterator[dict[str, Any]]:
    """A versioned JSON file. What goes wrong in reading or checking it becomes one line."""
    try:
        stored = json.loads(path.read_bytes())
        if not (is_newer := stored["format_version"] > known_version):
            yield stored
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged. {fix}. ({first_line(error)})") from error
    if is_newer:
        raise InputError(f"{path} was written by a newer textattack-ext. Upgrade to open it.")


def _write_rows(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(record.to_json() + "\n" for record in records)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        fix = "Free some space, and repeat the command" if full else "Check the path"
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. {fix}; what was saved is kept."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` only once it is whole."""
    temporary = path.with_name(f".{path.name}.tmp")
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as temporary:
        temporary.write_text(
            json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8"
        )
