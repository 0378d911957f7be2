"""Sending a run's successes to another version of the model."""

import json
import shutil
from dataclasses import replace

import pytest
from fakes.runs import lettered, success, write_run
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from textattack_ext.benchmark import retest
from textattack_ext.errors import InputError
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.grades import Grades
from textattack_ext.results.judgement import Judgement
from textattack_ext.results.records import pair_id
from textattack_ext.validity import Gates

RECORDS = [
    success("xai-greybox", 0, "good film", "fine film"),
    success("xai-greybox", 1, "great cast", "grand cast"),
    success("xai-greybox", 2, "nice plot", "neat plot"),
    success("shared-bae", 0, "good film", "fine film"),
]
WORDS = ["good", "fine", "great", "grand", "nice", "neat"]


def counts(summary):
    return [summary[key] for key in ("fixed", "still_failing", "original_now_wrong", "errors")]


def liking(*words, yes=(0.1, 0.9), no=(0.9, 0.1)):
    return lambda texts: [yes if text.split()[0] in words else no for text in texts]


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.delattr(Gates, "load")
    return write_run(tmp_path, RECORDS)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "retest"


def test_each_distinct_success_gets_one_verdict_for_two_queries(found, out):
    seen, model = [], liking("good", "fine", "great", "neat")
    summary = retest(found, lambda texts: seen.extend(texts) or model(texts), out)
    assert counts(summary) == [1, 1, 1, 0]
    assert summary["victim_queries"] == len(seen) == len(set(seen)) == 6
    assert [kind["retested"] for kind in summary["kinds"].values()] == [3, 1]
    assert json.loads((out / "summary.json").read_text()) == summary
    rows = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    assert [row["status"] for row in rows] == ["fixed", "still_failing", "original_now_wrong"]
    assert rows[0]["attacks"] == ["xai-greybox", "shared-bae"]
    assert "<ins>grand</ins> cast" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    ("missed", "limit", "code"),
    [
        ("", 0, 0),
        ("grand", 0, 3),
        ("great", 0, 3),
        ("grand", 0.34, 0),
        ("grand", None, 0),
        ("", 5, 2),
    ],
)
def test_the_exit_code_follows_the_limit(found, out, define, command, missed, limit, code):
    victim = define(f"model = lambda texts: [int(t.split()[0] != {missed!r}) for t in texts]")
    flags = [] if limit is None else ["--fail-above", limit]
    assert command("retest", found, "--victim", victim, "--out", out, *flags) == code


def test_a_text_without_an_answer_costs_only_itself_and_never_passes(found, out, define, command):
    victim = define("model = lambda texts: [[0, 1 / ('grand' not in t)] for t in texts]")
    assert command("retest", found, "--victim", victim, "--out", out, "--fail-above", 0) == 1
    assert counts(json.loads((out / "summary.json").read_text())) == [2, 0, 0, 1]
    assert "ZeroDivisionError" in (out / "report.html").read_text()
    with pytest.raises(InputError, match="ZeroDivisionError"):
        retest(found, lambda texts: 1 / 0, out.with_name("down"))


def test_a_chat_model_gets_each_text_once_unless_it_names_no_class(found, out, endpoint):
    server = endpoint(lambda request: "hm" if "grand" in request.text else "positive")
    summary = retest(found, server.file, out)
    assert counts(summary) == [2, 0, 0, 1]
    assert summary["requests"][0]["sent"] == len(server.requests) == 5 + 3
    assert "8 sent" in (out / "report.html").read_text()


def test_classes_are_matched_by_name(found, out):
    def fitted(liked):
        pipeline = make_pipeline(CountVectorizer(), MultinomialNB())
        return pipeline.fit([" ".join(WORDS), "bad", "so"], [liked, "negative", "neutral"])

    assert counts(retest(found, fitted("positive"), out)) == [3, 0, 0, 0]
    with pytest.raises(InputError, match=r"class positive is not one.*--label-map"):
        retest(found, fitted("happy"), out)
    assert retest(found, fitted("happy"), out, label_map="positive=happy")["fixed"] == 3


