"""Every kind of victim, and what happens when one misbehaves."""

import math

import joblib
import numpy as np
import pytest
from fakes.victims import CountingVictim, WordWeights
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from textattack_ext.errors import InputError
from textattack_ext.results.summary import problems

MODEL = WordWeights({"good": 2})
FORMS = {
    "probabilities": lambda p: [1 - p, p],
    "rounded": lambda p: [round(1 - p, 2) - 0.004, round(p, 2)],
    "one column": lambda p: [p],
    "logits": lambda p: [3, 3 + math.log(p / (1 - p))],
    "dict": lambda p: {"POSITIVE": p, "NEGATIVE": 1 - p},
    "pipeline": lambda p: [{"label": "LABEL_1", "score": p}, {"label": "LABEL_0", "score": 1 - p}],
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_answer_gives_the_models_own_probabilities(run, form):
    done = run(lambda texts: [FORMS[form](MODEL.positive(text)) for text in texts])
    assert "success" in done.column("outcome")
    for row in done.rows:
        expected = FORMS["rounded" if form == "rounded" else "probabilities"](
            MODEL.positive(row["original"])
        )
        assert row["original_probabilities"] == pytest.approx(expected)


def test_a_saved_pipeline_with_string_classes(run, rows, write_data, tmp_path):
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    pipeline.fit([text for text, _ in rows], [("spam", "ham")[label] for _, label in rows])
    joblib.dump(pipeline, tmp_path / "model.joblib")
    data = write_data([(text, ("Spam ", "HAM")[label]) for text, label in rows])
    done = run(str(tmp_path / "model.joblib"), data)
    assert done.summary["classes"] == ["ham", "spam"]
    assert done.summary["clean_accuracy"]["rate"] == 1
    expected = pipeline.predict_proba(done.column("original"))
    assert np.array(done.column("original_probabilities")) == pytest.approx(expected)


def test_with_labels_only_our_attacks_work_and_a_baseline_says_why_not(run, write_data, tmp_path):
    (tmp_path / "proxy.py").write_text(
        "def model(texts):\n    return [0.9 if 'film' in t else 0.2 for t in texts]\n"
    )
    done = run(
        lambda texts: ["positive" if "film" in text else "negative" for text in texts],
        write_data([("The film is very good.", "positive"), ("It is bad.", "negative")]),
        attacks="xai-greybox,rl-paraphrase^candidates=16,shared-textfooler",
        surrogates=f"{tmp_path}/proxy.py:model",
    )
    ours, paraphrase, baseline = done.summary["attacks"].values()
    assert ours["successes"] == paraphrase["successes"] == 1
    assert baseline["success_rate"] is None
    assert "needs the victim's scores" in baseline["error"]


@pytest.mark.parametrize("budget", [1, 2, 47])
def test_the_victim_never_sees_more_than_is_reported(run, budget):
    victim = CountingVictim({"good": 2})
    done = run(victim, query_budget=budget)
    assert len(victim.seen) <= sum(done.column("victim_queries"))
    assert max(done.column("victim_queries")) <= budget
    assert (set(done.column("outcome")) == {"budget_spent"}) == (budget < 47)


def test_a_budget_of_zero_is_refused(run):
    with pytest.raises(InputError, match="--query-budget"):
        run(MODEL, query_budget=0)


def test_clean_predictions_serve_every_attack(run):
    victim = CountingVictim({"good": 2})
    done = run(victim, attacks="shared-textfooler,shared-embedding-beam", num_examples=2)
    assert done.column("example_id")[::2] == done.column("example_id")[1::2]
    assert [victim.seen.count(text) for text in done.column("original")] == [1] * 4


@pytest.mark.parametrize("fault", ["raise", "nan"])
@pytest.mark.parametrize("trigger", ["The film is good.", "The is good."], ids=["clean", "search"])
def test_a_failing_victim_gives_an_error_row_that_is_tried_again(
    run, rows, write_data, fault, trigger
):
    broken = True

    def victim(texts):
        if broken and trigger in texts and fault == "raise":
            raise ConnectionError("service down")
        return [[math.nan] * 2 if broken and t == trigger else MODEL([t])[0] for t in texts]

    data = write_data([rows[0], ("Its cast is good.", 1), rows[-1]])
    done = run(victim, data)
    (error,) = [row for row in done.rows if row["outcome"] == "error"]
    assert error["example_id"] == 0
    assert ("service down" if fault == "raise" else "NaN") in error["reason"]
    assert done.summary["attacks"]["shared-textfooler"]["accuracy_under_attack"]["of"] == 2
    assert problems(done.summary)

    broken = False
    again = run(victim, data, out=done.folder)
    assert again.rows[:2] == [row for row in done.rows if row is not error]
    assert again.rows[2]["outcome"] == "success"
    assert not problems(again.summary)


def test_one_logit_is_not_taken_for_a_probability_where_it_looks_like_one(run):
    done = run(
        lambda texts: [0.3 if "good" in t else -2.0 for t in texts], num_examples=-1, query_budget=1
    )
    assert done.summary["clean_accuracy"]["rate"] == 1


def test_a_surrogate_named_like_the_victim_is_never_called(run, tmp_path):
    (tmp_path / "v.py").write_text(
        "def model(texts):\n"
        "    open(__file__ + '.calls', 'a').write('x' * len(texts))\n"
        "    return [0.9 if 'good' in t else 0.2 for t in texts]\n"
    )
    done = run(
        f"{tmp_path}/v.py",
        attacks="xai-greybox",
        surrogates=f"{tmp_path}/./v.py:model",
        num_examples=2,
    )
    assert len((tmp_path / "v.py.calls").read_text()) == sum(done.column("victim_queries"))
    assert "none fits" in done.summary["attacks"]["xai-greybox"]["notes"][0]
