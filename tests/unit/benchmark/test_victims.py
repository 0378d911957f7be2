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
from textattack_ext.models.classifier import Classifier
from textattack_ext.results.summary import problems
from textattack_ext.victims.answers import log_odds

MODEL = WordWeights({"good": 2})


def test_a_row_holds_the_victims_own_probabilities(run):
    done = run(lambda texts: [[3, 3 + math.log(p / q)] for q, p in MODEL(texts)])
    assert "success" in done.column("outcome")
    for row in done.rows:
        assert row["original_probabilities"] == pytest.approx(MODEL([row["original"]])[0])
        if row["adversarial"]:
            assert row["adversarial_probabilities"] == pytest.approx(MODEL([row["adversarial"]])[0])


@pytest.mark.parametrize(("tag", "successes"), [("praise", 3), ("review", 0)])
def test_a_multi_label_victim_is_attacked_on_the_rows_own_tag(
    run, rows, write_data, tag, successes
):
    def tags(texts):
        return [{"praise": 0.7 if "good" in t else 0.2, "review": 0.6, "long": 0.9} for t in texts]

    done = run(tags, write_data([(text, tag) for text, _ in rows[:3]]), answers="tags")
    figures = done.summary["all_attacks"]
    assert (figures["successes"], figures["attacked"]) == (successes, 3)


def test_labels_in_a_column_of_floats_keep_all_their_classes(run, write_data):
    def victim(texts):
        return np.array([[2.0 if "good" in t else 0.0 if "bad" in t else 1.0] for t in texts])

    data = write_data([("It is good.", 2), ("It is bad.", 0), ("It is a film.", 1)])
    summary = run(victim, data, attacks="stock-phrases", query_budget=2).summary
    assert (summary["answers"], summary["clean_accuracy"]["count"]) == ("labels", 3)


def test_ratings_are_blamed_on_the_model_and_not_on_the_labels(run, rows, write_data):
    data = write_data([(text, 1 + index % 5) for index, (text, _) in enumerate(rows)])
    with pytest.raises(InputError, match="regression model"):
        run(lambda texts: [3.7] * len(texts), data)


@pytest.mark.parametrize("source", [None, 1])
def test_one_output_of_one_sign_is_not_taken_for_a_logit(run, make_bert, tokenizer, source):
    network = make_bert(num_labels=1)
    network.classifier.bias.data += 20
    with pytest.raises(InputError, match="regression model"):
        run(Classifier(network, tokenizer), source_class=source)
    assert run(Classifier(network, tokenizer), answers="logits", query_budget=1).rows


def test_one_output_of_both_signs_is_a_logit(run, rows, make_bert, tokenizer):
    victim = Classifier(make_bert(num_labels=1), tokenizer)
    logits = log_odds(victim([text for text, _ in rows])[:, 1])
    victim.model.classifier.bias.data -= logits.mean()
    done = run(victim, num_examples=-1, query_budget=1, label_map="0=0,1=1")
    assert set(done.column("outcome")) == {"skipped", "budget_spent"}


@pytest.mark.parametrize(("budget", "repeats"), [(4, 0), (5, 1)])
def test_successes_that_were_never_repeated_are_a_problem(run, write_data, budget, repeats):
    done = run(MODEL, write_data([("The film is good.", 1)]), query_budget=budget)
    assert (done.column("outcome"), done.column("repeats")) == (["success"], [repeats])
    assert done.summary["unconfirmed"] == bool(problems(done.summary)) == (not repeats)


@pytest.mark.parametrize(("flips", "outcome"), [(2, "error"), (6, "success")])
def test_a_bare_label_must_come_back_five_times(run, write_data, flips, outcome):
    labels = iter([1] + [0] * flips)
    data = write_data([("The film is good.", 1)])
    options = {"attacks": "rl-paraphrase^feedback=False", "classes": "a,b"}
    done = run(lambda texts: [next(labels, 1) for _ in texts], data, **options)
    assert done.column("outcome") == [outcome]
    assert bool(problems(done.summary)) == (outcome == "error")


def test_a_saved_pipeline_with_string_classes(run, rows, write_data, tmp_path):
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    pipeline.fit([text for text, _ in rows], [("spam", "ham")[label] for _, label in rows])
    joblib.dump(pipeline, tmp_path / "model.joblib")
    data = write_data([(text, ("Spam ", "HAM")[label]) for text, label in rows])
    done = run(str(tmp_path / "model.joblib"), data)
    assert done.summary["classes"] == ["ham", "spam"]
    # The original, two deletions and the word's three neighbours; a pipeline is not asked twice.
    assert {row["victim_queries"] for row in done.rows if row["label"] == 0} == {6}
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
        attacks="xai-greybox,rl-paraphrase^guard=False,shared-textfooler",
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
