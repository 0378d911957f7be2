"""Judged figures, from readings that a test can count by hand."""

import json

import pytest
from fakes.runs import write_run

from textattack_ext.report import export, report
from textattack_ext.report.terminal import print_summary
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.grades import Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.records import Record, pair_id, text_id


def row(attack, number, new=None, **fields):
    original = f"film {number} is great"
    return Record(
        attack=attack,
        example_id=number,
        original=original,
        label=1,
        outcome="success" if new else "failure",
        adversarial=new and original.replace("great", new),
        victim_queries=5,
        original_probabilities=[0.1, 0.9],
        **fields,
    )


# The judge misreads original 0, and takes every text with `awful` for negative.
FOUND = {
    "careful": ["grand", "grand", "grand", "grand", None],
    "reckless": ["awful", "awful", "awful", "awful", "great, to be frank"],
}
RECORDS = [row(name, n, new) for name, own in FOUND.items() for n, new in enumerate(own)]


@pytest.fixture
def judged(tmp_path):
    def judged(records=RECORDS, misread=("film 0",), unread=()):
        folder = RunFolder(write_run(tmp_path, records))
        texts = [t for r in records for t in (r.original, r.adversarial, *r.further_successes) if t]
        labels = {
            text_id(text): int("awful" not in text and not text.startswith(misread))
            for text in texts
            if text not in unread
        }
        ratios = {pair_id(r): 1.0 + r.example_id for r in records if r.succeeded}
        folder.save_judgement(Judgement(model="j", labels=labels, perplexity_ratios=ratios))
        return folder.path

    return judged


def exported(folder, **options):
    export(folder, out := folder.parent / "found.jsonl", overwrite=True, **options)
    return [json.loads(line)["text"] for line in out.read_text().splitlines()]


def test_the_judged_rate_is_over_originals_that_the_judge_reads_and_comes_second(judged, capsys):
    folder = judged()
    summary = report(folder)
    careful, reckless = (summary["attacks"][name] for name in FOUND)
    assert (careful["success_rate"], reckless["success_rate"]) == (0.8, 1.0)
    assert [row["judged"]["success_rate"] for row in (careful, reckless)] == [0.75, 0.25]
    assert [row["judged"]["label_kept"]["rate"] for row in (careful, reckless)] == [1.0, 0.25]
    assert (careful["perplexity_ratio"], reckless["perplexity_ratio"]) == (2.5, 3.0)
    assert summary["all_attacks"]["judged"]["success_rate"] == 1.0
    (test,) = summary["judged_comparisons"]
    assert (test["examples"], test["difference"]) == (4, 0.5)
    print_summary(summary)
    for shown in (capsys.readouterr().out, (folder / "report.html").read_text()):
        assert "the attacks fooled the model on 5 of the 5 examples" in shown
        assert "75.0%" in shown and "2.50×" in shown and "reads 4 of 5" in shown


def test_without_a_judge_nothing_speaks_of_one(tmp_path, capsys, caplog):
    folder = write_run(tmp_path, RECORDS)
    print_summary(report(folder))
    assert len(exported(folder)) == 9
    page = (folder / "report.html").read_text().partition("<script")[0]
    assert "judge" not in (page + capsys.readouterr().out + caplog.text).lower()


def test_grades_overrule_the_judge(judged, caplog):
    folder = judged()
    given = {pair_id(RECORDS[1]): "A", pair_id(RECORDS[6]): "V"}
    RunFolder(folder).save_grades(Grades(sheets={"s": {"digest": "", "grades": given}}))
    texts = exported(folder)
    assert "film 1 is awful" in texts and "film 1 is grand" not in texts
    assert "Left out 2 whose label the judge saw change, 1 graded awkward." in caplog.text
    assert [(c["new"], c["examples"]) for c in report(folder)["repeated_changes"]] == [("grand", 2)]


def test_a_judge_under_80_percent_gives_no_rate_and_filters_nothing(judged, caplog):
    folder = judged(misread=("film 0", "film 1"))
    summary = report(folder)
    assert [row["judged"] for row in summary["attacks"].values()] == [None, None]
    assert summary["judged_comparisons"] == []
    page = (folder / "report.html").read_text()
    assert "only 3 of 5" in page and "textattack-ext fit" in page
    assert '"judge": "label' not in page
    assert len(exported(folder)) == 9
    assert "could not check every text" in caplog.text


def test_a_half_read_run_has_no_judged_rate(judged):
    summary = report(judged(unread=["film 2 is grand"]))
    assert summary["attacks"]["careful"]["judged"] is None
    assert "not read every row" in summary["judge"]["why_no_rate"]


def test_export_leaves_out_each_text_whose_label_the_judge_saw_change(judged):
    further = ["film 5 is awful", "film 5 is fine"]
    folder = judged([*RECORDS, row("careful", 5, "grand", further_successes=further)])
    texts = exported(folder)
    assert [text for text in texts if "awful" in text] == ["film 0 is awful"]
    assert "film 5 is fine" in texts
    assert len(exported(folder, keep_changed=True)) == len(texts) + 4


def test_repeated_changes_count_examples_that_kept_their_label(judged):
    phrases = [row("third", n, "great, to be frank") for n in (3, 4)]
    folder = judged([*RECORDS, *phrases])
    listed = [(c["old"], c["new"], c["examples"]) for c in report(folder)["repeated_changes"]]
    assert listed == [("great", "grand", 3), ("", "to be frank", 2)]
    assert "<del>great</del> → <ins>grand</ins><td>3" in (folder / "report.html").read_text()
