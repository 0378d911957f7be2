"""What a report says about the model, by kind of change."""

import html
import json
from dataclasses import replace

import pytest
from fakes.runs import lettered, no_curves, success, write_run  # noqa: F401

from textattack_ext.report import export, findings, report
from textattack_ext.report.examples import shortened
from textattack_ext.report.terminal import print_summary
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.grades import Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.kinds import kind_of
from textattack_ext.results.records import pair_id

CLASSES = ["card_arrival", "lost_card", "refund"]


def found(attack, number, original, rewrite, answer=1, **fields):
    scores = [0.8 if index == answer else 0.1 for index in range(3)]
    row = success(attack, number, original, rewrite, label=0)
    return replace(
        row, original_probabilities=[0.8, 0.1, 0.1], adversarial_probabilities=scores, **fields
    )


def noise(number, original, old, new, source):
    swaps = [{"old": old, "new": new, "source": source}]
    return found("surface-noise", number, original, original.replace(old, new), swaps=swaps)


TEXTS = ["where is my card", "my card is late", "no card has come"]
RECORDS = [
    found("xai-greybox", 0, TEXTS[0], "where is my pass", gates={"meaning": 0.5}),
    found("xai-greybox", 1, TEXTS[1], "my plastic is late", gates={"meaning": 0.7}),
    found("xai-greybox", 2, TEXTS[2], "no card has arrived", 2, gates={"meaning": 0.9}),
    noise(0, TEXTS[0], "card", "CARD", "case"),
    noise(1, TEXTS[1], "card", "crad", "typo"),
    noise(2, TEXTS[2], "come", "cmoe", "typo"),
]


@pytest.fixture
def run(tmp_path):
    return RunFolder(write_run(tmp_path, RECORDS, classes=CLASSES))


def clearest(summary, kind):
    return [example["example_id"] for example in summary["kinds"][kind]["clearest"]]


def test_an_attack_has_the_kind_of_its_recipe():
    names = ["rl-paraphrase^candidates=4", "stock-phrases", "shared-bae", "shared-x.py:attack"]
    expected = ["rewording", "filler phrases", "baseline word swaps", "other changes"]
    assert list(map(kind_of, names)) == expected
    files = ["recipes/xai_greybox.py", "recipes/shared_bae.py", "mine.py"]
    assert list(map(kind_of, files)) == ["synonyms", "baseline word swaps", "other changes"]


def test_each_kind_has_its_examples_classes_and_words(run):
    summary = report(run.path)
    synonyms, typed = summary["kinds"]["synonyms"], summary["kinds"]["noise"]
    assert clearest(summary, "synonyms") == [2, 1, 0]
    assert [tuple(pair.values()) for pair in synonyms["confused_classes"]] == [
        ("card_arrival", "lost_card", 2),
        ("card_arrival", "refund", 1),
    ]
    assert synonyms["recurring_words"] == [
        {"old": ["card"], "new": ["pass", "plastic"], "examples": 2}
    ]
    assert typed["recurring_words"] == [{"old": ["card"], "new": ["CARD", "crad"], "examples": 2}]
    assert {s: (p["count"], p["of"]) for s, p in typed["sources"].items()} == {
        "typo": (2, 3),
        "case": (1, 3),
    }


def test_the_model_comes_before_the_attacks_and_untested_kinds_are_named(run, capsys):
    print_summary(report(run.path))
    for shown, attacks in (
        (capsys.readouterr().out, "Success rate"),
        (run.report_file.read_text(), 'id="comparison"'),
    ):
        before = shown[: shown.index(attacks)]
        assert "Synonyms" in before and "arrived" in before and "pass, plastic" in before
        assert "Not tested in this run: rewording, filler phrases." in before


def test_attacks_of_one_kind_count_an_example_once_and_noise_is_given_apart(tmp_path):
    outcomes = {"shared-bae": "SSFF", "shared-iga": "FSSF", "surface-noise": "SSSS"}
    records = [row for name, own in outcomes.items() for row in lettered(name, own)]
    summary = report(folder := write_run(tmp_path, records))
    swaps = summary["kinds"]["baseline word swaps"]
    assert (swaps["successes"], swaps["attacked"]) == (3, 4)
    assert swaps["confused_classes"][0]["examples"] == swaps["recurring_words"][0]["examples"] == 3
    assert clearest(summary, "baseline word swaps") == [0, 1, 2]
    assert "Without noise, the rate is 75.0%." in (folder / "report.html").read_text()


def test_a_judges_grades_give_a_valid_rate_and_choose_the_examples(run, capsys, caplog, tmp_path):
    given = dict(zip(map(pair_id, RECORDS), "VAFACF", strict=True))
    run.save_judgement(Judgement(model="chat.toml", grades=given))
    summary = report(run.path)
    graded = summary["attacks"]["xai-greybox"]["judge_graded"]
    assert (graded["valid_rate"], graded["grades"]) == (1 / 3, {"F": 1, "C": 0, "A": 1, "V": 1})
    assert summary["attacks"]["xai-greybox"]["graded"] is None
    assert clearest(summary, "synonyms") == clearest(summary, "noise") == [0]
    print_summary(summary)
    for shown in (capsys.readouterr().out, run.report_file.read_text()):
        assert "The judge, chat.toml, found a valid rewrite for 1 of the 3" in shown
        assert "model-labelled" in shown and "No judged rate" not in shown

    run.save_grades(Grades(sheets={"s": {"digest": "", "grades": {pair_id(RECORDS[0]): "C"}}}))
    export(run.path, out := tmp_path / "found.jsonl")
    assert [json.loads(line)["text"] for line in out.read_text().splitlines()] == [
        "where is my CARD"
    ]
    assert "could not check" not in caplog.text


def test_a_class_with_many_failures_ranks_above_one_with_a_single_example(tmp_path):
    records = [replace(r, label=min(r.example_id, 1)) for r in lettered("a", "SSSSSSSF")]
    summary = report(write_run(tmp_path, records, classes=CLASSES))
    assert findings.classes_by_weakness(summary) == ["lost_card", "card_arrival"]


def test_a_users_text_stays_text(tmp_path, capsys):
    text = "<img src=x> [red]great\x1b[2J"
    row = found("xai-greybox", 0, text, text.replace("great", "grand"))
    print_summary(report(folder := write_run(tmp_path, [row], classes=["<i>a_b", "b", "c"])))
    assert "<img src=x> [red]grand\\x1b[2J" in capsys.readouterr().out
    page = (folder / "report.html").read_text()
    assert "<img" not in page and "<i>" not in page and html.escape("<img src=x>") in page


def test_a_long_text_is_cut_round_its_change():
    pieces = [("one two " * 50, False, 0), ("bad", True, 0), (" six ten" * 50, False, 0)]
    assert "".join(text for text, _ in shortened(pieces, 10)) == "… one two bad six ten …"
