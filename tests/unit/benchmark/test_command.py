"""The `textattack-ext` command: exit codes, presets and options."""

import json

import pytest

from textattack_ext.results.folder import RunFolder

VICTIM = """
import itertools, sys, time

calls = itertools.count()

def scores(texts):
    return [0.9 if "good" in text else 0.2 for text in texts]

model = scores
"""


@pytest.fixture
def arguments(define, write_data, synonyms):
    return [
        *("benchmark", "--victim", define(VICTIM), "--data", write_data()),
        *("--attacks", "shared-textfooler", "--synonyms", synonyms, "--num-examples", 6),
    ]


def test_exit_codes_tell_a_weak_model_from_an_error(arguments, command, tmp_path, capsys):
    out = ("--out", tmp_path / "first")
    assert command(*arguments, *out, "--fail-above", 1) == 0
    assert "shared-textfooler fooled the model on" in capsys.readouterr().out
    assert command(*arguments, *out, "--fail-above", 0) == 3
    assert command(*arguments, *out, "--fail-above", 30) == 2
    broken = ("--attacks", "shared-textfooler,input-reduction", "--out", tmp_path / "second")
    assert command(*arguments, *broken, "--fail-above", 0) == 1


def test_kept_words_hold_in_a_run_and_are_stored_with_it(arguments, command, tmp_path):
    for name, flags in (("free", ()), ("kept", ("--keep-words", "top up,Good"))):
        assert command(*arguments, *flags, "--out", tmp_path / name) == 0
    free, kept = (RunFolder(tmp_path / name) for name in ("free", "kept"))
    assert any(record.succeeded and record.label == 1 for record in free.records())
    assert not any(record.succeeded and record.label == 1 for record in kept.records())
    assert kept.manifest().settings.keep_words == ["top up", "Good"]
    assert command(*arguments, "--out", tmp_path / "kept") == 2


def test_flags_override_a_preset(arguments, command, tmp_path):
    preset = tmp_path / "preset.toml"
    preset.write_text(
        f"seed = 5\nnum-examples = 1\nout = '{tmp_path}/p'\n[gates]\nmin_similarity = 0.5\n"
    )
    assert command(*arguments, "--preset", preset) == 0
    settings = json.loads((tmp_path / "p/summary.json").read_text())["settings"]
    assert (settings["seed"], settings["num_examples"], settings["gates"]["min_similarity"]) == (
        5,
        6,
        0.5,
    )


def test_the_default_attacks_run_without_a_judge(command, define, write_data, tmp_path):
    victim = define("def model(texts): return [0.9 if 'good' in t else 0.2 for t in texts]")
    options = ("--num-examples", 1, "--query-budget", 8, "--constraints", "paper")
    out = tmp_path / "out"
    assert (
        command("benchmark", "--victim", victim, "--data", write_data(), "--out", out, *options)
        == 0
    )
    summary = json.loads((out / "summary.json").read_text())
    assert list(summary["attacks"]) == [
        "xai-greybox",
        "rl-paraphrase",
        "stock-phrases",
        "surface-noise",
    ]
    assert summary["settings"]["gates"]["constraints"] == "paper"
    assert not (out / "judge.json").exists()


@pytest.mark.parametrize(
    ("body", "options", "code", "said"),
    [
        ("return [4.5 if 'good' in t else 1.2 for t in texts]", [], 2, "regression model"),
        ("return [[0.9, 0.8] for t in texts]", [], 2, "--answers tags"),
        ("return [1] * len(texts), [[0.1, 0.9]] * len(texts)", [], 2, "takes a list of texts"),
        ("return texts.apply(len)", [], 2, "takes a list of texts"),
        ("return scores(texts)", ["--query-budget", 1], 1, "untried"),
        ("return scores(texts) if next(calls) < 7 else sys.exit()", [], 1, "end the program"),
        (
            "return scores(texts) if next(calls) < 7 else time.sleep(99)",
            ["--timeout", 0.05],
            1,
            "--timeout",
        ),
        ("return [p + next(calls) % 4 / 50 for p in scores(texts)]", [], 1, "two"),
        ("return scores(texts)", ["--source-class", "spam"], 2, "not one of the classes"),
        ("return scores(texts)", ["--source-class", 1, "--target-class", 1], 2, "the same class"),
        ("return scores(texts)", ["--ray-address", "ray://localhost:1"], 2, "Ray Client"),
        ("return scores(texts)", ["--timeout", -1], 2, "--timeout takes seconds"),
        ("return scores(texts)", ["--constraints", "all"], 2, "default, paper"),
    ],
)
def test_no_such_run_ends_in_a_clean_exit(
    arguments, command, define, tmp_path, capsys, body, options, code, said
):
    define(f"{VICTIM}\ndef model(texts):\n    {body}\n")
    assert command(*arguments, "--out", tmp_path / "out", *options) == code
    assert said in capsys.readouterr().err


def test_a_runs_reading_options_reach_every_file(arguments, command, rows, tmp_path):
    lines = [f"{('up', 'down')[1 - label]};{text[:-1]} à la fin;x" for text, label in rows]
    for name, some in (
        ("data", lines),
        ("guide", lines[1:]),
        ("other", lines[2:]),
        ("judge", lines[3:]),
    ):
        (tmp_path / f"{name}.csv").write_text("\n".join(["b;a;c", *some]), encoding="cp850")
    reading = ["--text-column", "a", "--label-column", "b", "--encoding", "cp850"]
    reading += ["--label-map", "up=1,down=0", "--data", tmp_path / "data.csv"]
    models = ["--surrogates", tmp_path / "guide.csv", "--transfer-to", tmp_path / "other.csv"]
    models += ["--judge", tmp_path / "judge.csv", "--attacks", "xai-greybox,shared-textfooler"]
    assert command(*arguments, *reading, *models, "--out", tmp_path / "out") == 0
    folder = RunFolder(tmp_path / "out")
    records = list(folder.records())
    assert all(record.original.endswith("à la fin") for record in records)
    assert {value is None for record in records for value in record.transfer.values()} == {False}
    assert folder.judgement().clean_accuracy(records)["rate"] == 1
    assert any(record.surrogates for record in records)


def test_untried_rows_do_not_bring_a_model_under_the_limit(
    arguments, command, write_data, tmp_path, capsys
):
    data = write_data([("The film is good.", 1), ("1/10", 0), ("2/10", 0)])
    arguments += ["--data", data, "--out", tmp_path / "out", "--fail-above"]
    assert [command(*arguments, limit) for limit in (0.3, 0.5, 1)] == [3, 1, 0]
    assert "100.0% of the others were fooled" in capsys.readouterr().err
