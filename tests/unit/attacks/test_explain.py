import numpy as np
import pytest
import torch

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


def test_lime_on_a_model_points_at_the_word_whose_deletion_matters_most(
    make_bert, tokenizer, device
):
    words = ["the", "plot", "was", "very", "dull"]
    model = make_bert().to(device)
    with torch.no_grad():
        # Without positions, and with one vector for all other words, only `dull` can matter.
        embeddings = model.bert.embeddings
        embeddings.position_embeddings.weight.zero_()
        dull = embeddings.word_embeddings.weight[tokenizer.convert_tokens_to_ids("dull")].clone()
        embeddings.word_embeddings.weight[:] = embeddings.word_embeddings.weight[2].clone()
        embeddings.word_embeddings.weight[tokenizer.convert_tokens_to_ids("dull")] = dull
    classifier = Classifier(model, tokenizer)

    def score(deletions):
        texts = [" ".join(w for i, w in enumerate(words) if i not in gone) for gone in deletions]
        return classifier(texts)[:, 0]

    whole, without = score([frozenset(), frozenset([4])])
    weights = Lime(200)(len(words), score, seed=1)
    assert np.abs(weights).argmax() == 4
    assert 0.5 < weights[4] / (whole - without) < 2
