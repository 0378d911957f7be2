"""Benchmarks with real models, and one that is really killed."""

# ruff: noqa: F811

import json
import signal
import subprocess
import sys

import pytest
from fakes.benchmarks import command, run, write_data  # noqa: F401
from fakes.victims import CLASSES, WordWeights

from textattack_ext.benchmark import judge
from textattack_ext.config import DEFAULT_JUDGE
from textattack_ext.models.paraphraser import policy_location
from textattack_ext.models.runtime import loading
from textattack_ext.models.runtime.loading import read_manifest
from textattack_ext.report.terminal import print_summary

MODEL = WordWeights({"good": 2})
VICTIM = """
import os, pathlib, signal

# A test runner in the background hands on an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)

def predict(texts):
    # Kills its own process once, in the middle of the fourth example.
    here = pathlib.Path(__file__).parent
    results, order = here / "out/results.jsonl", here / "signal"
    if order.exists() and results.exists() and results.read_text().count("\\n") == 3:
        number = int(order.read_text())
        order.unlink()
        os.kill(os.getpid(), number)
    return [0.9 if "good" in text else 0.2 for text in texts]
"""


@pytest.fixture
def arguments(tmp_path, write_data, synonyms):
    (tmp_path / "victim.py").write_text(VICTIM)
    return [
        *("benchmark", "--victim", f"{tmp_path}/victim.py:predict", "--data", str(write_data())),
        *("--attacks", "shared-iga", "--synonyms", str(synonyms)),
        *("--num-examples", "6", "--query-budget", "12"),
    ]


def comparable(folder):
    rows = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return [row | {"seconds": 0, "gates": list(row["gates"])} for row in rows]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_run_resumes_to_the_same_results(arguments, command, tmp_path, stop, code):
    out = tmp_path / "out"
    assert command(*arguments, "--out", tmp_path / "unbroken") == 0
    (tmp_path / "signal").write_text(str(int(stop)))
    killed = subprocess.run(
        [sys.executable, "-m", "textattack_ext", *arguments, "--out", out], capture_output=True
    )
    assert killed.returncode == code, killed.stderr
    finished = (out / "results.jsonl").read_text()
    assert finished.count("\n") == 3
    (out / "results.jsonl").write_text(finished + '{"attack": "shared-iga", "exam')

    assert command("report", out) == 0
    assert "unfinished" in (out / "report.html").read_text()
    assert command(*arguments, "--out", out) == 0
    assert (out / "results.jsonl").read_text().startswith(finished)
    assert comparable(out) == comparable(tmp_path / "unbroken")


def test_models_load_once(run, monkeypatch):
    run(MODEL, query_budget=1)  # the gates are loaded now
    loads, load = [], loading._load_model
    monkeypatch.setattr(loading, "_load_model", lambda *args: loads.append(args[1]) or load(*args))
    done = run(MODEL, attacks="shared-bae,shared-lm-edit-beam", query_budget=1)
    assert loads == ["distilbert/distilroberta-base"]
    assert len(done.summary["models"][loads[0]]) == 40


def test_training_queries_stand_beside_the_attacks_own(run, capsys):
    spent = read_manifest(policy_location("bundled"))["victim_queries"]
    done = run(MODEL, attacks="rl-paraphrase^candidates=2,shared-textfooler", num_examples=1)
    assert [row["training_queries"] for row in done.summary["attacks"].values()] == [spent, 0]
    print_summary(done.summary)
    assert capsys.readouterr().out.count(f"{spent:,}") == 2
    assert f"<td>{spent:,}<td>" in (done.folder / "report.html").read_text()


def test_the_default_judge_reads_any_named_classes(run):
    summary = judge(run(MODEL, classes=CLASSES, num_examples=6).folder, progress=False)
    (row,) = summary["attacks"].values()
    assert (summary["judge"]["model"], summary["judge"]["clean_accuracy"]["rate"]) == (
        DEFAULT_JUDGE,
        1.0,
    )
    assert 0 < row["judged"]["successes"] <= row["successes"]
    assert row["perplexity_ratio"] > 0
