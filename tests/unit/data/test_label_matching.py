import re
import shlex

import pytest

from textattack_ext.data import Table
from textattack_ext.data.examples import TableRow
from textattack_ext.data.labels import infer_classes
from textattack_ext.errors import InputError

POLAR = ("negative", "positive")
TOPICS = ("world", "sport", "business", "science")


def match(labels, classes, label_map=None):
    rows = tuple(TableRow(n, n + 1, f"text {n}", label) for n, label in enumerate(labels))
    data = Table("data.csv", rows, ("text",), None, {}).labelled(classes, label_map)
    return [example.label for example in data.examples], len(data.problems)


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        ("1234", TOPICS, [0, 1, 2, 3]),
        ("24", TOPICS, [1, 3]),
        ("12", POLAR, [0, 1]),
        ("12", ("LABEL_0", "LABEL_1"), [0, 1]),
        ("12", ("2", "1"), [1, 0]),
        ("11", POLAR, [1, 1]),
    ],
)
def test_labels_may_count_from_one(labels, classes, expected):
    assert match(labels, classes) == (expected, 0)


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        ("12345", POLAR, [0, 0, 1, 1]),
        ("12345", POLAR[::-1], [1, 1, 0, 0]),
        ("1122334455", ("negative", "neutral", "positive"), [0, 0, 0, 0, 1, 1, 2, 2, 2, 2]),
        ("0044", POLAR, [0, 0, 1, 1]),
        (["-1", "-1", "1", "1"], POLAR, [0, 0, 1, 1]),
        (["pos", "neg", "so so", "so so"], POLAR, [1, 0]),
    ],
)
def test_a_real_share_of_unknown_labels_stops_with_a_map_that_works(labels, classes, expected):
    with pytest.raises(InputError) as caught:
        match(labels, classes)
    _, written = shlex.split(re.search("`(.*)`", str(caught.value))[1])
    label_map = dict(entry.split("=") for entry in written.split(","))
    assert len(label_map) == len(set(labels))
    assert match(labels, classes, label_map) == (expected, len(labels) - len(expected))


def test_a_few_stray_labels_are_left_out():
    assert match("01" * 15 + "--7", POLAR) == ([0, 1] * 15, 3)


def test_a_map_to_no_class_is_refused():
    with pytest.raises(InputError, match="'wrld' is not one of"):
        match("1234", TOPICS, {"1": "wrld"})


def test_spellings_of_one_label_are_one_class():
    labels = ["négatif", "ne\u0301gatif", "ｇｏｏｄ", "Good\u200b", "__label__good", "good."]
    assert infer_classes(labels) == ("good", "négatif")
