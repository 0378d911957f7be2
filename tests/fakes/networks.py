"""Tiny networks built from their configs."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from textattack_ext.models.decoding import ctranslate2

WORDS = [
    "[PAD]",
    "[EOS]",
    "[UNK]",
    "[MASK]",
    "paraphrase",
    ":",
    "the",
    "a",
    "film",
    "plot",
    "cast",
    "is",
    "was",
    "not",
    "very",
    "good",
    "great",
    "fine",
    "bad",
    "awful",
    "dull",
    "and",
    "however",
    ",",
    ".",
    "negative",
    "positive",
    "X1",
    "X2",
]
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
_SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
_GROUPED = {"num_key_value_heads": 1, "head_dim": 8}
# What each architecture needs beyond `_SIZES` in order to be tiny, or to show all of its layers.
_EXTRAS = {
    **dict.fromkeys(("llama", "mistral", "qwen2", "qwen3", "gemma2"), _GROUPED),
    "bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "init_std": 0.3}
    | {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16},
    "convbert": {"embedding_size": 16},
    "deberta": {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
    "deberta-v2": {"relative_attention": True, "conv_kernel_size": 3},
    "distilbert": {"hidden_dim": 16},
    "mobilebert": {"embedding_size": 8, "intra_bottleneck_size": 8, "num_feedforward_networks": 1},
    "modernbert": {"num_hidden_layers": 2, "local_attention": 4},
    "opt": {"ffn_dim": 16, "init_std": 0.3},
    "t5": {"d_kv": 8, "d_ff": 16, "num_decoder_layers": 1, "decoder_start_token_id": 0},
    "xlnet": {"d_model": 16, "n_head": 2, "d_inner": 16},
}


def tiny(kind, auto_class=transformers.AutoModelForSequenceClassification, **config):
    """A random model of this `model_type`, whose answers differ clearly from text to text."""
    torch.manual_seed(0)
    usual = {"vocab_size": len(WORDS), "intermediate_size": 16, "initializer_range": 0.3}
    usual |= {"pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 1, **_SIZES}
    config = transformers.AutoConfig.for_model(kind, **usual | _EXTRAS.get(kind, {}) | config)
    return auto_class.from_config(config).eval()


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NO_GPU)])
def device(request):
    return request.param


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Tiny policies must not push the user's out of the cache."""
    monkeypatch.setattr(ctranslate2, "cache_folder", lambda: tmp_path / "cache")


@pytest.fixture
def tokenizer():
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing(
        single="$A [EOS]", pair="$A [EOS] $B [EOS]", special_tokens=[("[EOS]", 1)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="[PAD]",
        eos_token="[EOS]",
        unk_token="[UNK]",
        mask_token="[MASK]",
        model_max_length=32,
        model_input_names=["input_ids", "attention_mask"],
    )


@pytest.fixture
def make_bert():
    def make(kind=transformers.BertForSequenceClassification, **config):
        torch.manual_seed(0)
        sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
        config = {"initializer_range": 0.3, "num_attention_heads": 2, **sizes, **config}
        return kind(transformers.BertConfig(vocab_size=len(WORDS), **config)).eval()

    return make


@pytest.fixture
def t5():
    torch.manual_seed(0)
    config = transformers.T5Config(
        vocab_size=len(WORDS),
        d_model=32,
        d_kv=8,
        d_ff=64,
        num_layers=2,
        num_heads=2,
        decoder_start_token_id=0,
    )
    return transformers.T5ForConditionalGeneration(config).eval()


def teach_to_reword(t5):
    """It then copies `the film is good` and the like, with any last word, but seldom `dull`."""
    optimizer, last_words = torch.optim.Adam(t5.parameters(), lr=0.01), [15, 16, 17, 18] * 4 + [20]
    for _ in range(60):
        places = [(6, 8), (8, 11), (11, 13), (15, 18), (1, 2)]
        texts = torch.stack([torch.randint(*place, (len(last_words),)) for place in places], dim=1)
        labels = texts.clone()
        labels[:, 3] = torch.tensor(last_words)
        prompts = torch.cat([torch.tensor([4, 5]).expand(len(texts), -1), texts], dim=1)
        t5(input_ids=prompts, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return t5


@pytest.fixture
def base_policy(t5, tokenizer, tmp_path):
    t5.save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    return str(tmp_path / "base")