@pytest.mark.parametrize(
    ("yes", "no"), [("positive", "negative"), (3.5, -2.5), ({"positive": 0.8}, {"negative": 0.8})]
)
def test_the_new_model_may_answer_in_another_form(found, out, yes, no):
    assert counts(retest(found, liking(*WORDS[:5], yes=yes, no=no), out)) == [2, 1, 0, 0]


@pytest.mark.parametrize(("answers", "yes"), [("tags", (0.9, 0.6)), ("logits", 3.5)])
def test_the_run_settles_answers_that_could_be_read_two_ways(tmp_path, out, answers, yes):
    run = write_run(tmp_path, RECORDS, answers=answers)
    assert retest(run, liking(*WORDS, yes=yes), out)["fixed"] == 3


def test_pairs_and_further_successes_are_sent(tmp_path, out):
    old, *new = ({"premise": "p", "hypothesis": word} for word in WORDS[:3])
    run = write_run(tmp_path, [success("a", 0, old, *new)], columns=list(old))
    summary = retest(run, lambda pairs: [int(pair != ("p", "great")) for pair in pairs], out)
    assert counts(summary) == [1, 1, 0, 0]


def test_a_rewrite_that_was_graded_flipped_is_no_fault(found, out):
    sheet = {"digest": "", "grades": {pair_id(RECORDS[1]): "F"}}
    RunFolder(found).save_grades(Grades(sheets={"s": sheet}))
    model = liking(*set(WORDS) - {"grand"})
    summary = retest(found, model, out)
    assert (counts(summary), summary["left_out"]) == ([2, 0, 0, 0], 1)


def test_a_judge_excuses_a_fault_only_on_request(found, out, define, command, capsys):
    RunFolder(found).save_judgement(Judgement(model="j.toml", grades={pair_id(RECORDS[1]): "F"}))
    victim = define("model = lambda texts: [int('grand' not in t) for t in texts]")
    gate = "retest", found, "--victim", victim, "--out", out, "--fail-above", 0
    assert command(*gate) == 3
    assert "speaks against 1 of those retested" in capsys.readouterr().out
    assert command(*gate, "--trust-judge") == 0


@pytest.mark.parametrize(("outcomes", "code"), [("FK", 0), ("FE", 1), ("UU", 1), ("SF", 1)])
def test_a_retest_of_nothing_passes_only_after_a_sound_run_that_found_nothing(
    tmp_path, out, define, command, outcomes, code
):
    run = write_run(tmp_path, rows := lettered("a", outcomes))
    RunFolder(run).save_judgement(Judgement(model="j.toml", grades={pair_id(rows[0]): "F"}))
    flags = "--victim", define("model = lambda texts: [1] * len(texts)"), "--out", out
    assert command("retest", run, *flags, "--trust-judge", "--fail-above", 0) == code


def test_a_chat_file_without_classes_takes_those_of_the_run(found, out, endpoint):
    assert retest(found, endpoint(lambda _: "positive", classes=None).file, out)["fixed"] == 3


def test_a_run_without_successes_says_so(tmp_path, out):
    assert retest(write_run(tmp_path, lettered("a", "FK")), liking(), out)["failing_rate"] is None
    assert "says nothing about the model" in (out / "report.html").read_text()


def test_nothing_else_is_overwritten(found, out, tmp_path):
    before = (found / "results.jsonl").read_bytes()
    with pytest.raises(InputError, match="holds other files"):
        retest(found, liking(), found)
    assert (found / "results.jsonl").read_bytes() == before
    retest(found, liking(), out)
    other = write_run(tmp_path / "other", [replace(RECORDS[0], example_id=5)])
    with pytest.raises(InputError, match="another run or model"):
        retest(other, liking(), out)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_folders_of_every_release_are_read(root, tmp_path, out, version):
    run = shutil.copytree(root / f"tests/formats/run-format-{version}", tmp_path / "old")
    models = root / "tests/formats/models.py"
    same = retest(run, f"{models}:victim", out)
    assert same["still_failing"] == same["retested"] >= 5
    assert retest(run, f"{models}:judge", tmp_path / "better")["fixed"] > 0
