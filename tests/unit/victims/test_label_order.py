"""The check on the order of the labels, where there are many classes and few examples of each."""

from types import SimpleNamespace

import numpy as np
import pytest

from textattack_ext.errors import InputError
from textattack_ext.victims.classes import check_label_order

CLASSES = [f"intent_{number}" for number in range(77)]


def check(accuracy, shift):
    random = np.random.default_rng(0)
    labels, guesses = random.integers(77, size=(2, 100))
    answers = (np.where(random.random(100) < accuracy, labels, guesses) + shift) % 77
    examples = [SimpleNamespace(id=at, label=label) for at, label in enumerate(labels)]
    check_label_order(examples, dict(enumerate(answers)), CLASSES, {}, guessed=True)


@pytest.mark.parametrize("accuracy", [0.5, 0.7, 0.9])
def test_a_models_errors_are_told_from_another_order(accuracy):
    check(accuracy, shift=0)
    with pytest.raises(InputError, match="in another order"):
        check(accuracy, shift=1)
