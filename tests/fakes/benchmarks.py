"""Fixtures that run a small benchmark, from Python or through the command."""

import itertools
import json
import sys

import pytest

from textattack_ext import cli
from textattack_ext.benchmark import BenchmarkSettings, benchmark

NOUNS = ("film", "story", "cast", "music", "ending", "script")
ROWS = [
    (f"The {noun} is {word}.", label) for word, label in (("good", 1), ("bad", 0)) for noun in NOUNS
]


class Run:
    def __init__(self, folder, summary):
        self.folder, self.summary = folder, summary
        lines = (folder / "results.jsonl").read_text().splitlines()
        self.rows = [json.loads(line) for line in lines]

    def column(self, key):
        return [row[key] for row in self.rows]


@pytest.fixture
def rows():
    return list(ROWS)


@pytest.fixture
def write_data(tmp_path):
    def write(rows=ROWS, header="text,label", name="data.csv"):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def run(tmp_path, write_data, synonyms):
    """A quick benchmark: one table-driven attack on four examples."""
    folders = (tmp_path / f"run{number}" for number in itertools.count())

    def run(victim, data=None, out=None, **options):
        defaults = {"attacks": "shared-textfooler", "num_examples": 4, "synonyms": synonyms}
        settings = BenchmarkSettings(victim=victim, data=data or write_data(), **defaults | options)
        out = out or next(folders)
        return Run(out, benchmark(settings, out, progress=False))

    return run


@pytest.fixture
def define(tmp_path):
    """Write a Python file, and return its name."""

    def define(source, name="model.py"):
        (tmp_path / name).write_text(source)
        return str(tmp_path / name)

    return define


@pytest.fixture
def command(monkeypatch):
    """Run `textattack-ext` in this process, and return its exit code."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["textattack-ext", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return command


def assert_same_rows(first, second):
    for one, other in zip(first.rows, second.rows, strict=True):
        rounded = ("gates", "adversarial_probabilities")
        for key in rounded:
            assert (one[key] or 0) == pytest.approx(other[key] or 0, abs=1e-4)
        free = dict.fromkeys(("seconds", "word_weights", *rounded))
        assert one | free == other | free
    assert "success" in first.column("outcome")
    assert "error" not in first.column("outcome")
