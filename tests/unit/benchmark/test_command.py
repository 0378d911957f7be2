"""The `textattack-ext` command: exit codes, presets, and runs that are killed."""

import json
import signal
import subprocess
import sys

import pytest
from fakes.victims import WordWeights

from textattack_ext import cli
from textattack_ext.errors import InputError
from textattack_ext.results.folder import RunFolder

VICTIM = """
import os, pathlib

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
        *("--num-examples", "6", "--query-budget", "12", "--judge", "none"),
    ]


@pytest.fixture
def command(monkeypatch):
    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["textattack-ext", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return command


def comparable(folder):
    rows = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return [row | {"seconds": 0, "gates": list(row["gates"])} for row in rows]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_to_the_same_results(arguments, command, tmp_path, stop):
    out = tmp_path / "out"
    assert command(*arguments, "--out", tmp_path / "unbroken") == 0
    (tmp_path / "signal").write_text(str(int(stop)))
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from textattack_ext.cli import main; main()"
    )
    killed = subprocess.run(
        [sys.executable, "-c", script, *arguments, "--out", out], capture_output=True
    )
    assert killed.returncode == (-9 if stop == signal.SIGKILL else 130), killed.stderr
    finished = (out / "results.jsonl").read_text()
    assert finished.count("\n") == 3
    (out / "results.jsonl").write_text(finished + '{"attack": "shared-iga", "exam')

    assert command("report", out) == 0
    assert "unfinished" in (out / "report.html").read_text()
    assert command(*arguments, "--out", out) == 0
    assert (out / "results.jsonl").read_text().startswith(finished)
    assert comparable(out) == comparable(tmp_path / "unbroken")


def test_exit_codes_tell_a_weak_model_from_an_error(arguments, command, tmp_path, capsys):
    out = ("--out", tmp_path / "first")
    assert command(*arguments, *out, "--fail-above", 1) == 0
    assert "shared-iga fooled the model on" in capsys.readouterr().out
    assert command(*arguments, *out, "--fail-above", 0) == 3
    assert command(*arguments, *out, "--fail-above", 30) == 2
    broken = ("--attacks", "shared-iga,input-reduction", "--out", tmp_path / "second")
    assert command(*arguments, *broken, "--fail-above", 0) == 1


def test_flags_override_a_preset(arguments, command, tmp_path):
    preset = tmp_path / "preset.toml"
    preset.write_text(
        f"seed = 5\nnum-examples = 1\nout = '{tmp_path}/p'\n[gates]\nmin_similarity = 0.9\n"
    )
    assert command(*arguments, "--preset", preset) == 0
    settings = json.loads((tmp_path / "p/summary.json").read_text())["settings"]
    assert (settings["seed"], settings["num_examples"], settings["gates"]["min_similarity"]) == (
        5,
        6,
        0.9,
    )


def test_a_folder_is_never_shared_with_other_settings_data_or_processes(
    run, rows, write_data, tmp_path
):
    model = WordWeights({"good": 2})
    folder = run(model, query_budget=2).folder
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match="query_budget = 2"):
        run(model, out=folder, query_budget=3)
    with pytest.raises(InputError, match=r"another version of .*data\.csv"):
        run(model, write_data(rows[::-1]), out=folder, query_budget=2)
    with RunFolder(folder).locked(), pytest.raises(InputError, match="Another process"):
        run(model, out=folder, query_budget=2)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    with pytest.raises(InputError, match="holds other files"):
        run(model, out=tmp_path)
