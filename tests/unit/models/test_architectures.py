"""Every architecture gives the answers of plain transformers, whatever else is in the batch."""

import numpy as np
import pytest
import torch
import transformers
from fakes.networks import WORDS, tiny
from tokenizers import processors

from textattack_ext.models.classifier import Classifier
from textattack_ext.models.masked_lm import MaskedLM
from textattack_ext.models.runtime.batching import IGNORE_PADDING

TEXTS = ["good", "the plot was not very good , the cast is awful .", "a dull film", "a [EOS] film"]
TEXTS += ["the fine cast"]
DECODERS = ("gpt2", "llama", "mistral", "qwen2", "qwen3", "gemma2", "opt")
OTHERS = ("convbert", "xlnet", "mobilebert", "fnet", "bart", "opt")
# The tokenizer pads with 0.
PAD_IDS = {"llama": 3, "qwen2": None, "mistral": -1, "roberta": 3}


def plain(model, tokenizer, text, **options):
    with torch.no_grad():
        inputs = tokenizer(text, return_tensors="pt", **options).to(model.device)
        return model(**inputs).logits[0].cpu()


def batch_sizes(model):
    sizes = []
    model.register_forward_pre_hook(
        lambda _, __, inputs: sizes.append(len(inputs["input_ids"])), with_kwargs=True
    )
    return sizes


@pytest.mark.parametrize("kind", [*sorted(IGNORE_PADDING), *OTHERS])
def test_a_text_gets_the_same_answer_alone_and_in_a_batch(kind, tokenizer, device):
    model = tiny(kind, pad_token_id=PAD_IDS.get(kind, 0)).to(device)
    tokenizer.padding_side = "left"
    if kind in DECODERS:
        tokenizer.backend_tokenizer.post_processor = processors.Sequence([])
    if kind == "fnet":
        tokenizer.model_input_names = ["input_ids"]
    expected = np.array([plain(model, tokenizer, text).softmax(0) for text in TEXTS])
    assert np.ptp(expected[:, 0]) > 1e-3, "the model must tell the texts apart"
    classifier, sizes = Classifier(model, tokenizer), batch_sizes(model)
    assert classifier(TEXTS) == pytest.approx(expected, abs=2e-5)
    assert max(sizes) == (
        1 if kind in ("qwen2", "mistral") else 2 if kind in (*OTHERS, "t5") else len(TEXTS)
    )
    assert classifier(TEXTS[:1]) == pytest.approx(expected[:1], abs=2e-5)


def test_a_subclass_that_pools_over_every_position_is_not_padded(make_bert, tokenizer):
    class MeanPooled(transformers.BertForSequenceClassification):
        def forward(self, **inputs):
            logits = self.classifier(self.bert(**inputs)[0].mean(dim=1))
            return transformers.modeling_outputs.SequenceClassifierOutput(logits=logits)

    model = make_bert(MeanPooled)
    expected = np.array([plain(model, tokenizer, text).softmax(0) for text in TEXTS])
    assert Classifier(model, tokenizer)(TEXTS) == pytest.approx(expected, abs=1e-5)


def test_an_empty_text_is_scored_though_the_tokenizer_adds_no_token(tokenizer):
    tokenizer.backend_tokenizer.post_processor = processors.Sequence([])
    classifier = Classifier(tiny("gpt2"), tokenizer)
    assert classifier(["", "a film"])[0] == pytest.approx(classifier([""])[0], abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "config", "limit"),
    [
        ("roberta", {"max_position_embeddings": 40, "pad_token_id": 1}, 38),
        ("bert", {"max_position_embeddings": 600}, 600),
        ("xlnet", {}, 512),
    ],
)
def test_a_long_text_is_cut_where_the_tokenizer_states_no_limit(tokenizer, kind, config, limit):
    tokenizer.model_max_length, text = int(1e30), "a good film " * 220
    model = tiny(kind, **config)
    expected = plain(model, tokenizer, text, truncation=True, max_length=limit).softmax(0)
    classifier = Classifier(model, tokenizer)
    assert classifier.token_limit == limit
    assert classifier([text])[0] == pytest.approx(expected.numpy(), abs=1e-5)


@pytest.mark.parametrize(
    "kind", sorted(IGNORE_PADDING - {*DECODERS, "t5"} | {"mobilebert", "convbert"})
)
def test_a_masked_lm_ranks_words_as_the_whole_model_does(kind, tokenizer):
    model = tiny(kind, transformers.AutoModelForMaskedLM)
    texts = ["a [MASK] film", "the [MASK] was not very good ."]
    for text, prediction in zip(texts, MaskedLM(model, tokenizer)(texts), strict=True):
        expected = plain(model, tokenizer, text)[1].argsort(descending=True)[:5]
        assert prediction.confident_tokens(0)[:5] == [WORDS[token] for token in expected]


@pytest.mark.parametrize(
    ("config", "problem", "activate"),
    [
        ({"num_labels": 3, "problem_type": "multi_label_classification"}, "multi_label", "sigmoid"),
        ({"num_labels": 1, "problem_type": "regression"}, "regression", "clone"),
        ({"num_labels": 1}, "single_label", "sigmoid"),
    ],
)
def test_the_config_decides_what_the_outputs_mean(make_bert, tokenizer, config, problem, activate):
    model = make_bert(**config)
    classifier, logits = Classifier(model, tokenizer), plain(model, tokenizer, "a film")
    assert classifier.problem == problem
    answer = classifier(["a film"])[0]
    assert len(answer) == len(classifier.classes)
    assert answer[-len(logits) :] == pytest.approx(getattr(logits, activate)().numpy(), abs=1e-5)
