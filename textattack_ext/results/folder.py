"""A benchmark's folder: written so that a kill at any moment loses at most the current row."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import filelock

from textattack_ext.config import BASE_POLICY
from textattack_ext.errors import InputError
from textattack_ext.results.records import Record

FORMAT_VERSION = 2
_LOCK = ".lock"


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.manifest_file = self.path / "run.json"
        self.results_file = self.path / "results.jsonl"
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
        return _from_version_1(manifest) if manifest["format_version"] == 1 else manifest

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
        done = set()
        with (
            replacing(self.results_file) as temporary,
            temporary.open("w", encoding="utf-8") as file,
        ):
            for record in self.records():
                if record.outcome != "error":
                    file.write(record.to_json() + "\n")
                    done.add((record.attack, record.example_id))
        return done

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
    added = {"recipe_defaults": defaults, "training_queries": {}}
    return manifest | added | {"format_version": FORMAT_VERSION}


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
