"""A text-to-text model used as a classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from textattack_ext.data import Text
from textattack_ext.errors import InputError
from textattack_ext.models.runtime.batching import in_batches, tokenize
from textattack_ext.models.runtime.devices import tensor_float32
from textattack_ext.models.runtime.loading import load_model, token_limit
from textattack_ext.models.runtime.scheduler import shares_batches


class PromptedClassifier(torch.nn.Module):
    """A class's probability is that of the model answering the prompt with the class's name."""

    def __init__(self, model: Any, tokenizer: Any, prompt: str, classes: Sequence[str]) -> None:
        super().__init__()
        if prompt.count("{text}") != 1:
            raise InputError(f"A prompt must hold {{text}} once, not {prompt!r}.")
        self.model = model
        self.tokenizer = tokenizer
        self.name: str = model.name_or_path
        self.classes = tuple(classes)
        self.prompt = prompt
        self._answers = tokenizer(list(classes), add_special_tokens=False)["input_ids"]
        self._text_limit = token_limit(model, tokenizer) - len(tokenizer(prompt)["input_ids"])

    @classmethod
    def load(
        cls, name: str, prompt: str, classes: Sequence[str], option: str = "model"
    ) -> "PromptedClassifier":
        return cls(*load_model(transformers.AutoModelForSeq2SeqLM, name, option), prompt, classes)

    @shares_batches
    @torch.inference_mode()
    def forward(self, texts: Sequence[Text], *, mixed: bool = False) -> np.ndarray:
        """With `mixed`, a GPU may multiply in lower precision."""
        probabilities = np.empty((len(texts), len(self.classes)))
        prompts = [self.prompt.replace("{text}", self._shortened(text)) for text in texts]
        rows = tokenize(self.tokenizer, prompts, None) if texts else []
        device = self.model.device
        batches = in_batches(self._answer_scores, self.tokenizer, rows, device, model=self.model)
        with tensor_float32(mixed and device.type == "cuda"):
            for positions, scores in batches:
                probabilities[positions] = scores.softmax(dim=1).numpy()
        return probabilities

    def _shortened(self, text: Text) -> str:
        """Cut the text, not the prompt, so that a question at the end is still asked."""
        text = text if isinstance(text, str) else "\n".join(text)
        if len(text.encode()) < self._text_limit:
            return text
        ids = self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        return (
            text if len(ids) <= self._text_limit else self.tokenizer.decode(ids[: self._text_limit])
        )

    def _answer_scores(self, inputs: Any) -> torch.Tensor:
        mask = inputs["attention_mask"]
        encoded = self.model.get_encoder()(input_ids=inputs["input_ids"], attention_mask=mask)
        # One-token answers share an empty prefix, and so one pass through the decoder.
        by_prefix: dict[tuple[int, ...], torch.Tensor] = {}
        scores = []
        for answer in self._answers:
            prefix = (self.model.config.decoder_start_token_id, *answer[:-1])
            if prefix not in by_prefix:
                by_prefix[prefix] = self.model(
                    encoder_outputs=encoded,
                    attention_mask=mask,
                    decoder_input_ids=torch.tensor([prefix] * len(mask), device=mask.device),
                    use_cache=False,
                ).logits.log_softmax(dim=-1)
            scores.append(by_prefix[prefix][:, range(len(answer)), answer].sum(dim=1))
        return torch.stack(scores, dim=1).cpu().double()
