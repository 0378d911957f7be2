import math

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from textattack_ext.errors import InputError
from textattack_ext.models.language_model import LanguageModel

WORDS = ["<s>", "<unk>", "the", "film", "is", "good", "bad", "not"]
CONTEXT = 8
TEXTS = ["good", "the film is not bad", "bad film", "the film is good", "good"]


def make_tokenizer(template="$A", **options):
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **options)


@pytest.fixture
def gpt2():
    torch.manual_seed(0)
    sizes = {"n_positions": CONTEXT, "n_embd": 16, "n_layer": 1, "n_head": 2}
    config = transformers.GPT2Config(
        vocab_size=len(WORDS), initializer_range=0.3, bos_token_id=0, eos_token_id=0, **sizes
    )
    return transformers.GPT2LMHeadModel(config).eval()


@pytest.fixture
def language_model(gpt2):
    return LanguageModel(gpt2, make_tokenizer(bos_token="<s>"))


@torch.no_grad()
def by_chain_rule(model, text):
    ids, probability = [0], 1.0
    for word in text.split():
        following = model(torch.tensor([ids])).logits[0, -1].softmax(dim=0)
        probability *= following[WORDS.index(word)].item()
        ids.append(WORDS.index(word))
    return probability ** (-1 / len(text.split()))


@pytest.mark.parametrize(
    "options",
    [
        {"bos_token": "<s>"},
        {"eos_token": "<s>"},
        {"bos_token": "<s>", "template": "<s> $A <s>", "padding_side": "left"},
    ],
)
def test_one_padded_batch_agrees_with_the_chain_rule(gpt2, options):
    expected = [by_chain_rule(gpt2, text) for text in TEXTS]
    calls, tokenizer = [], make_tokenizer(**options)
    gpt2.register_forward_hook(lambda *_: calls.append(1))
    assert LanguageModel(gpt2, tokenizer)(TEXTS).tolist() == pytest.approx(expected, rel=1e-4)
    assert len(calls) == 1
    assert tokenizer.pad_token is None


def test_a_long_text_is_cut_to_the_context(gpt2, language_model):
    fits = "the film is not bad not good"
    assert language_model([f"{fits} the film"])[0] == pytest.approx(by_chain_rule(gpt2, fits), 1e-4)


def test_nothing_to_score(gpt2, language_model):
    empty, word = language_model(["", "good"])
    assert math.isnan(empty) and math.isnan(language_model([""])[0])
    assert word == pytest.approx(by_chain_rule(gpt2, "good"), rel=1e-4)
    assert language_model([]).shape == (0,)


def test_loads_from_a_folder(gpt2, language_model, tmp_path):
    gpt2.save_pretrained(tmp_path)
    make_tokenizer(bos_token="<s>").save_pretrained(tmp_path)
    loaded = LanguageModel.load(str(tmp_path))
    assert loaded(TEXTS) == pytest.approx(language_model(TEXTS), rel=1e-3)


def test_refuses_what_would_give_a_meaningless_number(gpt2, language_model):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.BertConfig(vocab_size=len(WORDS), num_attention_heads=1, **sizes)
    with pytest.raises(InputError, match="left-to-right"):
        LanguageModel(transformers.BertLMHeadModel(config), make_tokenizer(bos_token="<s>"))
    with pytest.raises(InputError, match="start token"):
        LanguageModel(gpt2, make_tokenizer())
    with pytest.raises(InputError, match="list of texts"):
        language_model("good")
