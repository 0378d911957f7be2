import numpy as np
import pytest

from textattack_ext.explain import LeaveOneOut, Lime
from textattack_ext.models.classifier import Classifier


def additive(weights, seen):
    def score(deletions):
        seen.extend(deletions)
        return np.array(
            [sum(w for i, w in enumerate(weights) if i not in gone) for gone in deletions]
        )

    return score


@pytest.mark.parametrize("explainer", [Lime(), LeaveOneOut()])
def test_the_ranking_follows_the_true_weights(explainer):
    weights = [0.0] * 14
    weights[12], weights[3], weights[7] = 3.0, 1.5, -2.0
    order = np.argsort(-explainer(14, additive(weights, [])))
    assert [*order[:2], order[-1]] == [12, 3, 7]


def test_lime_takes_tens_of_samples_for_a_sentence_and_more_for_a_review():
    sentence, review = [], []
    Lime()(12, additive([1] * 12, sentence))
    Lime()(100, additive([1] * 100, review))
    assert 15 <= len(sentence) < 100 < len(review) <= 300


def test_two_words_reach_the_model_as_at_most_four_texts():
    seen = []
    Lime(samples=5000)(2, additive([1, 2], seen))
    assert len(seen) == 4


@pytest.mark.parametrize("explainer", [Lime(), LeaveOneOut()])
@pytest.mark.parametrize(("words", "limit"), [(0, 5), (9, 0), (9, 1), (9, 4)])
def test_the_sample_limit_holds(explainer, words, limit):
    seen = []
    assert len(explainer(words, additive([1] * words, seen), max_samples=limit)) == words
    assert len(set(seen) - {frozenset()}) <= limit


def test_lime_on_a_model_gives_the_weights_that_it_gives_on_the_cpu(make_bert, tokenizer, device):
    words = ["the", "plot", "was", "very", "dull"]

    def weights(classifier):
        def score(deletions):
            texts = [
                " ".join(w for i, w in enumerate(words) if i not in gone) for gone in deletions
            ]
            return classifier(texts)[:, 0]

        return Lime()(len(words), score, seed=1)

    found = weights(Classifier(make_bert().to(device), tokenizer))
    assert np.abs(found).max() > 1e-3
    assert found == pytest.approx(weights(Classifier(make_bert(), tokenizer)), abs=1e-4)
