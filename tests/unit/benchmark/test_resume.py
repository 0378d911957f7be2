"""A folder goes on only as the run that it holds."""

import errno
import json
import os
import shutil

import pytest
from fakes.victims import CLASSES, WordWeights

from textattack_ext.benchmark import BenchmarkSettings, benchmark
from textattack_ext.errors import InputError
from textattack_ext.report import report
from textattack_ext.results.folder import RunFolder


def contents(folder, names=None):
    return {p.name: p.read_bytes() for p in folder.iterdir() if not names or p.name in names}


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


@pytest.fixture
def repeat_stored(root, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(root / "tests/formats", tmp_path / "formats"))

    def repeat(name, **changes):
        stored = json.loads((tmp_path / "formats" / name / "run.json").read_text())["settings"]
        keys = ("victim", "data", "attacks", "surrogates", "synonyms", "query_budget")
        options = {key: stored[key] for key in keys} | {"classes": CLASSES, "judge": "none"}
        return benchmark(BenchmarkSettings(**options | changes), name, progress=False)

    return repeat


@pytest.mark.parametrize(("version", "release"), [(1, "0.1.0"), (3, "0.4.0")])
def test_another_releases_run_is_left_whole_and_never_finished(
    repeat_stored, tmp_path, version, release
):
    folder = tmp_path / f"formats/run-format-{version}"
    kept = ("run.json", "results.jsonl", "set-aside.jsonl", "judge.json")
    before = contents(folder, kept)
    assert repeat_stored(folder.name)["finished"]
    with pytest.raises(InputError, match="constraints = 'paper'"):
        repeat_stored(folder.name, constraints="default")
    assert contents(folder, kept) == before

    (folder / "results.jsonl").write_bytes(before["results.jsonl"].splitlines(keepends=True)[0])
    before = contents(folder, kept)
    with pytest.raises(InputError, match=f"unfinished run of textattack-ext {release}"):
        repeat_stored(folder.name)
    assert contents(folder, kept) == before
    assert not report(folder)["finished"]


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
