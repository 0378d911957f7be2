"""A folder goes on only as the run that it holds."""

import errno
import os
import shutil

import pytest
from fakes.victims import CLASSES, WordWeights

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.errors import InputError
from textattack_ext.results.folder import RunFolder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_folder_is_never_shared_with_other_settings_data_or_processes(
    run, rows, write_data, tmp_path
):
    model = WordWeights({"good": 2})
    folder = run(model, query_budget=2).folder
    before = contents(folder)
    for change, named in [
        ({"query_budget": 3}, "query_budget = 2"),
        ({"constraints": "paper"}, "constraints = 'default'"),
        ({"source_class": 0}, "source_class = None"),
        ({"data": write_data(rows[::-1])}, r"another version of .*data\.csv"),
    ]:
        with pytest.raises(InputError, match=named):
            run(model, **{"data": tmp_path / "data.csv", "out": folder, "query_budget": 2} | change)
    with RunFolder(folder).locked(), pytest.raises(InputError, match="Another process"):
        run(model, out=folder, query_budget=2)
    assert contents(folder) == before
    with pytest.raises(InputError, match="holds other files"):
        run(model, out=tmp_path)


def test_an_old_run_does_not_pass_for_one_under_the_default_constraints(
    root, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(root / "tests/formats", tmp_path / "formats"))
    options = {"victim": "models.py:victim", "data": "reviews.csv", "classes": CLASSES}
    options |= {
        "surrogates": "models.py:surrogate",
        "synonyms": "synonyms.json",
        "query_budget": 16,
    }
    assert benchmark(BenchmarkSettings(**options), "run-format-1")["finished"]
    with pytest.raises(InputError, match="constraints = 'paper'"):
        benchmark(BenchmarkSettings(**options, constraints="default"), "run-format-1")


@pytest.mark.parametrize("stop", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_a_run_that_resumes(
    command, define, write_data, synonyms, tmp_path, monkeypatch, capsys, stop
):
    victim = define("def model(texts): return [0.9 if 'good' in t else 0.2 for t in texts]")
    arguments = ["benchmark", "--victim", victim, "--data", write_data(), "--num-examples", 4]
    arguments += ["--attacks", "shared-textfooler", "--synonyms", synonyms]
    results = tmp_path / "out/results.jsonl"

    def sync(_):
        if results.exists() and len(written := results.read_bytes()) > 1500:
            results.write_bytes(written[:-20])
            raise stop

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        code = command(*arguments, "--out", results.parent)
    if isinstance(stop, OSError):
        assert code == 2
        assert "Free some space" in capsys.readouterr().err.splitlines()[-1]
    assert 0 < len(list(RunFolder(results.parent).records())) < 4
    rows = []
    for name in ("out", "unbroken"):
        assert command(*arguments, "--out", tmp_path / name) == 0
        records = RunFolder(tmp_path / name).records()
        rows.append([(r.example_id, r.adversarial, r.victim_queries) for r in records])
    assert rows[0] == rows[1]
