import itertools
import json

import pytest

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
    """A quick benchmark: one table-driven attack on four examples, under the real gates."""
    folders = (tmp_path / f"run{number}" for number in itertools.count())

    def run(victim, data=None, out=None, **options):
        defaults = {"attacks": "shared-textfooler", "num_examples": 4, "synonyms": synonyms}
        defaults["judge"] = "none"
        settings = BenchmarkSettings(victim=victim, data=data or write_data(), **defaults | options)
        out = out or next(folders)
        return Run(out, benchmark(settings, out, progress=False))

    return run
