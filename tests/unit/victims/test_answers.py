import math

import numpy as np
import pandas as pd
import pytest
import torch

from textattack_ext.errors import VictimError
from textattack_ext.victims.answers import AnswerReader, parse

CLASSES = ("negative", "positive")
SCORES, LABELS = [[0.2, 0.8], [0.9, 0.1]], [[0, 1], [1, 0]]
UP, DOWN = math.log(4), -math.log(9)


def read(outputs, classes=CLASSES, kind=None):
    reader = AnswerReader(classes, kind)
    return reader(parse(outputs, 2)), reader.kind


@pytest.mark.parametrize(
    ("outputs", "expected", "kind"),
    [
        (SCORES, SCORES, "probabilities"),
        (iter(SCORES), SCORES, "probabilities"),
        ([[0.99, 0.01], [0.33, 0.66]], [[0.99, 0.01], [0.33, 0.66]], "probabilities"),
        ([[0.8], [0.1]], SCORES, "probabilities"),
        ([1, 0.1], [[0, 1], [0.9, 0.1]], "probabilities"),
        (pd.DataFrame({"positive": [0.8, 0.1], "negative": [0.2, 0.9]}), SCORES, "probabilities"),
        ([{"POSITIVE": 0.8, "NEG": 0.2}, {"negative": 0.9}], SCORES, "probabilities"),
        ([{"__label__positive": 0.8}, {"__label__negative": 0.9}], SCORES, "probabilities"),
        (
            [{"label": "LABEL_1", "score": 0.8}, [{"label": "LABEL_0", "score": 0.9}]],
            SCORES,
            "probabilities",
        ),
        (torch.tensor([[3, 3 + UP], [0, DOWN]], requires_grad=True), SCORES, "logits"),
        (np.log(SCORES), SCORES, "logits"),
        (np.array([UP, DOWN]), SCORES, "logits"),
        (["positive", "negative"], LABELS, "labels"),
        (np.array([["positive"], ["negative"]]), LABELS, "labels"),
        (pd.Series([1, 0]), LABELS, "labels"),
        (np.array([[1], [0]]), LABELS, "labels"),
        ([1.0, 0.0], LABELS, "labels"),
        (np.array([True, False]), LABELS, "labels"),
    ],
)
def test_each_form_of_answer_gives_the_models_own_probabilities(outputs, expected, kind):
    probabilities, found = read(outputs)
    assert probabilities == pytest.approx(np.array(expected), abs=1e-6)
    assert found == kind


@pytest.mark.parametrize(
    ("outputs", "advice"),
    [
        ([4.5, 1.2], "regression.*threshold"),
        ([5, 1], "regression.*--classes"),
        ([4.9, -0.05], "regression.*--answers logits"),
        ([[0.9, 0.8], [0.5, 0.5]], "--answers tags"),
        ([-1, 1], "answered -1.*--classes"),
        (["spam", "ham"], "--classes.*--label-map"),
        ([[math.nan, 0.5], [0.5, 0.5]], "NaN"),
        ([[0.5, 0.5], [0.2, 0.2, 0.6]], "rows of 2 and 3"),
        ([[0.5, 0.5]], "takes a list of texts"),
        ({"negative": [0.2, 0.9], "positive": [0.8, 0.1]}, "takes a list of texts"),
        ([("positive", 0.8), ("negative", 0.9)], "takes a list of texts"),
        (None, "takes a list of texts"),
    ],
)
def test_what_cannot_be_read_in_just_one_way_is_refused_with_the_remedy(outputs, advice):
    with pytest.raises(VictimError, match=advice):
        read(outputs)


def test_the_option_settles_what_the_answers_leave_open():
    outputs = [[0.9, 0.8], [0.1, 0.2]]
    assert read(outputs, kind="tags")[0].tolist() == outputs
    assert read(outputs, kind="logits")[0][0, 0] == pytest.approx(1 / (1 + math.exp(-0.1)))
    assert read([{"positive": 0.3}] * 2, kind="tags")[0][0].tolist() == [0, 0.3]


@pytest.mark.parametrize(("first", "later"), [(0.3, -2.0), ([0.9, 0.1], [0.1, 0.1]), (1.0, 0.7)])
def test_the_kind_is_decided_once(first, later):
    reader = AnswerReader(CLASSES)
    reader(parse([first], 1))
    with pytest.raises(VictimError, match=r"are read as .*--answers"):
        reader(parse([later], 1))


@pytest.mark.parametrize("stray", ["busy", [0.2, 0.3, 0.5]])
def test_a_stray_answer_does_not_decide_the_kind(stray):
    assert AnswerReader(CLASSES).infer_kind([stray, *SCORES]) == "probabilities"


@pytest.mark.parametrize(
    ("answer", "advice"), [({"label": "positive", "score": 0.9}, "every tag"), ([3, -2], "sigmoid")]
)
def test_tags_that_may_hide_one_that_is_on_are_refused(answer, advice):
    with pytest.raises(VictimError, match=advice):
        read([answer] * 2, kind="tags")
