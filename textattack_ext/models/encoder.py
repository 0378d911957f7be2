"""Sentence embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from textattack_ext.models.batching import tokenize
from textattack_ext.models.loading import best_device, loading


class Encoder(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    @classmethod
    def load(cls, name: str, option: str = "similarity_model") -> "Encoder":
        from sentence_transformers import SentenceTransformer

        with loading(name, option):
            return cls(SentenceTransformer(name, device=str(best_device())))

    def forward(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, so that a dot product is the cosine."""
        return self.model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)

    def reads_whole(self, texts: Sequence[str]) -> list[bool]:
        rows = tokenize(self.model.tokenizer, texts, None)
        return [len(row["input_ids"]) <= self.model.max_seq_length for row in rows]
