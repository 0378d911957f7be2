import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from fakes.networks import tiny

from textattack_ext.models import encoder
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.masked_lm import MaskedLM, Slot
from textattack_ext.models.prompted import PromptedClassifier

TEXTS = ["good", "the plot was not very good , the cast is awful .", "a dull film", ""]


def test_batches_are_padded_to_the_longest_text_and_keep_their_order(make_bert, tokenizer, device):
    model = make_bert().to(device)
    alone = [model(**tokenizer(text, return_tensors="pt").to(device)).logits for text in TEXTS]
    shapes = []
    model.register_forward_pre_hook(
        lambda _, __, inputs: shapes.append(tuple(inputs["input_ids"].shape)), with_kwargs=True
    )
    probabilities = Classifier(model, tokenizer)(TEXTS)
    assert shapes == [(4, 13)]
    assert probabilities == pytest.approx(
        torch.cat(alone).softmax(1).detach().cpu().numpy(), abs=1e-4
    )


def test_the_classifier_knows_where_it_stops_reading(make_bert, tokenizer):
    classifier = Classifier(make_bert(), tokenizer)
    assert classifier.characters_read(["good film "]) == [10]
    assert classifier.characters_read(["good " * 100]) == [31 * 5 - 1]


def test_a_prompted_model_scores_whole_answers(t5, tokenizer, device):
    t5.to(device)
    classes = ["negative", "very good film"]
    inputs = tokenizer("is a dull film good", return_tensors="pt").to(device)
    likelihoods = []
    for name in classes:
        answer = tokenizer(name, add_special_tokens=False, return_tensors="pt").input_ids.to(device)
        likelihoods.append(-t5(**inputs, labels=answer).loss.item() * answer.shape[1])
    prompted = PromptedClassifier(t5, tokenizer, "is {text} good", classes)
    expected = torch.tensor(likelihoods).log_softmax(0).numpy()
    assert np.log(prompted(["a dull film", TEXTS[1]])[0]) == pytest.approx(expected, abs=1e-3)


def test_substitute_ranks_are_those_of_the_full_model(make_bert, tokenizer, device):
    model = make_bert(transformers.BertForMaskedLM).to(device)
    inputs = tokenizer("a good film", "a [MASK] film", return_tensors="pt").to(device)
    order = model(**inputs).logits[0, 5].argsort(descending=True).tolist()
    ranks = MaskedLM(model, tokenizer).substitute_ranks(
        [Slot("the plot is very ", "bad", " ."), Slot("a ", "good", " film")],
        [["dull"], ["great", "enceinte"]],
    )
    assert ranks[1] == {"great": order.index(tokenizer.convert_tokens_to_ids("great"))}


def test_an_encoder_that_sees_padding_gives_each_text_its_own_vector(tokenizer, tmp_path):
    tiny("convbert", transformers.AutoModel).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    encode = encoder.load_encoder(str(tmp_path))
    assert encode(TEXTS)[0] == pytest.approx(encode(TEXTS[:1])[0], abs=1e-5)


def test_an_encoder_reads_a_repeated_text_once(tokenizer, tmp_path):
    tiny("bert", transformers.AutoModel).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    encode, read = encoder.load_encoder(str(tmp_path)), []
    first, second = encode(TEXTS[:2])
    encode.model.transformers_model.embeddings.register_forward_hook(
        lambda _, __, output: read.append(len(output))
    )
    vectors = encode([TEXTS[1], TEXTS[0], TEXTS[1]])
    assert vectors == pytest.approx(np.array([second, first, second]), abs=1e-5)
    assert read == [2]


@pytest.mark.parametrize("answer", [[[3.0, 4.0]], {"outputs": [[3.0, 4.0]]}])
def test_each_version_of_the_universal_encoder_gives_unit_vectors(monkeypatch, answer):
    tensorflow = SimpleNamespace(config=SimpleNamespace(list_physical_devices=lambda _: []))
    monkeypatch.setitem(sys.modules, "tensorflow", tensorflow)
    monkeypatch.setitem(
        sys.modules, "tensorflow_hub", SimpleNamespace(load=lambda _: lambda _: answer)
    )
    assert encoder.UniversalEncoder("saved")(["a film"]).tolist() == [[0.6, 0.8]]
