import json
import threading

import pytest
from fakes.benchmarks import assert_same_rows
from fakes.chat import sentiment
from fakes.chat_server import Raw, busy
from fakes.victims import CLASSES, WordWeights

from textattack_ext.benchmark import judge
from textattack_ext.benchmark.grading import read_grade
from textattack_ext.errors import InputError
from textattack_ext.models.chat.messages import Reply
from textattack_ext.report.wording import headline
from textattack_ext.results.folder import RunFolder
from textattack_ext.results.summary import problems

NO_PROMPT = {"prompt": None, "classes": None}


def local():
    return WordWeights({"good": 3})


def requests(summary, role):
    (counts,) = (counts for counts in summary["requests"] if counts["role"] == role)
    return counts


def test_refusals_lose_nothing_and_the_counts_are_the_servers(run, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-0123456789abcdef")
    alone = run(endpoint(concurrency=1, name="alone.toml").file)
    server = endpoint(lambda r: sentiment(r) if r.number % 5 else busy(), api_key_env="MY_KEY")
    done = run(server.file)
    assert_same_rows(alone, done)
    counts = requests(done.summary, "victim")
    assert counts["sent"] == len(server.requests) > counts["answered"] == len(server.answered)
    assert sum(done.column("victim_queries")) >= len(server.answered)
    assert not any(b"sk-0123" in file.read_bytes() for file in done.folder.iterdir())


def test_examples_that_send_one_text_at_a_time_wait_side_by_side(run, endpoint, write_data, rows):
    together, met = threading.Barrier(3, timeout=20), threading.Event()

    def answer(request):
        if request.number >= 3 and not met.is_set():  # after the clean predictions
            together.wait()
            met.set()
        return {"negative": 0.1, "positive": 0.9}

    server = endpoint(answer, concurrency=3)
    done = run(server.file, write_data(rows[:3]), attacks="surface-noise", query_budget=3)
    assert met.is_set() and done.column("outcome") == ["budget_spent"] * 3


def test_the_cap_holds_across_commands_until_it_is_raised(run, endpoint):
    whole = run(endpoint(name="whole.toml").file, query_budget=10)
    server = endpoint(max_requests=3)
    for cap in (3, 3, 14):
        stopped = run(server.configure(max_requests=cap), query_budget=10, out=whole.folder / "b")
        assert len(server.requests) == cap
        assert f"max_requests = {cap}" in problems(stopped.summary)[0]
    assert "error" in stopped.column("outcome") and stopped.summary["all_attacks"]["attacked"]
    done = run(server.configure(max_requests=500), query_budget=10, out=stopped.folder)
    assert_same_rows(whole, done)
    assert requests(done.summary, "victim")["sent"] == len(server.requests)
    assert not problems(done.summary)
    with pytest.raises(InputError, match="another version"):
        run(server.configure(prompt="Mood? {text}"), query_budget=10, out=done.folder)


def test_an_answer_without_a_class_costs_only_its_query(run, endpoint, write_data, rows):
    def answer(request):
        is_first = sum(other.text == request.text for other in server.requests) == 1
        evades = "story" in request.text or "decent" in request.text
        # The original's first answer, and the success's first repeat, name no class either.
        repeated = sum("fine" in r.text for r in server.requests if r.text == request.text) == 2
        unlucky = repeated or (is_first and request.text.endswith(rows[2][0]))
        return "Hard to say." if evades or unlucky else sentiment(request)

    server = endpoint(answer)
    done = run(server.file, write_data(rows[1:3]))
    by_id = sorted(done.rows, key=lambda row: row["example_id"])
    assert [row["outcome"] for row in by_id] == ["skipped", "success"]
    assert (by_id[1]["adversarial"], by_id[1]["repeats"]) == ("The cast is fine.", 1)
    assert sum(done.column("victim_queries")) == len(server.requests)
    assert requests(done.summary, "victim")["unusable"] == 3 + 3
    assert not problems(done.summary)


def test_a_victim_that_answers_no_candidate_is_not_called_robust(run, endpoint, write_data, rows):
    server = endpoint(lambda r: "negative" if r.text.endswith(rows[-1][0]) else "Hard to say.")
    done = run(server.file, write_data(rows[-1:]), attacks="surface-noise", query_budget=4)
    assert done.column("untried") == [True]
    assert "untried" in problems(done.summary)[0]


def test_a_victim_that_answers_few_originals_is_not_called_robust(run, endpoint, write_data, rows):
    server = endpoint(lambda r: "Hard to say." if "good" in r.text else "negative")
    data = write_data([*rows[:2], rows[-1]])
    summary = run(server.file, data, attacks="surface-noise", query_budget=4).summary
    assert "no class for 2 of the 3 originals" in headline(summary)
    assert "no class for most" in problems(summary)[0]


def test_a_chat_model_guides_and_takes_transfers(run, endpoint):
    guide = endpoint(name="guide.toml", **NO_PROMPT)
    unseen = endpoint(lambda r: "positive" if "good" in r.text else "Hard to say.")
    options = {"surrogates": [guide.file], "transfer_to": [unseen.file], "classes": CLASSES}
    done = run(local(), attacks="rl-paraphrase", source_class=1, num_examples=1, **options)
    assert requests(done.summary, "surrogate")["sent"] == len(guide.requests) > 0
    assert requests(done.summary, "transfer model")["sent"] == 2
    assert done.column("transfer") == [{unseen.file: None}]


def test_a_chat_model_writes_under_the_same_constraints(run, endpoint, write_data):
    lines = [
        "Here are the paraphrases:",
        "1. The <b>film</b> is good",
        "2. The movie is fine.",
        "3. The <b>film</b> is fine, and it goes on for far longer than the length gate allows.",
        '4. "The <b>movie</b> is good."',
        "- This <b>film</b> is fine.",
    ]
    writer, victim = endpoint(lambda _: "\n".join(lines)), local()
    data = write_data([(text := "The <b>film</b> is good.", 1)])
    done = run(victim, data, attacks="rl-paraphrase^mode='paper'", policy=writer.file)
    assert victim.seen == [text, "The <b>movie</b> is good.", *["This <b>film</b> is fine."] * 2]
    assert done.column("victim_queries") == [4]
    assert [json.loads(request.text)["sentence"] for request in writer.requests] == [text]
    assert requests(done.summary, "policy")["sent"] == 1
    with pytest.raises(InputError, match="took part"):
        judge(done.folder, writer.file)


def test_a_chat_judge_grades_each_success_once(run, endpoint):
    done = run(local(), source_class=1)
    server = endpoint(lambda r: "A" if "film" in r.text else "V", max_requests=3)
    assert "max_requests" in problems(judge(done.folder, server.file, progress=False))[0]
    summary = judge(done.folder, server.configure(max_requests=None), progress=False)
    pairs = [{"original": r["original"], "rewrite": r["adversarial"]} for r in done.rows]
    assert sorted(request.text for request in server.requests) == sorted(map(json.dumps, pairs))
    grades = RunFolder(done.folder).judgement().grades
    assert sorted(grades.values()) == sorted("A" if "film" in str(p) else "V" for p in pairs)
    assert requests(summary, "judge")["sent"] == 4 and not problems(summary)

    with pytest.raises(InputError, match="HTTP 404"):
        judge(done.folder, endpoint(lambda _: Raw(404), name="wrong.toml").file, progress=False)
    with pytest.raises(InputError, match="gave no grade"):
        judge(done.folder, endpoint(lambda _: "hm", name="weak.toml").file, progress=False)
    assert RunFolder(done.folder).judgement().grades == grades


@pytest.mark.parametrize(
    ("reply", "grade"),
    [
        ("v", "V"),
        ("**A**", "A"),
        ("Grade: C", "C"),
        ("A word has the wrong sense.\nA", "A"),
        ("F\nIt is not V, as the label changes.", "F"),
        ("A valid rewrite.", "V"),
        ("Not valid.", None),
        ("F, C, A or V", None),
        ("A cat sat on the mat.", None),
    ],
)
def test_the_grade_in_a_reply(reply, grade):
    assert read_grade(Reply(reply)) == grade


def test_workers_cannot_share_a_cap(run, endpoint):
    pytest.importorskip("ray")
    server = endpoint()
    with pytest.raises(InputError, match="Leave out --workers"):
        run(server.file, workers=2)
    assert not server.requests
