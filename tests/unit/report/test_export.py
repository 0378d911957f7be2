import csv
import json

import pandas as pd
import pytest
from fakes.runs import write_run

from textattack_ext.data import read_examples
from textattack_ext.errors import InputError
from textattack_ext.report import export
from textattack_ext.results.records import Record

TEXTS = [
    "great <SPLIT> film",
    "see [[1]] bad",
    'a "b", c\nd',
    "<script>alert(1)</script> é",
    "=1+1 great",
]


def record(number, adversarial, **changes):
    values = {
        "attack": "a",
        "original": "@old",
        "label": 1,
        "file_label": "positive",
        "victim_queries": 2,
    }
    outcome = "success" if adversarial else "failure"
    return Record(example_id=number, adversarial=adversarial, outcome=outcome, **values | changes)


@pytest.fixture
def run(tmp_path):
    successes = [record(number, text) for number, text in enumerate(TEXTS)]
    return write_run(tmp_path, [*successes, record(9, None), record(0, TEXTS[0], attack="b")])


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_exact_formats_keep_each_distinct_success_and_fit_can_read_them(run, tmp_path, suffix):
    out = tmp_path / f"found.{suffix}"
    assert export(run, out) == len(TEXTS)
    table = pd.read_parquet(out) if suffix == "parquet" else pd.read_json(out, lines=True)
    assert list(table.text) == TEXTS
    data = read_examples(out, classes=["negative", "positive"])
    assert [(example.text, example.label) for example in data.examples] == [(t, 1) for t in TEXTS]


def test_a_csv_cell_is_never_a_formula(run, tmp_path):
    export(run, tmp_path / "found.csv")
    with open(tmp_path / "found.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [*TEXTS[:-1], "'=1+1 great"]
    assert {row["original"] for row in rows} == {"'@old"}


def test_a_pair_keeps_its_columns_and_a_numeric_label(tmp_path):
    old, new = {"premise": "p", "hypothesis": "h"}, {"premise": "p", "hypothesis": "g"}
    export(
        write_run(tmp_path, [record(0, new, original=old, file_label="-1")], columns=list(old)),
        tmp_path / "o.jsonl",
    )
    assert json.loads((tmp_path / "o.jsonl").read_text()).items() >= (new | {"label": -1}).items()


def test_nothing_is_overwritten_unasked(run, tmp_path):
    out = tmp_path / "train.csv"
    out.write_text("precious")
    with pytest.raises(InputError, match="--overwrite"):
        export(run, out)
    assert out.read_text() == "precious"
    with pytest.raises(InputError, match="own results"):
        export(run, run / "results.jsonl", overwrite=True)
