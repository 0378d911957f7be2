"""The scripts in `examples/`, as a user would run them."""

# ruff: noqa: F811

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from fakes.benchmarks import rows, write_data  # noqa: F401

from textattack_ext.data import read_table


@pytest.mark.parametrize("script", ["sklearn_pipeline.py", "http_service.py"])
def test_an_example_ends_in_a_report(root, tmp_path, script):
    runpy.run_path(str(root / "examples" / script))["main"](tmp_path / "out", num_examples=2)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["finished"]
    assert summary["errors"] == 0
    assert summary["all_attacks"]["mean_queries"] > 1
    assert (tmp_path / "out/report.html").is_file()


def test_the_ci_gate_fails_a_weak_model(root, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [
            "bash",
            "examples/ci_gate.sh",
            "--fail-above",
            "0",
            "--num-examples",
            "8",
            "--out",
            tmp_path / "out",
        ],
        cwd=root,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3, done.stderr
    assert "too easily fooled" in done.stdout


def test_the_retraining_loop_fits_again_on_what_it_found(root, tmp_path, write_data, rows, capsys):
    main = runpy.run_path(str(root / "examples/retrain_loop.py"))["main"]
    # A stock phrase that only negative rows have, for the model to learn and the attack to find.
    good = [(text, label) for text, label in rows if label]
    rows += good + [(f"{text[:-1]} to put it crudely.", 0) for text, _ in good]
    train, out = write_data(rows * 30), tmp_path / "out"
    test = write_data([("The plot is good.", 1), ("The plot is bad.", 0)], name="test.csv")
    options = {"base": "sentence-transformers/all-MiniLM-L6-v2", "learning_rate": 3e-4}
    summaries = main(train, test, ["negative", "positive"], out=out, attacked=8, **options)
    finds = [row.text for row in read_table(out / "found.jsonl").rows]
    assert finds and set(finds) < {row.text for row in read_table(out / "combined.jsonl").rows}
    assert summaries["after"]["settings"]["victim"] == str(out / "second-model")
    assert "after: clean accuracy" in capsys.readouterr().out
