"""Models of the default ones' sizes, with random weights, that need no download."""

import itertools
import string
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from textattack_ext.config import GateSettings
from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import Encoder
from textattack_ext.models.runtime.devices import best_device
from textattack_ext.validity import Gates, paper

WORDS_A_SENTENCE = 24
_SPECIAL = ["[PAD]", "[EOS]", "[UNK]"]
_WORDS = ["".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=4)]


def sentences(count: int, seed: int = 0) -> list[str]:
    random = np.random.default_rng(seed)
    lengths = random.integers(WORDS_A_SENTENCE // 2, 3 * WORDS_A_SENTENCE // 2 + 1, count)
    return [" ".join(_WORDS[at] for at in random.integers(30_000, size=n)) for n in lengths]


def tokenizer(size: int) -> Any:
    vocabulary = {word: index for index, word in enumerate([*_SPECIAL, *_WORDS][:size])}
    core = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.TemplateProcessing(
        single="$A [EOS]", pair="$A [EOS] $B [EOS]", special_tokens=[("[EOS]", 1)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="[PAD]",
        eos_token="[EOS]",
        unk_token="[UNK]",
        model_max_length=512,
        model_input_names=["input_ids", "attention_mask"],
    )


def distilbert() -> Classifier:
    return _classifier(transformers.DistilBertConfig())


def gates(folder: Path) -> Gates:
    """The five gates of the paper, with thresholds that let each read every candidate."""
    minilm = transformers.BertConfig(hidden_size=384, intermediate_size=1536)
    _save(transformers.AutoModel, minilm, folder)
    sizes = {"vocab_size": 50_265, "num_hidden_layers": 6, "max_position_embeddings": 514}
    encoder = Encoder(SentenceTransformer(str(folder), device=str(best_device())))
    acceptability = _classifier(transformers.RobertaConfig(pad_token_id=0, **sizes))
    contradiction = _classifier(transformers.RobertaConfig(pad_token_id=0, num_labels=3, **sizes))
    members = [
        paper.LengthGate(1000),
        paper.ContrastGate(),
        paper.SimilarityGate(encoder, str(folder), -1),
        paper.AcceptabilityGate(acceptability, 1, 0, relative=True),
        paper.ContradictionGate(contradiction, 0, 1),
    ]
    return Gates(GateSettings(constraints="paper"), members)


def save_flan_t5_small(folder: Path) -> str:
    config = transformers.T5Config(
        d_ff=1024,
        num_layers=8,
        num_heads=6,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        decoder_start_token_id=0,
    )
    _save(transformers.AutoModelForSeq2SeqLM, config, folder)
    return str(folder)


def _classifier(config: Any) -> Classifier:
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    return Classifier(model.to(best_device()).eval(), tokenizer(config.vocab_size))


def _save(auto_class: Any, config: Any, folder: Path) -> None:
    torch.manual_seed(0)
    auto_class.from_config(config).save_pretrained(folder)
    tokenizer(config.vocab_size).save_pretrained(folder)
