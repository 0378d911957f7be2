"""Fluency, as a causal language model's perplexity."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from textattack_ext.errors import InputError
from textattack_ext.models.runtime.batching import in_batches
from textattack_ext.models.runtime.devices import input_device
from textattack_ext.models.runtime.loading import load_model, token_limit

DEFAULT_LANGUAGE_MODEL = "distilbert/distilgpt2"


class LanguageModel(torch.nn.Module):
    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        # A model without a start token begins each document after the previous one's end token.
        start = tokenizer.bos_token or tokenizer.eos_token
        if not start or _reads_ahead(model.config):
            raise InputError(
                f"{model.name_or_path or type(model).__name__} cannot give a perplexity. Name a "
                f"left-to-right language model with a start token, as {DEFAULT_LANGUAGE_MODEL}."
            )
        self.model = model
        self.tokenizer = copy.deepcopy(tokenizer)
        # GPT-2 has no padding token. Any will do on the right, where no real token sees it.
        self.tokenizer.pad_token = start
        self.tokenizer.padding_side = self.tokenizer.truncation_side = "right"
        self._start_id = tokenizer.convert_tokens_to_ids(start)

    @classmethod
    def load(
        cls, name: str = DEFAULT_LANGUAGE_MODEL, option: str = "LanguageModel.load(name)"
    ) -> "LanguageModel":
        return cls(*load_model(transformers.AutoModelForCausalLM, name, option))

    @torch.inference_mode()
    def forward(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's perplexity, as far as the context reaches; NaN where it has no tokens."""
        if isinstance(texts, str):
            raise InputError("Pass a list of texts, not one string.")
        perplexities = np.full(len(texts), np.nan)
        rows, device = self._rows(texts), input_device(self.model)
        # Every token has a logit for the whole vocabulary, so the batches are small.
        batches = in_batches(self._perplexities, self.tokenizer, rows, device, 0.25)
        for positions, found in batches:
            perplexities[positions] = found
        return perplexities

    def _perplexities(self, inputs: dict[str, torch.Tensor]) -> list[float]:
        logits = self.model(**inputs, use_cache=False).logits
        # Row by row, since a second copy of a batch's logits takes hundreds of megabytes.
        losses = (
            torch.nn.functional.cross_entropy(
                logits[row, : length - 1].float(), inputs["input_ids"][row, 1:length]
            )
            for row, length in enumerate(inputs["attention_mask"].sum(dim=1).tolist())
        )
        return [loss.exp().item() for loss in losses]

    def _rows(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        if not len(texts):
            return []
        # Tokenizers differ on which special tokens they add, so the start token is added here.
        encoded = self.tokenizer(
            list(texts),
            add_special_tokens=False,
            truncation=True,
            max_length=token_limit(self.model, self.tokenizer) - 1,
        )
        return [
            {"input_ids": [self._start_id, *ids], "attention_mask": [1] * (1 + len(ids))}
            for ids in encoded["input_ids"]
        ]


def _reads_ahead(config: Any) -> bool:
    """BERT and its kin load as causal models, but see the token that they are to predict."""
    is_masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    return is_masked and not getattr(config, "is_decoder", False)
