import signal
import sys
import time

import joblib
import numpy as np
import pytest
import torch
import transformers
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from textattack.models.wrappers import HuggingFaceModelWrapper

from textattack_ext.components import Victim
from textattack_ext.errors import InputError, VictimError
from textattack_ext.models.classifier import Classifier
from textattack_ext.victims.loading import load

TEXTS = ["a good film", "the plot was dull"]


def logits_of(model, tokenizer, texts):
    with torch.no_grad():
        return model(**tokenizer(texts, padding=True, return_tensors="pt")).logits


@pytest.fixture(params=["wrapper", "pipeline", "classifier"])
def wrap(request, tokenizer):
    return {
        "wrapper": lambda model: HuggingFaceModelWrapper(model, tokenizer),
        "pipeline": lambda model: transformers.TextClassificationPipeline(
            model=model, tokenizer=tokenizer, device="cpu"
        ),
        "classifier": lambda model: Classifier(model, tokenizer),
    }[request.param]


def test_a_transformers_model_answers_pairs(make_bert, tokenizer, wrap):
    model, pairs = make_bert(num_labels=3), [tuple(TEXTS), tuple(TEXTS[::-1])]
    victim = load(wrap(model), "--victim")
    expected = logits_of(model, tokenizer, pairs).softmax(1).numpy()
    assert victim(pairs) == pytest.approx(expected, abs=1e-5)
    assert victim.deterministic
    model.train()
    assert not victim.deterministic


@pytest.mark.parametrize("problem", ["multi_label_classification", None])
def test_tags_come_from_the_config_or_the_option(make_bert, tokenizer, wrap, problem):
    model = make_bert(num_labels=3, problem_type=problem)
    victim = load(wrap(model), "--victim")
    victim.configure(answers=None if problem else "tags")
    expected = logits_of(model, tokenizer, TEXTS).sigmoid().numpy()
    assert victim(TEXTS) == pytest.approx(expected, abs=1e-5)
    assert victim.reader.kind == "tags"


@pytest.mark.parametrize(
    "config", [{"num_labels": 1}, {"problem_type": "multi_label_classification"}]
)
def test_logits_are_converted_once_and_as_the_config_says(make_bert, tokenizer, wrap, config):
    victim = load(wrap(model := make_bert(**config)), "--victim")
    assert victim.may_be_regression == ("num_labels" in config)
    victim.configure(answers="logits")
    expected = logits_of(model, tokenizer, TEXTS).sigmoid().numpy()
    assert victim(TEXTS)[:, -1] == pytest.approx(expected[:, -1], abs=1e-5)


def test_a_pipeline_fitted_on_tags_is_read_as_tags():
    tags = np.array([[1, 1, 0], [0, 0, 1]])
    pipeline = make_pipeline(CountVectorizer(), OneVsRestClassifier(LinearSVC())).fit(TEXTS, tags)
    assert np.array_equal(load(pipeline, "--victim")(TEXTS) > 0.5, tags)


def test_a_regression_model_is_refused_with_the_way_to_wrap_it(make_bert, wrap):
    ratings = make_pipeline(CountVectorizer(), LinearRegression()).fit(TEXTS, [5, 1])
    for model in (wrap(make_bert(num_labels=1, problem_type="regression")), ratings):
        with pytest.raises(InputError, match=r"regression model.*threshold"):
            load(model, "--victim")


def test_a_model_that_its_owner_placed_or_froze_works(make_bert, tokenizer):
    placed = make_bert()
    expected = logits_of(placed, tokenizer, TEXTS).softmax(1).numpy()
    placed.hf_device_map, placed.to = {"": "cpu"}, None
    with torch.inference_mode():
        frozen = make_bert()
    for model in (placed, frozen):
        victim = Victim(HuggingFaceModelWrapper(model, tokenizer))
        assert victim(TEXTS) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("module", ["own_tokens", "__main__"])
def test_a_pickle_finds_a_module_beside_it_or_says_how_to_supply_one(tmp_path, monkeypatch, module):
    def split_words(text):
        return text.split()

    split_words.__module__, split_words.__qualname__ = module, "split_words"
    vectorizer = CountVectorizer(tokenizer=split_words, token_pattern=None)
    pipeline = make_pipeline(vectorizer, LogisticRegression()).fit(TEXTS, [1, 0])
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, module, type(sys)(module))
        sys.modules[module].split_words = split_words
        joblib.dump(pipeline, tmp_path / "model.pkl")
    (tmp_path / "own_tokens.py").write_text("def split_words(text): return text.split()")
    if module == "__main__":
        with pytest.raises(InputError, match="Define them in a module beside the file"):
            load(tmp_path / "model.pkl", "--victim")
    else:
        victim = load(tmp_path / "model.pkl", "--victim")
        assert np.array_equal(victim(TEXTS), pipeline.predict_proba(TEXTS))
        assert victim.deterministic


def test_a_file_that_exits_on_import_is_named(tmp_path):
    (tmp_path / "script.py").write_text("raise SystemExit(0)")
    with pytest.raises(InputError, match=r"script\.py raised SystemExit"):
        load(tmp_path / "script.py", "--victim")


def test_a_victim_that_hangs_is_interrupted_and_at_last_given_up():
    calls = []

    def retries_for_ever(texts):
        calls.append(texts)
        while True:
            try:
                time.sleep(1)
            except Exception:
                continue

    victim, handler = Victim(retries_for_ever, timeout=0.01), signal.getsignal(signal.SIGALRM)
    for _ in range(7):
        with pytest.raises(VictimError, match="--timeout"):
            victim(TEXTS)
    assert len(calls) == 5
    assert signal.getsignal(signal.SIGALRM) is handler
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)
