"""What a run is said to have found."""

import html
import json
from dataclasses import replace

import pytest
from fakes.runs import lettered as rows
from fakes.runs import no_curves, write_run  # noqa: F401

from textattack_ext.report import report, wording
from textattack_ext.report.terminal import print_summary
from textattack_ext.results.records import is_right
from textattack_ext.results.summary import headline_rate, problems


@pytest.fixture
def shown(tmp_path, capsys):
    """The summary, and a check that the terminal and the page both hold some words."""

    def shown(records, *words, **manifest):
        summary = report(folder := write_run(tmp_path, records, **manifest))
        print_summary(summary)
        assert json.loads((folder / "summary.json").read_text()) == summary
        for text in (capsys.readouterr().out, html.unescape((folder / "report.html").read_text())):
            assert [word for word in words if word not in text] == []
            assert "robust" not in text and " held" not in text
        return summary

    return shown


def test_the_headline_is_the_rate_of_all_attacks_together(shown):
    records = rows("a", "SFUUK") + rows("b", "FSFUK")
    words = (
        "the attacks fooled the model on 2 of the 4 examples",
        "50.0%",
        "1 of the 4 examples went untried",
    )
    summary = shown(records, *words)
    assert (headline_rate(summary), problems(summary)) == (0.5, [])
    assert [row["untried"] for _, row in wording.compared(summary)] == [2, 1, 1]


def test_untried_examples_do_not_narrow_the_bound_on_the_rate(shown):
    shown(rows("a", "FFF"), "No attack fooled the model on the 3 examples", "as high as 56%")
    summary = shown(
        rows("a", "FUU"), "on the 1 example that could be tried", "2 of the 3 examples went untried"
    )
    assert "as high as" not in wording.headline(summary)


def test_a_run_in_which_nothing_was_tried_is_a_problem(shown):
    summary = shown(rows("a", "UUK"), "2 examples that it classified correctly went untried")
    assert "No attack fooled" not in wording.headline(summary)
    assert summary["all_attacks"]["accuracy_under_attack"]["rate"] is None
    (problem,) = problems(summary)
    assert "untried" in problem


def test_the_headline_names_errors(shown):
    words = "a fooled the model on 2 of the 2", "6 of the 8 attempts ended in an error"
    assert "error" in problems(shown(rows("a", "SSEEEEEE"), *words))[0]
    assert headline_rate(shown(rows("a", "EK"), "No example was attacked", "1 of the 2")) is None


def test_an_inconsistent_victim_is_named_and_is_a_problem(shown):
    summary = shown(rows("a", "SF"), "is inconsistent", inconsistent_victim=True)
    assert "inconsistent" in problems(summary)[0]


def test_what_became_of_the_data_is_shown(shown, tmp_path):
    words = "Left out: 1 row", "Duplicates: 9 rows", "read as cp1252", "Not English."
    about = {"duplicates": 9, "encoding": "cp1252", "warnings": ["Not English."]}
    shown(rows("a", "S"), *words, rows_left_out=["line 4: no label."], **about)
    assert "line 4: no label." in (tmp_path / "run/report.html").read_text()
    assert wording.about_data(shown(rows("a", "S"), encoding="utf-8")) == []


def test_the_requests_to_a_chat_model_are_shown(shown):
    requests = [{"file": "chat.toml", "role": "victim", "sent": 9, "answered": 7}]
    shown(rows("a", "S"), "chat.toml as victim: 9 sent, 7 answered", requests=requests)


def test_the_direction_is_named(shown):
    words = "into answering “ham” on 1 of the 2 “spam” examples"
    direction = {"source_class": "SPAM", "target_class": 0}
    shown(rows("a", "SF"), words, classes=["ham", "spam"], settings=direction)


def test_tags_are_read_each_on_its_own(shown, tmp_path):
    (record,) = rows("a", "S")
    tagged = replace(
        record, original_probabilities=[0.9, 0.7], adversarial_probabilities=[0.1, 0.4]
    )
    words = "into dropping the true tag on 1 of the 1 example that it tagged correctly"
    summary = shown([tagged], words, answers="tags", classes=["rude", "threat"])
    assert summary["clean_accuracy"]["rate"] == 1
    page = (tmp_path / "run/report.html").read_text()
    assert "threat on, 70%" in page and "threat off, 40%" in page
    assert not is_right([0.1, 0.5], 1, "tags") and is_right([0.1, 0.5], 1, "probabilities")


def test_our_own_reading_is_shown_only_for_what_it_measured(shown, tmp_path, monkeypatch):
    measured = {"a": {"valid": 3, "of": 4}, "b": {"valid": 0, "of": 0}}
    file = tmp_path / "reading.json"
    file.write_text(json.dumps({"data": "Reviews", "precision": {"default": measured}}))
    monkeypatch.setattr("textattack_ext.results.summary.BLIND_READING", file)
    records = [row for name in ("a", "b", "a^mode='paper'") for row in rows(name, "S")]
    words = "model-labelled reading on Reviews", "was 75% for a (3 of 4, 95% interval 30.1–95.4%)."
    shown(records, *words)
    for other in ({"constraints": "paper"}, {"written_in_format": 3}):
        assert wording.about_validity(shown(records, **other)) == []


def test_an_attack_that_tried_little_is_named_although_another_tried_all(shown):
    summary = shown(rows("a", "FFF") + rows("b", "UUF"), "b left 2 of its 3 examples untried")
    assert "a left" not in wording.headline(summary)
