import numpy as np
import pytest
import torch

from textattack_ext.models.classifier import Classifier
from textattack_ext.validity import paper, screening

WORDS = ["good", "great", "fine", "bad", "awful", "dull"]
PAIRS = [
    ("the film is good", f"the plot is {first} and {last}") for first in WORDS for last in WORDS
]


@pytest.fixture
def classifier(make_bert, tokenizer):
    return Classifier(make_bert(), tokenizer)


def on_a_cpu(monkeypatch, *, with_bfloat16):
    monkeypatch.setattr(screening, "cpu_has_bfloat16", lambda: with_bfloat16)


def test_full_precision_decides_at_the_threshold(classifier, monkeypatch):
    exact, rough = (classifier(PAIRS, rough=rough)[:, 0] for rough in (False, True))
    middle = np.argsort(exact)[len(exact) // 2]
    limit = (exact[middle] + rough[middle]) / 2
    assert (exact <= limit).tolist() != (rough <= limit).tolist()

    on_a_cpu(monkeypatch, with_bfloat16=True)
    scores, passed = paper.ContradictionGate(classifier, 0, limit)(PAIRS)
    assert passed.tolist() == (exact <= limit).tolist()
    assert scores[middle] == pytest.approx(exact[middle], abs=1e-6)
    assert {weight.dtype for weight in classifier.parameters()} == {torch.float32}


def test_a_cpu_without_bfloat16_scores_once_in_float32(classifier, monkeypatch):
    on_a_cpu(monkeypatch, with_bfloat16=False)
    scores, _ = paper.ContradictionGate(classifier, 0, 0.5)(PAIRS)
    assert scores.tolist() == classifier(PAIRS)[:, 0].tolist()


@pytest.mark.parametrize(("exact_above", "highest"), [(False, 0.91), (True, 0.9)])
def test_a_clear_case_needs_no_second_pass(classifier, monkeypatch, exact_above, highest):
    def score(items, rough=False):
        return np.array(items) + 0.01 * rough

    on_a_cpu(monkeypatch, with_bfloat16=True)
    scores = screening.screened(score, [0.1, 0.45, 0.9], 0.5, classifier, exact_above=exact_above)
    assert scores == pytest.approx([0.11, 0.45, highest])
