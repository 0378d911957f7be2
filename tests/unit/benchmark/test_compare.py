"""Pairing two runs, and the rule of --fail-if-worse."""

import itertools
import json
from dataclasses import replace

import pytest
from fakes.runs import lettered, write_run
from scipy import stats

from textattack_ext.benchmark import compare
from textattack_ext.errors import InputError
from textattack_ext.results.statistics import paired_change


@pytest.fixture
def made(tmp_path):
    """A run of one attack, or of several by name, from letters. See `lettered`."""
    folders = (tmp_path / str(number) for number in itertools.count())

    def made(outcomes, change=lambda row: row, **manifest):
        by_attack = outcomes if isinstance(outcomes, dict) else {"a": outcomes}
        rows = [change(row) for name, own in by_attack.items() for row in lettered(name, own)]
        return write_run(next(folders), rows, **manifest)

    return made


@pytest.fixture
def gate(tmp_path, command):
    return lambda old, new: command(
        "compare", old, new, "--out", tmp_path / "out", "--fail-if-worse"
    )


def test_the_figures_are_paired_and_the_new_failures_listed(made, tmp_path):
    summary = compare(made("FFFSSKFK"), made("FSKFSSEF"), out := tmp_path / "out")
    figures = [summary["clean_accuracy"], *summary["attacks"]["a"].values()]
    assert [
        (f["before"]["count"], f["after"]["count"], f["after"]["of"], f["lost"], f["gained"])
        for f in figures
    ] == [(6, 7, 8, 1, 2), (2, 2, 4, 1, 1), (3, 3, 7, 2, 2)]
    rows = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    assert [(row["example_id"], row["outcome"]) for row in rows] == [(1, "success"), (2, "skipped")]
    assert json.loads((out / "summary.json").read_text()) == summary
    assert "<ins>grand</ins> film 1" in (out / "report.html").read_text()


def test_the_interval_of_a_change_has_a_width_where_nothing_changed():
    assert paired_change([(True, True)] * 18)["interval"] == pytest.approx([-0.1386, 0.1386], 1e-3)
    change = paired_change([(True, False)] * 7 + [(False, True)] + [(True, True)] * 10)
    assert change["interval"] == pytest.approx([-0.3 - 0.2806, -0.3 + 0.2806], abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("FSFS", "FSFS", 0),
        ("S" * 10, "F" * 10, 0),
        # Two tests, so p must be at most 0.025: six to none is 0.016, and five to none is 0.031.
        ("F" * 10, "S" * 6 + "F" * 4, 3),
        ("F" * 10, "S" * 5 + "F" * 5, 0),
        ("F" * 8 + "S" * 4, "S" * 8 + "F" * 4, 0),
        # The success rate falls to zero, only because the model is now wrong from the start.
        ("S" * 6 + "F" * 4, "K" * 6 + "F" * 4, 3),
        ("F" * 10, "K" * 10, 3),
        ("FFFF", "SSSS", 1),
        ("FF" + "S" * 8, "F" + "S" * 9, 0),
        ("F" * 10, "E" * 6 + "F" * 4, 1),
        ("F" * 10, "U" * 10, 1),
    ],
)
def test_the_gate(made, gate, old, new, code):
    assert gate(made(old), made(new)) == code


def test_one_attack_fails_the_gate_although_another_hides_it(made, gate, tmp_path, capsys):
    old, new = (made({"a": "S" * 9, "b": letter * 9}) for letter in "FS")
    assert gate(old, new) == 3
    assert "accuracy under b went from 100.0% to 0.0%" in capsys.readouterr().out
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["threshold"], summary["fewest_to_fail"]) == (0.05 / 4, 7)
    p = summary["attacks"]["b"]["accuracy_under_attack"]["p"]
    assert p == pytest.approx(stats.binomtest(9, 9, alternative="greater").pvalue)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ({}, {"settings": {"query_budget": 5}}, "query_budget is 48"),
        ({}, {"settings": {"target_class": 0}}, "target_class is not set"),
        ({}, {"constraints": "paper"}, "constraints is default"),
        ({}, {"answers": "labels"}, "answers is scores"),
        ({}, {"release": "0.4.0"}, "and 0.4.0 in"),
        ({"digests": {"train.csv": "1"}}, {"digests": {"train.csv": "2"}}, "train.csv has changed"),
    ],
)
def test_other_settings_are_named_and_never_pass(
    made, gate, command, tmp_path, capsys, old, new, named
):
    runs = made("S" * 8, **old), made("F" * 8, **new)
    assert gate(*runs) == 1
    assert named in capsys.readouterr().out
    assert command("compare", *runs, "--out", tmp_path / "out") == 0


@pytest.mark.parametrize(("last", "words"), [("F", "is better"), ("K", "not significantly worse")])
def test_a_model_is_called_better_only_if_no_accuracy_falls(made, gate, capsys, last, words):
    assert gate(made("S" * 12), made("F" * 11 + last)) == 0
    assert words in capsys.readouterr().out


def test_a_dropped_attack_never_passes(made, gate):
    assert gate(made({"a": "FF", "b": "FF"}), made("FF")) == 1


def test_the_model_its_class_order_and_the_row_order_may_differ(made, gate):
    def reordered(row):
        scores = row.original_probabilities[::-1]
        return replace(row, example_id=9 - row.example_id, label=0, original_probabilities=scores)

    other = {"settings": {"victim": "new", "seed": 1}, "digests": {"the victim": "2"}}
    new = made("FSFK", reordered, classes=["Positive", "Negative"], **other)
    assert gate(made("FSFK", digests={"the victim": "1"}), new) == 0


@pytest.mark.parametrize(
    ("classes", "code"), [(["sad", "happy"], 0), (["positive", "negative"], 2)]
)
def test_classes_may_be_renamed_but_not_swapped(made, gate, classes, code):
    def as_in_file(row):
        return replace(row, file_label="1")

    assert gate(made("FS", as_in_file), made("FS", as_in_file, classes=classes)) == code


def test_a_model_gains_nothing_by_leaving_rewrites_unanswered(made, gate, capsys):
    assert gate(made("S" * 8 + "F"), made("U" * 8 + "F")) == 1
    assert "left 8 examples untried" in capsys.readouterr().out


def test_an_original_that_gets_no_class_is_lost_and_listed(made, tmp_path):
    def unanswered(row):
        return row if row.attacked else replace(row, original_probabilities=None)

    summary = compare(made("F" * 8), made("K" * 7 + "F", unanswered), tmp_path / "out")
    assert (summary["clean_accuracy"]["lost"], summary["newly_failing"]) == (7, 7)


def test_a_larger_sample_is_cut_to_the_smaller(made, gate, capsys):
    assert gate(made("FF"), made("FF" + "S" * 8)) == 0
    assert "Only the 2 that they share" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: replace(row, original=f"great film {row.example_id + 1}"), "and share 2"),
        (lambda row: replace(row, label=0), "is labelled positive"),
        (lambda row: replace(row, attack="b"), "no attack in common"),
    ],
)
def test_runs_over_other_examples_are_refused(made, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        compare(made("FFF"), made("FFF", change), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_folders_of_earlier_releases_are_read(root, tmp_path):
    old, new = (root / f"tests/formats/run-format-{version}" for version in (1, 3))
    summary = compare(old, new, tmp_path / "out")
    assert (summary["examples"], summary["verdict"]) == (7, "inconclusive")
