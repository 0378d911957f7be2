"""A benchmark's folder: written so that a kill at any moment loses at most the rows under way."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import filelock

from textattack_ext.config import BASE_POLICY
from textattack_ext.errors import InputError
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.records import Record

FORMAT_VERSION = 3
_LOCK = ".lock"


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.manifest_file = self.path / "run.json"
        self.results_file = self.path / "results.jsonl"
        self.judge_file = self.path / "judge.json"
        self.set_aside_file = self.path / "set-aside.jsonl"
        self.summary_file = self.path / "summary.json"
        self.report_file = self.path / "report.html"

    def locked(self) -> AbstractContextManager[None]:
        return claimed(self.path, self.manifest_file.name, {f".{self.manifest_file.name}.tmp"})

    def manifest(self) -> dict[str, Any]:
        try:
            manifest = json.loads(self.manifest_file.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path} is not a benchmark's folder: {error}") from error
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{self.path} was written by a newer textattack-ext. Upgrade to open it."
            )
        for migrate in (_from_version_1, _from_version_2)[manifest["format_version"] - 1 :]:
            manifest = migrate(manifest)
        return manifest | {"format_version": FORMAT_VERSION}

    def judgement(self) -> Judgement:
        if not self.judge_file.exists():
            return Judgement()
        try:
            return Judgement(**json.loads(self.judge_file.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{self.judge_file} is damaged. Delete it, and run `textattack-ext judge` again."
            ) from error

    def save_judgement(self, judgement: Judgement) -> None:
        write_json(self.judge_file, asdict(judgement))

    def records(self) -> Iterator[Record]:
        """Every finished row. A last line that a kill cut short is not one."""
        if not self.results_file.exists():
            return
        with self.results_file.open("rb") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    record = Record.from_json(line) if line.strip() else None
                except (ValueError, TypeError) as error:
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
        return {(record.attack, record.example_id) for record in standing}

    def set_aside(self, attacks: Collection[str]) -> None:
        """Move these attacks' rows to a file of their own, so that they are done again."""
        records = list(self.records())
        if moved := [record for record in records if record.attack in attacks]:
            _write_rows(self.set_aside_file, moved)
            _write_rows(self.results_file, (r for r in records if r.attack not in attacks))

    def put_in_order(self, keys: Sequence[tuple[str, int]]) -> None:
        """Sort rows that finished out of turn, by their attack and example's place in `keys`."""
        places = {key: place for place, key in enumerate(keys)}
        rows = sorted(self.records(), key=lambda r: places.get((r.attack, r.example_id), -1))
        _write_rows(self.results_file, rows)

    def append(self, record: Record) -> None:
        with self.results_file.open("a", encoding="utf-8") as file:
            file.write(record.to_json() + "\n")
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def claimed(folder: Path, marker: str, leftovers: set[str]) -> Iterator[None]:
    """Lock a folder that is new, holds `marker`, or holds only what an early kill leaves.

    The system drops the lock when a process dies.
    """
    if folder.exists() and not (folder / marker).exists():  # noqa: SIM102
        if not folder.is_dir() or {entry.name for entry in folder.iterdir()} - leftovers - {_LOCK}:
            raise InputError(f"{folder} holds other files. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another process is writing to {folder}.") from None
    with held:
        yield


def _from_version_1(manifest: dict[str, Any]) -> dict[str, Any]:
    # Its rows came from an untrained policy without the guard, and so must those that finish it.
    defaults = {"rl-paraphrase": {"policy": BASE_POLICY, "guard": False}}
    return manifest | {"recipe_defaults": defaults, "training_queries": {}}


def _from_version_2(manifest: dict[str, Any]) -> dict[str, Any]:
    settings = manifest["settings"]
    paraphrase = manifest["recipe_defaults"].get("rl-paraphrase", {}) | {"feedback": False}
    return manifest | {
        "recipe_defaults": {"rl-paraphrase": paraphrase},
        "models_used": [settings["victim"], *settings["surrogates"], *manifest["models"]],
        "begun_in_format_2": settings["attacks"],
    }


def _write_rows(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(record.to_json() + "\n" for record in records)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` only once it is whole."""
    temporary = path.with_name(f".{path.name}.tmp")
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
