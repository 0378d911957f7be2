"""A sequence classifier: texts in, class probabilities out."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
import transformers

from textattack_ext.data import Text
from textattack_ext.data.labels import unnamed_classes
from textattack_ext.models.runtime.batching import in_batches, tokenize
from textattack_ext.models.runtime.bfloat16 import rounded
from textattack_ext.models.runtime.devices import input_device, tensor_float32
from textattack_ext.models.runtime.loading import load_model, token_limit
from textattack_ext.models.runtime.scheduler import shares_batches

# By stock class whose head reads the first token alone: where its last layer's attention ends.
_LAST_ATTENTION = {
    "BertForSequenceClassification": "encoder.layer.{}.attention.output",
    "RobertaForSequenceClassification": "encoder.layer.{}.attention.output",
    "DistilBertForSequenceClassification": "transformer.layer.{}.sa_layer_norm",
}
_PROBLEMS = {"multi_label_classification": "multi_label", "regression": "regression"}


class Predictor(Protocol):
    """Anything that gives one row of probabilities for each text, in the order of `classes`."""

    name: str
    classes: tuple[str, ...]

    def __call__(self, texts: Sequence[Text]) -> np.ndarray: ...


class Classifier(torch.nn.Module):
    def __init__(self, model: Any, tokenizer: Any, name: str | None = None) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.name: str = name or model.name_or_path
        self.token_limit = token_limit(model, tokenizer)
        labels = model.config.id2label
        self.classes = tuple(str(labels[index]) for index in range(len(labels)))
        # "single_label", "multi_label" or "regression".
        self.problem = _PROBLEMS.get(model.config.problem_type, "single_label")
        if len(labels) == 1 and self.problem != "regression":
            # One logit scores class 1 against class 0, as in a transformers pipeline.
            self.classes, self.problem = unnamed_classes(2), "single_label"

    @classmethod
    def load(cls, name: str, option: str = "model") -> "Classifier":
        return cls(*load_model(transformers.AutoModelForSequenceClassification, name, option), name)

    @shares_batches
    @torch.inference_mode()
    def forward(
        self, texts: Sequence[Text], *, mixed: bool = False, rough: bool = False
    ) -> np.ndarray:
        """Probabilities, which for a multi-label model are independent; or a regression's values.

        With `mixed`, a GPU may multiply in lower precision. `rough` multiplies in bfloat16.
        """
        probabilities = np.empty((len(texts), len(self.classes)))
        rows = tokenize(self.tokenizer, texts, self.token_limit) if texts else []
        device = input_device(self.model)
        logits_of = partial(_logits, rounded(self.model) if rough else self.model)
        batches = in_batches(logits_of, self.tokenizer, rows, device, model=self.model)
        with tensor_float32(mixed and device.type == "cuda"):
            for positions, logits in batches:
                probabilities[positions] = self._activate(logits).numpy()
        return probabilities

    def _activate(self, logits: torch.Tensor) -> torch.Tensor:
        if self.problem != "single_label":
            return logits.sigmoid() if self.problem == "multi_label" else logits
        if logits.shape[1] == 1:
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        return logits.softmax(dim=1)

    def reads_whole(self, texts: Sequence[Text]) -> list[bool]:
        rows = tokenize(self.tokenizer, texts, None)
        return [len(row["input_ids"]) <= self.token_limit for row in rows]

    def characters_read(self, fields: Sequence[str]) -> list[int]:
        """How much of each field comes before the point where the model stops reading."""
        read = [len(field) for field in fields]
        if not self.tokenizer.is_fast or self.tokenizer.truncation_side == "left":
            return read
        encoded = self.tokenizer(
            *fields, truncation=True, max_length=self.token_limit, return_offsets_mapping=True
        )
        if len(encoded["input_ids"]) < self.token_limit:
            return read
        read = [0] * len(fields)
        for field, (_, end) in zip(encoded.sequence_ids(), encoded["offset_mapping"], strict=True):
            if field is not None:
                read[field] = max(read[field], end)
        return read


def _logits(model: Any, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
    """The last feed-forward block is spared the tokens that the head never reads."""
    kind = type(model)
    path = kind.__module__.startswith("transformers.") and _LAST_ATTENTION.get(kind.__name__)
    with ExitStack() as hooks:
        if path and not model.config.chunk_size_feed_forward:
            end = model.base_model.get_submodule(path.format(model.config.num_hidden_layers - 1))
            hooks.enter_context(end.register_forward_hook(lambda _, __, out: out[:, :1]))
        return model(**inputs).logits.cpu().double()
